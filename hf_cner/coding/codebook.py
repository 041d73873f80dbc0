"""A code table, ready for matching."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hf_cner.coding.code_table import Entry
from hf_cner.coding.name_index import NameIndex, word_key
from hf_cner.coding.phrasing import BUILT_IN, Phrasing

MAIN, MORPHOLOGY, AFTER_OPERATION = range(3)  # axes

_AFTER = ("术后", "术后状态")
_MORPHOLOGY = re.compile(r"M?\d{4,}/\d")
_CATEGORY = re.compile(r"[A-Za-z]\d\d(?:\.[\dx])?|\d\d(?:\.[\dx]{1,2})?")

_CATEGORY_PRIOR, _OTHER_PRIOR = -0.8, -1.0  # log odds


@dataclass
class Codebook:
    """Codes are known by their number in `codes`."""

    codes: list[str]
    names: list[str]  # the first name of each
    index: NameIndex

    @classmethod
    def build(cls, entries: Sequence[Entry]) -> "Codebook":
        names: dict[str, str] = {}
        for code, name in entries:
            names.setdefault(code, name)
        numbers = {code: number for number, code in enumerate(names)}
        # Coding wants the finest code, so a category with sub-codes, or one for "other" cases, is a last resort.
        parents = {code[:length] for code in names for length in range(2, min(len(code), 6))}
        rows = []
        for code, name in entries:
            is_category = code in parents and _CATEGORY.fullmatch(code) is not None
            prior = (_CATEGORY_PRIOR if is_category else 0.0) + (_OTHER_PRIOR if "其他" in name else 0.0)
            rows.append((numbers[code], name, prior))
        return cls(list(names), list(names.values()), NameIndex.build(Phrasing(BUILT_IN.read_text("utf-8")), rows))

    @cached_property
    def axes(self) -> np.ndarray:
        """Codes on different axes are no rivals: 胃癌术后 has one for its site, its morphology and the operation."""
        return np.array(
            [
                MORPHOLOGY if _MORPHOLOGY.fullmatch(code) else AFTER_OPERATION if name.endswith(_AFTER) else MAIN
                for code, name in zip(self.codes, self.names, strict=True)
            ]
        )

    @cached_property
    def families(self) -> np.ndarray:
        """A key for the start of each code, which related codes share."""
        return np.array([word_key(code[:4] if code[0].isdigit() else code[:3]) for code in self.codes], np.int64)

"""The `codes` field: each finding's name, through the coder that was given for its type."""

import os
from functools import cache
from typing import Any

from typing_extensions import TypedDict

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.data.fields import Column, Field
from hf_cner.model.errors import CnerError


class Code(TypedDict):
    code: str
    name: str
    score: float


CODES = Field(
    "codes",
    list[Code],
    (
        Column("code", "string", "编码", lambda codes: "; ".join(each["code"] for each in codes) or None),
        Column("code_name", "string", "标准名称", lambda codes: "; ".join(each["name"] for each in codes) or None),
        Column(
            "code_score", "double", "编码置信度", lambda codes: min((each["score"] for each in codes), default=None)
        ),
    ),
)


class Codes(Annotator):
    fields = (CODES,)
    needs = ("name",)

    def __init__(self, settings: Settings) -> None:
        open_once = cache(_open)  # several types may share a table
        self._coders = {label: open_once(_checked(source)) for label, source in settings.codes.items()}

    def __call__(self, reading: Reading) -> Columns:
        coders, given = self._coders, reading.columns
        terms = zip(given["label"], given["name"], strict=True)
        return {"codes": [coders[label](term) if label in coders else [] for label, term in terms]}


def _checked(source: Any) -> Any:
    if not (isinstance(source, str | os.PathLike) or hasattr(source, "fingerprint")):
        raise CnerError("codes must give each label a coder, or the path of a code table or of a saved coder")
    return source


def _open(source: Any) -> Any:
    from hf_cner.coding.coder import Coder  # only those who code wait for it

    return source if isinstance(source, Coder) else Coder(source)

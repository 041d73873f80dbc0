"""Which row of a table is its header, and which columns hold the text, the id and the values to keep."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import zip_longest
from typing import Any, NamedTuple

from hf_cner.io.plain.column_names import (
    ID_NAMES,
    TEXT_NAMES,
    comma_parts,
    could_be_a_name,
    holds_a_detail,
    may_hold_text,
    simplified,
)
from hf_cner.model.errors import CnerError

Rows = Sequence[Sequence[Any]]

_CHINESE = re.compile("[\u4e00-\u9fff]")


class Rank(IntEnum):
    """What a row names that makes it a header. Lower is surer."""

    TEXT_AND_MORE = 0
    ID_AND_MORE = 1
    TEXT_ALONE = 2


class Header(NamedTuple):
    rank: Rank
    first: int  # its rows, of which there may be two
    last: int
    names: list[str]


@dataclass(frozen=True)
class Positions:
    texts: dict[str, int]
    id: int | None
    kept: dict[str, int]


@dataclass(frozen=True)
class Columns:
    """The columns that the user named."""

    texts: Sequence[str] = ()
    id: str | None = None
    kept: Sequence[str] = ()
    every_text: bool = False  # read all the columns that may hold text, and do not ask

    def find_header(self, rows: Rows) -> Header | None:
        """The likeliest header among a table's first rows."""
        named = [[simplified(cell) for cell in row] for row in rows]
        candidates, widest = [], 0
        for index, row in enumerate(named):
            names = list(filter(None, row))
            if (rank := self._rank(names, widest)) is not None:
                candidates.append((rank, index))
            widest = max(widest, len(names))
        if not candidates:
            return None
        rank, first = min(candidates)
        last = first
        if first + 1 < len(rows) and _is_lower_header(named[first], named[first + 1]):
            last += 1
        elif first > 0 and sum(map(bool, named[first - 1])) > 1 and _is_lower_header(named[first - 1], named[first]):
            first -= 1
        names = []
        for upper, lower in zip_longest(rows[first], rows[last]):
            # A cell that is merged down over both rows has its name in the upper one.
            name = upper if not simplified(lower) or self._is_asked_for(upper) else lower
            names.append("" if name is None else str(name))
        return Header(rank, first, last, names)

    def _rank(self, names: list[str], widest_above: int) -> Rank | None:
        has_id = any(name in self._id_names() for name in names)
        if self.texts:
            has_text = any(simplified(text) in names for text in self._texts_among(names))
        else:
            # Beside a number, or below a row that is as wide, a word such as "note" is a value.
            is_widest = len(names) > widest_above or len(names) == widest_above == 1
            is_sure = any(name in TEXT_NAMES for name in names) or all(map(could_be_a_name, names))
            has_text = any(map(may_hold_text, names)) and (has_id or (is_widest and is_sure))
        if has_text:
            return Rank.TEXT_AND_MORE if len(names) > 1 else Rank.TEXT_ALONE
        if has_id and not self.texts and len(names) > 1 and all(map(could_be_a_name, names)):
            return Rank.ID_AND_MORE
        return None

    def locate(self, header: Sequence[str], sample: Rows, source: str) -> Positions:
        """`sample` holds the first rows below the header."""
        names = [simplified(name) for name in header]

        def position(wanted: str, option: str) -> int:
            found = [index for index, name in enumerate(header) if name == wanted]
            found = found or [index for index, name in enumerate(names) if name == simplified(wanted)]
            if len(found) != 1:
                raise CnerError(f'{source}: {len(found) or "no"} columns are named "{wanted}"; check {option}')
            return found[0]

        id_name = self.id or next((name for name in ID_NAMES if name in names), None)
        id_position = None if id_name is None else position(id_name, "--id-column")
        texts = [position(name, "--text-column") for name in self._texts_among(names)]
        if not texts:
            texts = _text_candidates(names, id_position, sample)
            take_all = self.every_text and any(may_hold_text(names[index]) for index in texts)
            if len(texts) != 1 and not take_all:
                raise self.no_text_column(source, [header[index].strip() for index in texts])
        kept = {name: position(name, "--keep-columns") for name in self.kept}
        return Positions({header[index].strip(): index for index in texts}, id_position, kept)

    def no_text_column(self, source: object, candidates: Sequence[str] = ()) -> CnerError:
        if self.texts:
            return CnerError(f'{source}: no header has a column named "{self.texts[0]}"; check --text-column')
        # Nothing is listed unless it is surely a header: the first row of a table without one is a note.
        listed = ",".join(name for name in candidates if could_be_a_name(simplified(name)))
        if listed:
            return CnerError(
                f'{source}: the text may be in several columns; name some or all: --text-column "{listed}"'
            )
        return CnerError(
            f"{source}: cannot tell which column holds the text; name its heading with --text-column, "
            "or add a header row if there is none"
        )

    def _texts_among(self, names: Sequence[str]) -> list[str]:
        """`a,b` asks for two columns, unless one is called just that."""
        texts: list[str] = []
        for text in self.texts:
            parts = comma_parts([text])
            texts += parts if parts and simplified(text) not in names else [text]
        return texts

    def _id_names(self) -> Sequence[str]:
        return ID_NAMES if self.id is None else (simplified(self.id),)

    def _is_asked_for(self, name: Any) -> bool:
        asked = (*self.texts, *comma_parts(self.texts), self.id, *self.kept)
        return simplified(name) in [simplified(each) for each in asked if each]


def _is_lower_header(upper: list[str], lower: list[str]) -> bool:
    """Whether `lower` names the columns that `upper` groups, or names them again in another language."""
    if upper == lower or not all(map(could_be_a_name, lower)):
        return False
    fills_a_gap = any(below and not above for above, below in zip_longest(upper, lower))
    has_id, has_text = any(name in ID_NAMES for name in lower), any(map(may_hold_text, lower))
    return (has_id or has_text) if fills_a_gap else (has_id and has_text)


def _text_candidates(names: list[str], id_position: int | None, sample: Rows) -> list[int]:
    others = [index for index, name in enumerate(names) if name and index != id_position]
    for sure_names in (("text",), TEXT_NAMES):
        if sure := [index for index in others if names[index] in sure_names]:
            return sure
    others = [index for index in others if may_hold_text(names[index]) or not holds_a_detail(names[index])]
    likely = [index for index in others if may_hold_text(names[index])]
    if not likely:
        return others

    def chinese(index: int) -> int:
        cells = [row[index] for row in sample if index < len(row)]
        return sum(len(_CHINESE.findall(cell[:1000])) for cell in cells if isinstance(cell, str))

    # A column called "note" may hold only remarks, so one that holds more text is a rival.
    most = max(map(chinese, likely))
    return [index for index in others if index in likely or chinese(index) > most]

"""The ways in which tools count offsets, and finding a span under each."""

import re
from bisect import bisect_left
from typing import Any, NamedTuple

from hf_cner.model.errors import CnerError

ASTRAL = re.compile("[\U00010000-\U0010ffff]")
# CR before LF, a joiner, and whatever an accent, a keycap or a skin tone follows.
_JOINED_TO_THE_NEXT = re.compile("\r(?=\n)|\u200d|.(?=[\u0300-\u036f\u200d\u20e3\ufe0f\U0001f3fb-\U0001f3ff])")

# For each unit, the characters that do not count as one, and what they count as.
_IRREGULAR = {
    "code points": (re.compile(r"\A(?!)"), 1),  # none
    "UTF-16 units": (ASTRAL, 2),
    "CRLF as one": (re.compile("\r(?=\n)"), 0),
    "LF as two": (re.compile("(?<!\r)\n"), 2),  # a checkout changed the line ends after the note was labelled
    "graphemes": (_JOINED_TO_THE_NEXT, 0),
}


class Counting(NamedTuple):
    """A way of counting offsets."""

    unit: str = "code points"
    inclusive: bool = False
    first: int = 0  # 1 if a byte-order mark was counted, as brat does


CODE_POINTS = Counting()
UTF16 = Counting("UTF-16 units")
GRAPHEMES = Counting("graphemes")
COUNTINGS = [Counting(unit, inclusive, first) for first in (0, 1) for unit in _IRREGULAR for inclusive in (False, True)]


class Ruler:
    """Turns one text's offsets, under one way of counting, into code points."""

    def __init__(self, text: str, counting: Counting) -> None:
        self.text, self._counting = text, counting
        pattern, width = _IRREGULAR[counting.unit]
        self._extra = width - 1
        irregular = pattern.finditer(text) if self._extra else ()
        # Where each irregular character is, in this counting's units.
        self._marks = [match.start() + self._extra * before for before, match in enumerate(irregular)]

    def locate(self, start: Any, end: Any) -> tuple[int, int]:
        first, last = whole_number(start), whole_number(end)
        start, end = self._index(first), self._index(last + 1 if self._counting.inclusive else last)
        if not 0 <= start < end <= len(self.text):
            raise CnerError(f"the span {first}..{last} is empty or does not fit a note of {len(self.text)} characters")
        return start, end

    def _index(self, offset: int) -> int:
        offset -= self._counting.first
        before = bisect_left(self._marks, offset)
        if self._extra > 0 and before and self._marks[before - 1] == offset - 1:
            return -1  # between the halves of a character
        return offset - self._extra * before


def whole_number(value: Any) -> int:
    if type(value) is int and abs(value) < 10**12:
        return value
    if isinstance(value, str | float) and re.fullmatch(r"\s*\d{1,12}(\.0*)?\s*", str(value)):
        return int(float(value))
    raise CnerError("a span's start and end must be whole numbers")

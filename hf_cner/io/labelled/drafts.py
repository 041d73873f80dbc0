"""Notes as a file states them, and the one place where their offsets are checked and made code points."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hf_cner.data.notes import BadRow, Entity, Note
from hf_cner.io.files import NOT_TEXT, is_damaged
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_CRLF = re.compile("\r\n")


class BadSpan(BadRow):
    """A span whose offsets do not fit its note. The note's other spans are still good."""


class Counting(NamedTuple):
    """A way of counting offsets."""

    unit: str = "code points"
    inclusive: bool = False


CODE_POINTS = Counting()
UTF16 = Counting("UTF-16 units")
_COUNTINGS = [Counting(unit, end) for unit in (CODE_POINTS.unit, UTF16.unit, "CRLF as one") for end in (False, True)]


@dataclass(slots=True)
class Span:
    """A span with its values as the file has them."""

    start: Any
    end: Any
    label: Any
    mention: Any = None
    score: Any = None
    attributes: dict[str, Any] | None = None
    source: str = ""


@dataclass(slots=True)
class Draft:
    note: Note
    spans: list[Span] = field(default_factory=list)
    counting: Counting = CODE_POINTS  # the format's own, used unless the file's mentions show another


def settle(items: Iterable[Draft | BadRow], tally: Tally) -> Iterator[Note | BadRow]:
    """Turn one file's drafts into notes, counting offsets in the way that fits most of the file's mentions."""
    items = list(items)
    drafts = [item for item in items if isinstance(item, Draft)]
    shown = _counting_shown(drafts)
    for item in items:
        if isinstance(item, BadRow):
            yield item
            continue
        note = item.note
        ruler = _Ruler(note.text, shown or item.counting)
        entities: dict[tuple[int, int, str], Entity] = {}
        for span in item.spans:
            source = span.source or note.source
            if shown is not None and span.mention is None:
                yield BadSpan(source, "a span has no text to confirm its offsets, in a file that counts them unusually")
                continue
            try:
                entity = _entity(span, ruler)
            except CnerError as error:
                yield BadSpan(source, str(error))
                continue
            if entities.setdefault((entity.start, entity.end, entity.label), entity) is not entity:
                tally.add("spans given twice, kept once", source)
        note.entities = sorted(entities.values(), key=lambda entity: (entity.start, entity.end))
        yield note


class _Ruler:
    """Finds spans in one text, under one way of counting."""

    def __init__(self, text: str, counting: Counting) -> None:
        self.text, self.inclusive = text, counting.inclusive
        self.utf16 = counting.unit == UTF16.unit
        # The counted offset of each character that takes two units, or of each CRLF that takes one.
        self.step = 1 if self.utf16 else -1
        irregular = () if counting.unit == CODE_POINTS.unit else (ASTRAL if self.utf16 else _CRLF).finditer(text)
        self.marks = [match.start() + self.step * before for before, match in enumerate(irregular)]

    def _index(self, offset: int) -> int:
        before = bisect_left(self.marks, offset)
        if self.utf16 and before and self.marks[before - 1] == offset - 1:
            return -1  # between the halves of a character
        return offset - self.step * before

    def locate(self, span: Span) -> tuple[int, int]:
        first, last = _offset(span.start), _offset(span.end)
        start, end = self._index(first), self._index(last + self.inclusive)
        if not 0 <= start < end <= len(self.text):
            raise CnerError(f"the span {first}..{last} is empty or does not fit a note of {len(self.text)} characters")
        found = self.text[start:end]
        # Editors and scripts trim the blanks around a mention. Its offsets still say where it is.
        if span.mention is not None and span.mention != found and span.mention != found.strip():
            raise CnerError(f"the span {first}..{last} does not match its text")
        return start, end

    def fits(self, span: Span) -> bool:
        try:
            start, end = self.locate(span)
        except CnerError:
            return False
        return end - start == len(span.mention)


def _counting_shown(drafts: list[Draft]) -> Counting | None:
    quoted = [(draft, [span for span in draft.spans if isinstance(span.mention, str)]) for draft in drafts]
    quoted = [(draft, spans) for draft, spans in quoted if spans]
    if not quoted:
        return None
    own = quoted[0][0].counting
    best, fewest = own, None
    for counting in dict.fromkeys([own, *_COUNTINGS]):
        misfits = 0
        for draft, spans in quoted:
            ruler = _Ruler(draft.note.text, counting)
            misfits += sum(not ruler.fits(span) for span in spans)
        if fewest is None or misfits < fewest:
            best, fewest = counting, misfits
        if not misfits:
            break
    return None if best == own else best


def _offset(value: Any) -> int:
    if type(value) is int and abs(value) < 10**12:
        return value
    if isinstance(value, str | float) and re.fullmatch(r"\s*\d{1,12}(\.0*)?\s*", str(value)):
        return int(float(value))
    raise CnerError("a span's start and end must be whole numbers")


def _entity(span: Span, ruler: _Ruler) -> Entity:
    start, end = ruler.locate(span)
    label = str(span.label).strip() if type(span.label) in (str, int) else ""
    if not label:
        raise CnerError(f"the span {start}..{end} has no label")
    if is_damaged(label):
        raise CnerError(NOT_TEXT)
    if span.score is not None and not (type(span.score) in (int, float) and abs(span.score) < 1e300):
        raise CnerError(f"the score of the span {start}..{end} is not a number")
    return Entity(start, end, label, span.score, span.attributes or None, span.source)

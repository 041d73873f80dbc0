"""A passage with its spans, and the edges of its clauses, for the rules that decide `historical`."""

from bisect import bisect_left
from typing import NamedTuple

_LOOK = 60  # how far a word looks for the edge of its clause or sentence
CLAUSE, SENTENCE = ",;。\n", "。\n"


class Stretch(NamedTuple):
    """The spans that start in it are history: all of them, or those with one of the `roles`."""

    start: int
    end: int
    roles: tuple[str, ...] = ()


class PassageText(NamedTuple):
    """A passage, in positions of its own."""

    text: str
    section: str | None
    starts: list[int]
    ends: list[int]
    plays: dict[str, list[bool]]  # for each span of the batch
    first: int  # the number of its first span

    def spans(self, stretch: Stretch) -> list[int]:
        start, end, roles = stretch
        spans = range(self.first + bisect_left(self.starts, start), self.first + bisect_left(self.starts, end))
        return [span for span in spans if not roles or any(self.plays[role][span] for role in roles)]

    def start_of(self, marks: str, place: int) -> int:
        floor = max(0, place - _LOOK)
        return max(floor, *[self.text.rfind(mark, floor, place) + 1 for mark in marks])

    def end_of(self, marks: str, place: int) -> int:
        ceiling = min(len(self.text), place + _LOOK)
        return min([ceiling, *[end for mark in marks if (end := self.text.find(mark, place, ceiling)) >= 0]])

    def list_start(self, clause: int) -> int:
        """Back over the diagnoses that commas list before a clause: 有高血压，冠心病，糖尿病病史."""
        floor = max(0, clause - _LOOK)
        while clause > floor and self.text[clause - 1] == ",":
            earlier = self.start_of(CLAUSE, clause - 1)
            if not self._is_item(earlier, clause - 1, lead=2):
                break
            clause = earlier
        return clause

    def list_end(self, end: int) -> int:
        """On over those that they list after one: 否认高血压，冠心病，糖尿病."""
        ceiling = end + _LOOK
        while end < ceiling and self.text.startswith(",", end):
            later = self.end_of(CLAUSE, end + 1)
            if not self._is_item(end + 1, later, lead=0):
                break
            end = later
        return end

    def _is_item(self, start: int, end: int, lead: int) -> bool:
        """Whether a diagnosis fills the clause, but for `lead` characters before it."""
        spans = self.spans(Stretch(start, start + lead + 1, ("diagnosis",)))
        is_said_otherwise = self.text.startswith(("考虑", "诊断", "确诊", "因"), start)
        return not is_said_otherwise and any(self.ends[span - self.first] == end for span in spans)

"""The field `time`: when a finding happened, or how long it has lasted."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from typing_extensions import TypedDict

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.headings import heading_finder
from hf_cner.clinical.timeline.dates import DateReader, Mention
from hf_cner.clinical.timeline.time_reach import ReachReader
from hf_cner.clinical.timeline.time_uses import Layout, UseReader
from hf_cner.clinical.word_lists import WordLists
from hf_cner.data.fields import Column, Field


class Time(TypedDict):
    start: int
    end: int
    text: str
    date: str | None
    days: float | None


class TimeRules(Annotator):
    fields = (
        Field(
            "time",
            Time | None,
            (
                Column("time", "string", "时间", lambda time: time["text"]),
                Column("time_date", "string", "日期", lambda time: time["date"]),
                Column("time_days", "double", "天数", lambda time: time["days"]),
            ),
        ),
    )

    def __init__(self, settings: Settings) -> None:
        words = WordLists("timing", settings.cues)
        self._dates, self._uses, self._reach = DateReader(words), UseReader(words), ReachReader(words)
        self._find_headings = heading_finder(settings.cues)

    def __call__(self, reading: Reading) -> Columns:
        times: list[Time | None] = [None] * len(reading.spans.starts)
        if found := list(self._find(reading)):
            starts = np.array([offset + mention.start for offset, mention, _ in found])
            ends = np.array([offset + mention.end for offset, mention, _ in found])
            for (_, mention, spans), start, end, text in zip(found, *reading.batch.locate(starts, ends), strict=True):
                time: Time = {"start": start, "end": end, "text": text, "date": mention.date, "days": mention.days}
                for span in spans:
                    times[span] = time.copy()
        return {"time": times}

    def _find(self, reading: Reading) -> Iterator[tuple[int, Mention, range]]:
        """A note's offset, a time in it, and its spans. Of two times for one span, the later counts."""
        batch = reading.batch
        firsts = reading.spans.starts.searchsorted(batch.offsets).tolist()
        for (offset, stop), (first, last) in zip(pairwise(batch.offsets.tolist()), pairwise(firsts), strict=True):
            text = batch.text[offset:stop]
            if first == last or not (mentions := list(self._dates.find(text))):
                continue
            ends, is_test, examinations = reading.shared(_span_layout)
            headings = reading.shared(self._find_headings)
            own_headings = headings[bisect_left(headings, (offset,)) : bisect_left(headings, (stop,))]
            own_examinations = examinations[bisect_left(examinations, offset) : bisect_left(examinations, stop)]
            note = Layout(
                text,
                starts=(reading.spans.starts[first:last] - offset).tolist(),
                ends=(ends[first:last] - offset).tolist(),
                is_test=is_test[first:last],
                examinations=[start - offset for start in own_examinations],
                headings=[heading.start - offset for heading in own_headings],
            )
            for mention, spans in self._assign(note, mentions):
                if spans:
                    yield offset, mention, range(first + spans.start, first + spans.stop)

    def _assign(self, note: Layout, mentions: list[Mention]) -> Iterator[tuple[Mention, range]]:
        uses = self._uses.read(note, mentions)
        limit = len(note.text)
        for mention, role, _ in reversed(uses):
            if role == "leads":
                end = self._reach.end(note, mention, limit)
                yield mention, range(note.count_before(mention.start), note.count_before(end))
            if role != "aside":
                limit = mention.start
        for mention, _, owners in uses:
            yield mention, owners


def _span_layout(reading: Reading) -> tuple[np.ndarray, list[bool], list[int]]:
    """The `ends`, `is_test` and `examinations` of a `Layout`, for the whole batch."""
    ends = np.maximum.accumulate(reading.spans.ends)
    is_examination = reading.plays("examination")
    test_ends = np.maximum.accumulate(reading.spans.ends * (is_examination | reading.plays("test")))
    return ends, (test_ends == ends).tolist(), reading.spans.starts[is_examination].tolist()

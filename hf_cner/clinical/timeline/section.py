"""The field `section`: the usual name of the heading that a finding stands under."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.headings import Heading, heading_finder
from hf_cner.clinical.word_files import checked_words, read_words
from hf_cner.data.fields import Column, Field

_PRESENT_ILLNESS, _PAST_HISTORY = "现病史", "既往史"
_FINDINGS_OF_A_VISIT = ("体格检查", "辅助检查", "诊断", "入院诊断", "出院诊断", "诊疗计划")


class Passage(NamedTuple):
    """The text from a heading, or from a note's start, to the next of either."""

    start: int
    end: int
    section: str | None
    spans: range  # those that start in it


def passages(reading: Reading, headings: list[Heading]) -> Iterator[Passage]:
    """Those that hold a span."""
    sections: dict[int, str | None] = dict.fromkeys(reading.batch.offsets.tolist())
    for heading in headings:
        sections[heading.start] = heading.section
    edges = sorted(sections)
    firsts = reading.spans.starts.searchsorted(np.array(edges)).tolist()
    for (start, end), (first, last) in zip(pairwise(edges), pairwise(firsts), strict=True):
        if first < last:
            yield Passage(start, end, sections[start], range(first, last))


class SectionRules(Annotator):
    fields = (Field("section", str | None, (Column("section", "string", "章节"),)),)

    def __init__(self, settings: Settings) -> None:
        self._find_headings = heading_finder(settings.cues)
        self._parts: dict[str, set[str]] = {}
        for tables in read_words("headings", settings.cues):
            for section, parts in tables.get("subheadings", {}).items():
                where = f"{settings.cues}: [subheadings] {section}"
                self._parts.setdefault(section, set()).update(checked_words(parts, where))

    def __call__(self, reading: Reading) -> Columns:
        sections: list[str | None] = [None] * len(reading.spans.starts)
        if headings := reading.shared(self._find_headings):
            for _, _, section, spans in passages(reading, self._without_subheadings(reading, headings)):
                sections[spans.start : spans.stop] = [section] * len(spans)
        return {"section": sections}

    def _without_subheadings(self, reading: Reading, headings: list[Heading]) -> list[Heading]:
        """The 查体： in the middle of a line of 出院情况 is a part of that section, and opens none."""
        text, offsets = reading.batch.text, reading.batch.offsets
        notes = offsets.searchsorted([heading.start for heading in headings], "right") - 1
        kept: list[Heading] = []
        visits = 0  # how many of the last headings kept may only tell of an earlier visit, within the present illness
        for heading, note_start in zip(headings, offsets[notes].tolist(), strict=True):
            if not kept or kept[-1].start < note_start:
                kept.append(heading)
                visits = 0
                continue
            outer = kept[-1 - visits]
            is_inline = heading.start > note_start and not _begins_line(text, heading.start, note_start)
            if is_inline and heading.section in self._parts.get(kept[-1].section, ()):
                continue
            if is_inline and outer.section == _PRESENT_ILLNESS and heading.section in _FINDINGS_OF_A_VISIT:
                if outer.start == outer.end:  # a table's column
                    continue
                visits += 1
            else:
                if heading.section == _PAST_HISTORY:  # this visit's examination would come after it
                    del kept[len(kept) - visits :]
                visits = 0
            kept.append(heading)
        return kept


def _begins_line(text: str, place: int, note_start: int) -> bool:
    _, line_break, before = text[max(note_start, place - 8) : place].rpartition("\n")
    return bool(line_break) and not before.strip(" #*【[(.、)0123456789一二三四五六七八九十")

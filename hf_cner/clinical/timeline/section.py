"""The field `section`: the usual name of the heading that a finding stands under."""

import re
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
_BEGINS_LINE = re.compile(r"\n[ #*【\[(\d.、)]*\Z")
_NUMBER = re.compile(
    r"(?:(?P<bracketed>\(\w{1,2}\))|(?P<arabic>\d[.、])|(?P<chinese>[一二三四五六七八九十][.、]))[ *【\[]*\Z"
)

_ITEM_NUMBER = re.compile(r"(?P<number>[1-8])[.、] ?\Z")
_LATER_ITEM = re.compile(r"[:;。\n] {0,4}(?P<number>[1-9])[.、](?![0-9])")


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
            for passage in passages(reading, self._without_subheadings(reading, headings)):
                first, last = passage.spans.start, passage.spans.stop
                if (end := _end_of_item(reading, passage)) < passage.end:
                    last = int(reading.spans.starts.searchsorted(end))
                sections[first:last] = [passage.section] * (last - first)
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
            if heading.section == kept[-1].section:
                continue
            is_inline = _is_inside(text, heading, outer, note_start)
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


def _end_of_item(reading: Reading, passage: Passage) -> int:
    """The section of 4、既往史：ends at 5、, heading or not, unless it has a numbered list of its own."""
    text = reading.batch.text
    number = _ITEM_NUMBER.search(text, max(0, passage.start - 3), passage.start)
    if (
        number is None
        or passage.section in (None, _PRESENT_ILLNESS)
        or _crosses_notes(reading, number.start(), passage.start)
    ):
        return passage.end
    for item in _LATER_ITEM.finditer(text, passage.start, passage.end):
        if item["number"] == "1":
            break
        if int(item["number"]) == int(number["number"]) + 1:
            return item.start()
    return passage.end


def _crosses_notes(reading: Reading, start: int, end: int) -> bool:
    before, after = reading.batch.offsets.searchsorted([start, end], "right")
    return bool(before != after)


def _is_inside(text: str, heading: Heading, outer: Heading, note_start: int) -> bool:
    """Whether the layout puts a heading under another. A number decides, since a wrap may fall before it."""
    if numbering := _numbering(text, heading.start, note_start):
        return numbering != _numbering(text, outer.start, note_start)
    return heading.start > note_start and not _BEGINS_LINE.search(
        text, max(note_start, heading.start - 8), heading.start
    )


def _numbering(text: str, place: int, note_start: int) -> str | None:
    """The kind of number that stands before a heading."""
    number = _NUMBER.search(text, max(note_start, place - 8), place)
    return number and number.lastgroup

"""Finding the headings of a note. They name its sections, and end the scope of every cue."""

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hf_cner.clinical.annotator import Reading
from hf_cner.clinical.word_files import checked_words, read_words
from hf_cner.clinical.word_lists import is_han
from hf_cner.model.folding import fold
from hf_cner.model.matcher import Matcher

_MOST_BLANKS = 4  # between the characters of a spaced heading: 主    诉
_LOOK_BACK = 12  # characters that may hold a heading's number
_BEGINS_SENTENCE = re.compile(r"[\n。; #*] *(\(?[\d一二三四五六七八九十]{1,3}[.、)] *)?\Z")
_COLON = re.compile(r"[ *]{0,4}:")
_ANSWER = re.compile(r"[ *]{0,4}: ?(有|无|否认?|是|阳性|阴性)(?![\u4e00-\u9fff])")
_EVERYDAY_WORDS = ("诊断", "体检", "既往", "处理", "处置", "药物过敏")
_EXAMINATION = re.compile("(?:查体|体格检查)[, ]?(?:t ?:?[0-9]|bp|体温|血压|神志|神清|生命体征)")  # needs no colon
_BRACKETS = ("【】", "[]", "〖〗", "<>", "《》")


class Heading(NamedTuple):
    """Positions count through the batch. A table column's name is an empty heading at the start of its note."""

    start: int
    end: int
    section: str


class HeadingFinder:
    """Call it through `reading.shared`. It gives the headings in text order."""

    def __init__(self, sections: tuple[tuple[str, str], ...]) -> None:
        self._by_heading = dict(sections)
        spellings = dict(self._by_heading)
        for heading, section in sections:
            if len(heading) <= 4:
                spellings |= {(" " * blanks).join(heading): section for blanks in range(1, _MOST_BLANKS + 1)}
        self._matcher = Matcher(list(spellings))
        self._sections = list(spellings.values())

    def __call__(self, reading: Reading) -> list[Heading]:
        batch, headings = reading.batch, []
        starts, ends, words = self._matcher.find_longest(batch.codes, batch.offsets)
        if len(starts):
            offsets, notes = batch.offsets.tolist(), batch.offsets.searchsorted(starts, "right").tolist()
            for start, end, word, note in zip(starts.tolist(), ends.tolist(), words.tolist(), notes, strict=True):
                before = batch.text[max(offsets[note - 1], start - _LOOK_BACK) : start]
                after = batch.text[end : min(offsets[note], end + _LOOK_BACK)]
                if _is_heading("\n" + before, batch.text[start:end], after + "\n"):
                    headings.append(Heading(start, end, self._sections[word]))
        if reading.headings is not None:
            for (start, end), name in zip(pairwise(batch.offsets.tolist()), reading.headings, strict=True):
                if start < end and name and (section := self.section_of(name)):
                    headings.append(Heading(start, start, section))
            headings.sort()
        return headings

    def section_of(self, name: str) -> str | None:
        """The section that a table's column names."""
        return self._by_heading.get(fold(name).strip(" :【】[]").replace(" ", ""))


def _is_heading(before: str, word: str, after: str) -> bool:
    if _COLON.match(after):
        # Where text runs into it, it may only end a longer name: 超声诊断：, or a form's 糖尿病家族史：无.
        return not (is_han(before[-1]) and (word in _EVERYDAY_WORDS or _ANSWER.match(after)))
    if before[-1] + after[0] in _BRACKETS:
        return True
    if _EXAMINATION.match(word.removeprefix("入院") + after):
        return not is_han(before[-1])
    is_set_off = after[0] == "\n" or (after[0] in " *" and word not in _EVERYDAY_WORDS)
    return is_set_off and bool(_BEGINS_SENTENCE.search(before))


def order_sections(users_file: str | Path | None) -> set[str]:
    """The sections that tell what is still to come.

    >>> "出院医嘱" in order_sections(None)
    True
    """
    lists = [tables.get("scope", {}).get("order_sections", []) for tables in read_words("cues", users_file)]
    return {section for words in lists for section in checked_words(words, f"{users_file}: [scope] order_sections")}


def heading_finder(users_file: str | Path | None) -> HeadingFinder:
    """The same object for the same headings, so that annotators share its work."""
    sections = {}
    for tables in read_words("headings", users_file):
        for section, others in tables.get("headings", {}).items():
            for heading in checked_words(others, f"{users_file}: [headings] {section}"):
                sections[fold(heading)] = section
            sections[fold(section)] = section
    return _finder(tuple(sections.items()))


_finder: Callable[[tuple[tuple[str, str], ...]], HeadingFinder] = lru_cache(maxsize=8)(HeadingFinder)

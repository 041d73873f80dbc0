"""How far a time covers the findings that follow it."""

import re
from bisect import bisect_left

from hf_cner.clinical.timeline.dates import Mention
from hf_cner.clinical.timeline.time_uses import Layout
from hf_cner.clinical.word_lists import WordLists, any_of

_CLAUSE = re.compile("[^,;。\n]*")
_SENTENCE = re.compile('(?:[^。\n]++|。(?=[”"\\\\]))*+')  # a quoted complaint may hold a full stop
_LINE_BREAK = re.compile(" *+\n[ \n]*")
_REPORT = re.compile(":|示|回报|诊断|术中")
_FIRST_ITEM = re.compile("[:示“] ?1[.、,]")
_ITEM = re.compile(" *[1-9][.、, ](?![0-9])")
_ONSET = re.compile("出现|诱因|突发|伤")
_ADMITTED_FOR = re.compile(",?(?:患者)?(?:再次)?因")
_DATE_OF_TEST = re.compile(r"[^,;。\n: 行于]\(\Z")  # 血常规（2019-03-05）
_HISTORY = "[^,;。\n]{0,30}史"
_NEAR = 8  # a heading this near to a time is part of its event: 2019-03-05入院查体：


class ReachReader:
    def __init__(self, words: WordLists) -> None:
        lists = words.tables["reach"]
        subject = f"[ ,]?{any_of(lists['subjects'])}{{0,2}}+"
        self._end = re.compile(f"[,;。]{subject}(?:(?!{any_of(lists['not_ends'])}){any_of(lists['ends'])}|{_HISTORY})")
        self._arrival = re.compile(any_of(lists["arrivals"]))
        self._visit = re.compile(any_of(lists["visits"]))
        self._continues = re.compile(subject + any_of(lists["continues"]))
        self._stay = re.compile("[ ,]?" + any_of(lists["stay"] + lists["subjects"]))

    def end(self, note: Layout, mention: Mention, limit: int) -> int:
        """`limit` is where the next time stands. No word stops a time in its own clause."""
        text, start = note.text, mention.end
        clause_end = _end_of(_CLAUSE, text, start, limit)
        heading = bisect_left(note.headings, min(clause_end, start + _NEAR))
        if heading < len(note.headings):
            limit = min(limit, note.headings[heading])
        if _DATE_OF_TEST.search(text, max(0, mention.start - 2), mention.start) and not text.startswith("),", start):
            examination = bisect_left(note.examinations, start + _NEAR)
            if examination < len(note.examinations):
                limit = min(limit, note.examinations[examination])
        if word := self._end.search(text, clause_end, limit):
            limit = word.start()
        if arrival := self._arrival.search(text, clause_end, limit):
            is_visit = (
                mention.days == 0 or self._visit.search(text, start, clause_end) or _ADMITTED_FOR.match(text, start)
            )
            if not is_visit and text.find("出院", arrival.end(), limit) < 0:
                limit = arrival.start()
        end = self._last_sentence_end(note, start, limit)
        semicolon = text.find(";", start, end)
        return semicolon if semicolon >= 0 and not self._passes_semicolon(note, start, semicolon) else end

    def _last_sentence_end(self, note: Layout, start: int, limit: int) -> int:
        """A story goes on from an onset to its visit, through a hospital stay, and through the lines of a report."""
        text = note.text
        is_stay = is_report = is_numbered = is_onset = False
        while True:
            end = _end_of(_SENTENCE, text, start, limit)
            if end >= limit - 1 or text[end] == "\n":
                return min(end, limit)
            is_stay = (is_stay or bool(self._visit.search(text, start, end))) and text.find("出院", start, end) < 0
            is_report = is_report or bool(_REPORT.search(text, start, end))
            is_numbered = is_numbered or bool(_FIRST_ITEM.search(text, start, end))
            is_onset = is_onset or bool(_ONSET.search(text, start, end))
            start = end + 1
            if line_break := _LINE_BREAK.match(text, start, limit):
                # It may be a wrap or a new paragraph, so only the next words can carry the story on.
                start, is_stay, is_report = line_break.end(), False, False
            opening_end = _end_of(_CLAUSE, text, start, min(limit, start + 20))
            if self._continues.match(text, start) or (is_onset and self._visit.search(text, start, opening_end)):
                goes_on = True
            elif _ITEM.match(text, start):
                goes_on = is_numbered
            elif _has_test(note, start, opening_end) or self._stay.match(text, start):
                goes_on = is_stay
            else:
                goes_on = is_report
            if not goes_on:
                return end

    def _passes_semicolon(self, note: Layout, start: int, semicolon: int) -> bool:
        """It may part the items of a report, but also the unrelated events of a history."""
        text = note.text
        return _has_test(note, start, semicolon) or bool(
            _REPORT.search(text, start, semicolon) or self._continues.match(text, semicolon + 1)
        )


def _end_of(stretch: re.Pattern[str], text: str, start: int, limit: int) -> int:
    found = stretch.match(text, start, limit)
    return found.end() if found else limit


def _has_test(note: Layout, start: int, end: int) -> bool:
    return any(note.is_test[note.count_before(start) : note.count_before(end)])

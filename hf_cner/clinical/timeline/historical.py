"""The field `historical`: whether a finding belongs to the past history and not to this illness."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.headings import heading_finder
from hf_cner.clinical.timeline.section import Passage, passages
from hf_cner.clinical.word_lists import WordLists, any_of
from hf_cner.data.fields import Column, Field

_LOOK = 60  # how far a word looks for the edge of its clause or sentence
_CLAUSE, _SENTENCE = ",;。\n", "。\n"
_CLAUSE_END = re.compile(f"[{_CLAUSE}]")
_ITEM_NUMBER = re.compile(r"[0-9]\.(?![0-9])")
_COUNT = "[0-9一二两三四五六七八九十半数多余+]"
_LASTED = re.compile(f'[”"约近有已达 ]{{0,3}}{_COUNT}{{1,5}}个?[年月]')
_YEARS = re.compile(rf'[”"]?(?<![0-9]){_COUNT}{{1,3}}\Z')
_LONG_AGO = re.compile("(?:患者)?于?(?:[1-9][0-9]|[5-9五六七八九十多]|.?十.?)[余多+]?年余?前")
_RECENT = re.compile(
    "[天周时](?<![每平同当幼轻小].)(?![0-9一二两三]次|期)|小时|日前|月余?前(?!.{0,30}[术诊因])|前.{0,6}出现|加重|再发"
)
_OLD_EVENT = re.compile("[行做][^,;。\n]{0,30}术|患[^者儿]")


class _Stretch(NamedTuple):
    """The spans that start in it are history: all of them, or those with one of the `roles`."""

    start: int
    end: int
    roles: tuple[str, ...] = ()


class _Text(NamedTuple):
    """A passage, in positions of its own."""

    text: str
    section: str | None
    starts: list[int]
    ends: list[int]
    plays: dict[str, list[bool]]  # for each span of the batch
    first: int  # the number of its first span

    def spans(self, stretch: _Stretch) -> list[int]:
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
            earlier = self.start_of(_CLAUSE, clause - 1)
            if not self._is_item(earlier, clause - 1, lead=2):
                break
            clause = earlier
        return clause

    def list_end(self, end: int) -> int:
        """On over those that they list after one: 否认高血压，冠心病，糖尿病."""
        ceiling = end + _LOOK
        while end < ceiling and self.text.startswith(",", end):
            later = self.end_of(_CLAUSE, end + 1)
            if not self._is_item(end + 1, later, lead=0):
                break
            end = later
        return end

    def _is_item(self, start: int, end: int, lead: int) -> bool:
        """Whether a diagnosis fills the clause, but for `lead` characters before it."""
        spans = self.spans(_Stretch(start, start + lead + 1, ("diagnosis",)))
        is_said_otherwise = self.text.startswith(("考虑", "诊断", "确诊", "因"), start)
        return not is_said_otherwise and any(self.ends[span - self.first] == end for span in spans)


class HistoricalRules(Annotator):
    fields = (Field("historical", bool, (Column("historical", "bool", "既往"),)),)

    def __init__(self, settings: Settings) -> None:
        self._find_headings = heading_finder(settings.cues)
        tables = WordLists("historical", settings.cues).tables
        self._history, self._drugs = history, drugs = tables["history"], tables["stopped_drugs"]
        rules = [
            (self._years, ("年",)),
            (self._once, ("曾行", "曾因", "曾做")),
            (self._opening, history["opens"]),
            (self._closing, history["closes"]),
            (self._enquiry, history["enquiries"]),
            (self._stopping, drugs["before"] + drugs["after"]),
            (self._changing, drugs["changes"]),
        ]
        self._rules = {word: rule for rule, words in rules for word in words if word not in history["ignored"]}
        self._cue = re.compile(any_of([*self._rules, *history["ignored"]]))
        self._leaves, self._ends, self._continues, self._upkeep = (
            re.compile(any_of(history[name])) for name in ("leaves", "ends", "continues", "upkeep")
        )
        self._first_end = re.compile(any_of([*_CLAUSE, *history["ends"]]))  # some notes have no punctuation
        self._replaces, self._unless = (re.compile(any_of(drugs[name])) for name in ("replaces", "unless"))

    def __call__(self, reading: Reading) -> Columns:
        is_past = [False] * len(reading.spans.starts)
        for passage in passages(reading, reading.shared(self._find_headings)):
            for span in self._find(reading, passage):
                is_past[span] = True
        return {"historical": is_past}

    def _find(self, reading: Reading, passage: Passage) -> Iterator[int]:
        text, place = reading.batch.text[passage.start : passage.end], 0
        if passage.section in self._history["sections"]:
            if not (leaving := self._leaves.search(text)):
                yield from passage.spans
                return
            place = leaving.start()
        cue = self._cue.search(text, place)
        if not (cue or place):
            return
        first, last = passage.spans.start, passage.spans.stop
        starts = (reading.spans.starts[first:last] - passage.start).tolist()
        ends = (reading.spans.ends[first:last] - passage.start).tolist()
        own = _Text(text, passage.section, starts, ends, reading.shared(_roles), first)
        yield from own.spans(_Stretch(0, place))
        while cue:
            place = cue.end()
            if (rule := self._rules.get(cue[0])) and (stretch := rule(own, cue.start(), cue.end())):
                yield from own.spans(stretch)
                if not stretch.roles:
                    place = max(place, stretch.end)
            cue = self._cue.search(text, place)

    # Each rule is given the place of its word.

    def _opening(self, own: _Text, start: int, end: int) -> _Stretch | None:
        """既往有高血压"""
        if own.text.startswith("曾有", start) and own.section in self._history["illness_sections"]:
            return None
        return _Stretch(start, self._history_end(own, end))

    def _closing(self, own: _Text, start: int, end: int) -> _Stretch | None:
        """高血压病史10年，口服氨氯地平"""
        clause = own.start_of(_CLAUSE + ":", start if own.text[start] == "史" else start - 1)
        for number in _ITEM_NUMBER.finditer(own.text, clause, start):
            clause = number.end()
        words = own.text[clause:start]
        if "近期" in words:
            return None
        is_told = _LASTED.match(own.text, end) or "有" in words or "否认" in words
        if own.spans(_Stretch(clause, clause + 1, ("diagnosis",))):
            clause = own.list_start(clause)
        return _Stretch(clause, self._history_end(own, end) if is_told and "据" not in words else end)

    def _enquiry(self, own: _Text, start: int, end: int) -> _Stretch:
        """否认糖尿病, 对青霉素过敏"""
        end = own.list_end(own.end_of(_CLAUSE, end))
        return _Stretch(own.start_of(_CLAUSE, start), end, ("diagnosis", "operation", "drug"))

    def _once(self, own: _Text, start: int, end: int) -> _Stretch | None:
        """曾行阑尾切除术"""
        if own.section in self._history["illness_sections"]:
            return None
        is_old = _OLD_EVENT.search(own.text, start, own.end_of(_CLAUSE, end))
        return _Stretch(start, self._history_end(own, end)) if is_old else None

    def _years(self, own: _Text, start: int, end: int) -> _Stretch | None:
        """A sentence such as 10年前行阑尾切除术 or 糖尿病8年, where no heading says that it tells of this illness."""
        text = own.text
        if own.section in self._history["illness_sections"] or not (
            count := _YEARS.search(text, max(0, start - 4), start)
        ):
            return None
        sentence = own.start_of(_SENTENCE + ";:", start)
        if _LONG_AGO.match(text, sentence):
            return self._once(own, sentence, end)
        spans = own.spans(_Stretch(sentence, start, ("diagnosis",)))
        if not spans or own.ends[spans[-1] - own.first] != count.start():
            return None
        words = text[sentence : own.end_of(_SENTENCE, end)]
        if self._ends.search(words) or _RECENT.search(words) or any(word in words for word in ("因", "癌", "确诊")):
            return None
        return _Stretch(own.start_of(_CLAUSE, start), self._history_end(own, end))

    def _stopping(self, own: _Text, start: int, end: int) -> _Stretch | None:
        """停用华法林, and 口服华法林，已自行停药"""
        text = own.text
        if self._goes_on(own, start):
            return None
        stop = own.end_of(_CLAUSE + ")", end)
        if replacing := self._replaces.search(text, end, stop):
            stop = replacing.start()
        if stop > end and text[start:end] not in self._drugs["after"]:
            return _Stretch(end, stop, ("drug",))
        if own.section in self._drugs["order_sections"] and "已" not in text[max(0, start - 3) : start]:
            return None
        drugs = own.spans(_Stretch(own.start_of(_SENTENCE + ";", start), start, ("drug",)))
        return _Stretch(own.start_of(_CLAUSE, own.starts[drugs[-1] - own.first]), start, ("drug",)) if drugs else None

    def _changing(self, own: _Text, start: int, end: int) -> _Stretch | None:
        """将华法林改为利伐沙班, but not 将华法林改为3mg"""
        if self._goes_on(own, start) or not own.spans(_Stretch(end, end + 4, ("drug",))):
            return None
        return _Stretch(own.start_of(_CLAUSE, start), start, ("drug",))

    def _goes_on(self, own: _Text, place: int) -> bool:
        return bool(self._unless.search(own.text, max(own.start_of(_CLAUSE + "后", place), place - 4), place))

    def _history_end(self, own: _Text, place: int) -> int:
        """The past history lasts until a clause of this illness, or a sentence that does not sound like history."""
        text = own.text
        first_end = self._first_end.search(text, place)
        end = first_end.start() if first_end else len(text)
        while text.startswith((",", ";", "。"), end):
            start = end + 1
            if text[end] == "。" and not self._continues.search(text, start, own.end_of(_SENTENCE, start)):
                break
            clause = text[start : _clause_end(text, start)]
            if self._ends.search(clause) or _RECENT.search(clause):
                break
            if clause.startswith(self._history["now"]) and not self._upkeep.search(clause):
                break
            end = start + len(clause)
        return end


def _clause_end(text: str, place: int) -> int:
    mark = _CLAUSE_END.search(text, place)
    return mark.start() if mark else len(text)


def _roles(reading: Reading) -> dict[str, list[bool]]:
    return {role: reading.plays(role).tolist() for role in ("diagnosis", "operation", "drug")}

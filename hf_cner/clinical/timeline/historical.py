"""The field `historical`: whether a finding belongs to the past history and not to this illness."""

import re
from collections.abc import Iterator

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.headings import heading_finder, order_sections
from hf_cner.clinical.timeline.passage_text import CLAUSE, SENTENCE, PassageText, Stretch
from hf_cner.clinical.timeline.section import Passage, passages
from hf_cner.clinical.timeline.stopped_drugs import StoppedDrugs
from hf_cner.clinical.word_lists import WordLists, any_of
from hf_cner.data.fields import Column, Field

_CLAUSE_END = re.compile(f"[{CLAUSE}]")
_ITEM_NUMBER = re.compile(r"[0-9]\.(?![0-9])")
_COUNT = "[0-9一二两三四五六七八九十半数多余+]"
_LASTED = re.compile(f'[”"约近有已达 ]{{0,3}}{_COUNT}{{1,5}}个?[年月]')
_YEARS = re.compile(rf'[”"]?(?<![0-9]){_COUNT}{{1,3}}\Z')
_LONG_AGO = re.compile("(?:患者)?于?(?:[1-9][0-9]|[5-9五六七八九十多]|.?十.?)[余多+]?年余?前")
_RECENT = re.compile(
    "[天周时](?<![每平同当幼轻小].)(?![0-9一二两三]次|期)|小时|日前|月余?前(?!.{0,30}[术诊因])|前.{0,6}出现|加重|再发"
)
_OLD_EVENT = re.compile("[行做][^,;。\n]{0,30}术|患[^者儿]")


class HistoricalRules(Annotator):
    fields = (Field("historical", bool, (Column("historical", "bool", "既往"),)),)

    def __init__(self, settings: Settings) -> None:
        self._find_headings = heading_finder(settings.cues)
        tables = WordLists("historical", settings.cues).tables
        self._history = history = tables["history"]
        drugs = tables["stopped_drugs"]
        stopped = StoppedDrugs(drugs, order_sections(settings.cues))
        rules = [
            (self._years, ("年",)),
            (self._once, ("曾行", "曾因", "曾做")),
            (self._opening, history["opens"]),
            (self._closing, history["closes"]),
            (self._enquiry, history["enquiries"]),
            (stopped.stopping, drugs["before"] + drugs["after"]),
            (stopped.changing, drugs["changes"]),
        ]
        self._rules = {word: rule for rule, words in rules for word in words if word not in history["ignored"]}
        self._cue = re.compile(any_of([*self._rules, *history["ignored"]]))
        self._leaves = re.compile(any_of(history["leaves"]))
        self._ends = re.compile(any_of(history["ends"]))
        self._continues = re.compile(any_of(history["continues"]))
        self._upkeep = re.compile(any_of(history["upkeep"]))
        self._first_end = re.compile(any_of([*CLAUSE, *history["ends"]]))  # some notes have no punctuation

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
        own = PassageText(text, passage.section, starts, ends, reading.shared(_roles), first)
        yield from own.spans(Stretch(0, place))
        while cue:
            place = cue.end()
            if (rule := self._rules.get(cue[0])) and (stretch := rule(own, cue.start(), cue.end())):
                yield from own.spans(stretch)
                if not stretch.roles:
                    place = max(place, stretch.end)
            cue = self._cue.search(text, place)

    # Each rule is given the place of its word.

    def _opening(self, own: PassageText, start: int, end: int) -> Stretch | None:
        """既往有高血压"""
        if own.text.startswith("曾有", start) and own.section in self._history["illness_sections"]:
            return None
        return Stretch(start, self._history_end(own, end))

    def _closing(self, own: PassageText, start: int, end: int) -> Stretch | None:
        """高血压病史10年，口服氨氯地平"""
        clause = own.start_of(CLAUSE + ":", start if own.text[start] == "史" else start - 1)
        for number in _ITEM_NUMBER.finditer(own.text, clause, start):
            clause = number.end()
        words = own.text[clause:start]
        if "近期" in words:
            return None
        is_told = _LASTED.match(own.text, end) or "有" in words or "否认" in words
        if own.spans(Stretch(clause, clause + 1, ("diagnosis",))):
            clause = own.list_start(clause)
        return Stretch(clause, self._history_end(own, end) if is_told and "据" not in words else end)

    def _enquiry(self, own: PassageText, start: int, end: int) -> Stretch:
        """否认糖尿病, 对青霉素过敏"""
        end = own.list_end(own.end_of(CLAUSE, end))
        return Stretch(own.start_of(CLAUSE, start), end, ("diagnosis", "operation", "drug"))

    def _once(self, own: PassageText, start: int, end: int) -> Stretch | None:
        """曾行阑尾切除术"""
        if own.section in self._history["illness_sections"]:
            return None
        is_old = _OLD_EVENT.search(own.text, start, own.end_of(CLAUSE, end))
        return Stretch(start, self._history_end(own, end)) if is_old else None

    def _years(self, own: PassageText, start: int, end: int) -> Stretch | None:
        """A sentence such as 10年前行阑尾切除术 or 糖尿病8年, where no heading says that it tells of this illness."""
        text = own.text
        count = _YEARS.search(text, max(0, start - 4), start)
        if count is None or own.section in self._history["illness_sections"]:
            return None
        sentence = own.start_of(SENTENCE + ";:", start)
        if _LONG_AGO.match(text, sentence):
            return self._once(own, sentence, end)
        spans = own.spans(Stretch(sentence, start, ("diagnosis",)))
        if not spans or own.ends[spans[-1] - own.first] != count.start():
            return None
        words = text[sentence : own.end_of(SENTENCE, end)]
        if self._ends.search(words) or _RECENT.search(words) or any(word in words for word in ("因", "癌", "确诊")):
            return None
        return Stretch(own.start_of(CLAUSE, start), self._history_end(own, end))

    def _history_end(self, own: PassageText, place: int) -> int:
        """The past history lasts until a clause of this illness, or a sentence that does not sound like history."""
        text = own.text
        first_end = self._first_end.search(text, place)
        end = first_end.start() if first_end else len(text)
        while text.startswith((",", ";", "。"), end):
            start = end + 1
            if text[end] == "。" and not self._continues.search(text, start, own.end_of(SENTENCE, start)):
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

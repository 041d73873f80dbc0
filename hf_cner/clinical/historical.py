"""The field `historical`: whether a finding belongs to the past history and not to this illness, or is a stopped drug."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.headings import heading_finder
from hf_cner.clinical.section import Passage, passages
from hf_cner.clinical.word_lists import WordLists, any_of
from hf_cner.data.fields import Column, Field

_LOOK = 60  # how far a word looks for the start or end of its clause or sentence
_SENTENCE_END = re.compile("[。\n]|$")
_CLAUSE_END = re.compile("[,;。\n]|$")
_LASTED = re.compile(r"[”\"约近有已达 ]{0,3}[0-9一二两三四五六七八九十半数多余+]{1,5}个?[年月]")
_LONG_AGO = re.compile(r"(?:[1-9][0-9]|[5-9五六七八九十多]|十.)[余多+]?年余?前$")
_RECENT = re.compile(r"[天日周时][余+]?前|近.{1,3}[天日周月]")
_TREATED = re.compile("[^,;。\n]{0,30}(?:[行做][^,;。\n]{0,30}术|患[^者儿])")


class HistoricalRules(Annotator):
    fields = (Field("historical", bool, (Column("historical", "bool", "既往"),)),)

    def __init__(self, settings: Settings) -> None:
        self._find_headings = heading_finder(settings.cues)
        self._words = words = WordLists("historical", settings.cues).tables["historical"]
        self._kinds = {"年前": "ago", "年余前": "ago", "曾行": "operated", "曾因": "operated", "曾做": "operated"} | {
            word: kind for kind in ("opens", "closes", "stops", "stopped", "ignored") for word in words[kind]
        }
        self._cue = re.compile(any_of(self._kinds))
        self._end = re.compile(any_of(words["ends"]))
        self._continues = re.compile(any_of(words["continues"]))
        self._not_stopped = re.compile(any_of(words["not_stopped"]))

    def __call__(self, reading: Reading) -> Columns:
        is_past = [False] * len(reading.spans.starts)
        for passage in passages(reading, reading.shared(self._find_headings)):
            if passage.section in self._words["sections"]:
                is_past[passage.spans.start : passage.spans.stop] = [True] * len(passage.spans)
            else:
                for span in self._find(reading, passage):
                    is_past[span] = True
        return {"historical": is_past}

    def _find(self, reading: Reading, passage: Passage) -> Iterator[int]:
        text = reading.batch.text[passage.start : passage.end]
        cue = self._cue.search(text)
        if not cue:
            return
        first, last = passage.spans.start, passage.spans.stop
        starts = (reading.spans.starts[first:last] - passage.start).tolist()
        is_drug = reading.shared(_drugs)
        is_illness = passage.section in self._words["illness_sections"]
        while cue:
            kind = self._kinds[cue[0]]
            if kind in ("stops", "stopped"):
                start, end = self._stopped(text, cue, kind)
                spans = range(first + bisect_left(starts, start), first + bisect_left(starts, end))
                yield from (span for span in spans if is_drug[span])
                end = 0
            else:
                start, end = self._history(text, cue, kind, is_illness)
                yield from range(first + bisect_left(starts, start), first + bisect_left(starts, end))
            cue = self._cue.search(text, max(end, cue.end()))

    def _history(self, text: str, cue: re.Match[str], kind: str, is_illness: bool) -> tuple[int, int]:
        start, end = cue.span()
        if kind == "opens":
            return start, self._history_end(text, end, True)
        if kind == "closes":
            clause = _start_of(text, start if cue[0] == "史" else start - 1, ",;。\n:")
            if text.startswith(("结合", "根据", "依据"), clause) or not (
                _LASTED.match(text, end) or "有" in text[clause:start]
            ):
                return clause, end
            return clause, self._history_end(text, end, False)
        if kind != "ignored" and not is_illness and _TREATED.match(text, start + 1):
            if kind == "operated" or _LONG_AGO.search(text, max(0, start - 4), end):
                return start, self._history_end(text, end, False)
        return 0, 0

    def _history_end(self, text: str, place: int, may_continue: bool) -> int:
        """The past history lasts until a word of this illness, or a sentence that does not sound like it."""
        is_first = True
        while True:
            end = _CLAUSE_END.search(text, place).start()
            if self._end.search(text, place, end) or _RECENT.search(text, place, end):
                if not is_first:
                    return place
                if word := self._end.search(text, place, end):
                    return word.start()
            mark = text[end : end + 1]
            if mark in ("", "\n"):
                return end
            if mark == "。":
                following = _SENTENCE_END.search(text, end + 1, end + _LOOK).start()
                if not (may_continue and self._continues.search(text, end, following)):
                    return end
            place, is_first = end + 1, False

    def _stopped(self, text: str, cue: re.Match[str], kind: str) -> tuple[int, int]:
        start, end = cue.span()
        clause = _start_of(text, start, ",;。\n")
        if self._not_stopped.search(text, max(clause, start - 6), start):
            return 0, 0
        clause_end = _CLAUSE_END.search(text, end, end + _LOOK).start()
        if change := re.compile("改|换|加用|继续|予|后").search(text, end, clause_end):
            clause_end = change.start()
        if cue[0][0] in "改换更":
            return (clause, start) if "将" in text[clause:start] or "由" in text[clause:start] else (0, 0)
        if kind == "stops" and clause_end > end or (kind == "stopped" and clause_end - end > 2 and cue[0] != "停药"):
            return end, clause_end
        return _start_of(text, start, ";。\n"), start


def _drugs(reading: Reading) -> list[bool]:
    return reading.plays("drug").tolist()


def _start_of(text: str, place: int, marks: str) -> int:
    floor = max(0, place - _LOOK)
    return max(floor, *(text.rfind(mark, floor, place) + 1 for mark in marks))

"""The field `time`: when a finding happened, or how long it has lasted."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from typing_extensions import TypedDict

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.dates import DateReader, Mention
from hf_cner.clinical.headings import heading_finder
from hf_cner.clinical.word_lists import WordLists, any_of, is_han, is_latin
from hf_cner.data.fields import Column, Field

_CLAUSE = re.compile(r"[^,;。\n]*")
_CLAUSE_ENDS = (",", ";", "。", "\n", ".", "!", "?", "、", "”", '"', ")", " ", "(")
_NEXT_DATE = re.compile(r" ?(?:[-~—、,./至到及和]{1,2}) ?")  # of a range or a list
_BRACKET = re.compile(r"(?:检查|结果)? ?\((?:[^,;。\n()]{0,8}[,:]?)")  # 胸部CT（外院，2019-03-05）
_REPORT = re.compile("[:示]|回报|诊断")
_LONGEST_GAP = 6  # unknown characters between a finding and its duration, or between the findings of a list
_LONGEST_HISTORY_GAP = 12  # 高血压、糖尿病等慢性疾病病史10年


class Time(TypedDict):
    start: int
    end: int
    text: str
    date: str | None
    days: float | None


class _Note(NamedTuple):
    """One note with its spans, in positions of its own."""

    text: str
    starts: list[int]
    ends: list[int]  # for each span, the furthest end so far, since spans may nest
    is_test: list[bool]  # or an examination
    headings: list[int]

    def gap_before(self, place: int) -> tuple[int, str | None]:
        """How many spans start before `place`, and the text since the last of them, if that is near."""
        count = bisect_left(self.starts, place)
        is_near = count and place - self.ends[count - 1] <= _LONGEST_HISTORY_GAP
        return count, self.text[self.ends[count - 1] : place] if is_near else None


class _Use(NamedTuple):
    """What a mention does. Whichever it is, it ends the reach of the time before it, unless it is an `aside`."""

    mention: Mention
    role: Literal["leads", "trails", "aside"]
    owners: range = range(0)  # the spans before it that it belongs to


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
        self._dates, self._find_headings = DateReader(words), heading_finder(settings.cues)
        self._words = lists = words.tables["time"]
        self._ago = tuple(sorted(lists["ago"], key=len, reverse=True))
        self._barrier = re.compile(f"[;。\n:]|{any_of(lists['barriers'])}")
        self._visit = re.compile(f"{any_of(lists['visits'])}[^,;。\n]{{0,12}},[门急]诊")
        subject = f" ?{any_of(lists['subjects'])}{{0,2}}+"
        history = "[^,;。\n]{0,30}史"
        self._end = re.compile(
            f"[,;。\n](?:(?<=[,;]){subject}(?:{any_of(lists['ends'])}|{history})"
            f"|(?<=,)[^,;。\n]{{0,8}}?{any_of(lists['ends_anywhere'])}"
            f"|(?<=。)(?!{subject}{any_of(lists['continues'])}(?!{history}))|(?<=\n))"
        )

    def __call__(self, reading: Reading) -> Columns:
        times: list[Time | None] = [None] * len(reading.spans.starts)
        found = list(self._find(reading))
        if found:
            starts = np.array([offset + mention.start for offset, mention, _ in found])
            ends = np.array([offset + mention.end for offset, mention, _ in found])
            for (_, mention, spans), start, end, text in zip(found, *reading.batch.locate(starts, ends), strict=True):
                time = Time(start=start, end=end, text=text, date=mention.date, days=mention.days)
                for span in spans:
                    times[span] = time.copy()
        return {"time": times}

    def _find(self, reading: Reading) -> Iterator[tuple[int, Mention, range]]:
        """A note's offset, a time in it, and its spans. Of two times for one span, the later counts."""
        batch, spans = reading.batch, reading.spans
        is_test = None
        firsts = spans.starts.searchsorted(batch.offsets).tolist()
        for (offset, stop), (first, last) in zip(pairwise(batch.offsets.tolist()), pairwise(firsts), strict=True):
            text = batch.text[offset:stop]
            if first == last or not (mentions := list(self._dates.find(text))):
                continue
            if is_test is None:
                is_test = (reading.plays("test") | reading.plays("examination")).tolist()
                reach = np.maximum.accumulate(spans.ends)
                headings = [heading.start for heading in reading.shared(self._find_headings)]
            own_headings = headings[bisect_left(headings, offset) : bisect_left(headings, stop)]
            note = _Note(
                text,
                (spans.starts[first:last] - offset).tolist(),
                (reach[first:last] - offset).tolist(),
                is_test[first:last],
                [start - offset for start in own_headings],
            )
            for mention, owners in self._assign(note, mentions):
                if owners:
                    yield offset, mention, range(first + owners.start, first + owners.stop)

    def _assign(self, note: _Note, mentions: list[Mention]) -> Iterator[tuple[Mention, range]]:
        uses: list[_Use] = []
        previous = Mention(0, 0, "length")
        for mention in mentions:
            is_listed = mention.kind != "length" != previous.kind and _NEXT_DATE.fullmatch(
                note.text, previous.end, mention.start
            )
            if not is_listed and (use := self._use(note, mention, previous.end)):  # a list counts by its first date
                uses.append(use)
            previous = mention

        limit = len(note.text)
        reaches = []
        for mention, role, _ in reversed(uses):
            if role == "leads":
                end = self._reach(note, mention.end, limit)
                reaches.append((mention, range(bisect_left(note.starts, mention.start), bisect_left(note.starts, end))))
            if role != "aside":
                limit = mention.start
        yield from reaches
        yield from ((mention, owners) for mention, _, owners in uses)

    def _use(self, note: _Note, mention: Mention, floor: int) -> _Use | None:
        """None if it is no finding's time. `floor` is the end of the mention before."""
        text, (start, end, kind, _, _) = note.text, mention
        count, gap = note.gap_before(start)
        before = text[max(0, start - 12) : start].rstrip(" :(约为")
        if before.endswith(self._words["never_after"]) and not (kind != "length" and before.endswith(_NOT_FOR_DATES)):
            if not (text.startswith("前", end) and before.endswith(("男", "女", "性", "岁"))):
                return None
        if text.startswith(self._words["never_before"], end) and (
            kind == "length" or text.startswith(("出生", "生人"), end)
        ):
            return None
        if kind == "length":
            return self._use_length(note, mention, floor, count, gap)
        if kind == "number":
            follower = text[end : end + 1]
            is_result = gap is not None and note.is_test[count - 1] and gap.strip(" :为约") == ""
            if is_result or before.endswith("号") or not (before.endswith("于") or is_han(follower) or follower == ")"):
                return None
        if gap is not None and kind != "day":
            is_test, is_bracketed = note.is_test[count - 1], _BRACKET.fullmatch(gap)
            if is_bracketed or (is_test and gap in ("", " ", ":")):
                return _Use(mention, "leads" if is_test else "trails", self._list_before(note, count, floor, is_test))
            if gap in ("", "于", "确诊于", "诊断于", "始于") and text[end : end + 1] in ("。", ";", ""):
                return _Use(mention, "trails", self._list_before(note, count, floor))
        return _Use(mention, "leads")

    def _use_length(self, note: _Note, mention: Mention, floor: int, count: int, gap: str | None) -> _Use | None:
        text, (start, end, _, _, days) = note.text, mention
        if (count and note.ends[count - 1] >= end) or is_latin(text[end : end + 1]) and is_latin(text[end - 1]):
            return None  # part of a name, such as 24小时尿蛋白
        is_last = end == len(text) or text.startswith(_CLAUSE_ENDS, end)
        if ago := _AGO.match(text, end):
            mention = mention._replace(end=ago.end())
            if gap == "" and text[ago.end() : ago.end() + 1] in ("。", ";", ""):
                return _Use(mention, "trails", self._list_before(note, count, floor))
            return _Use(mention, "leads")
        if text.endswith(self._ago, 0, start):
            word = next(word for word in self._ago if text.endswith(word, 0, start))
            if not (
                word == "近" and is_last and gap and not self._barrier.search(gap.replace("史", "")) and "," not in gap
            ):
                mention = mention._replace(start=start - len(word))
                return _Use(mention, "leads", self._list_before(note, count, floor) if gap == word else range(0))
        if count < len(note.starts) and _HISTORY_OF.match(text, end) and note.starts[count] <= end + 2:
            clause_end = _CLAUSE.match(text, end, end + 30).end()  # 有10年高血压病史
            return _Use(mention, "trails", range(count, bisect_left(note.starts, clause_end)))

        is_later = (days or 1) >= 1 and (text.startswith("后", end) or text.endswith(("后", "第"), 0, start))
        is_complaint_next = count < len(note.starts) and note.starts[count] == end and not note.is_test[count]
        is_closed = is_last or is_complaint_next or text.startswith(self._words["after_duration"], end)
        if gap is None or not is_closed or not self._is_duration_gap(note, count, gap, mention):
            return _Use(mention, "trails") if is_later else None
        is_aside = not is_later and (
            text.startswith(("”", '"', "入院", "就诊"), end) or gap.endswith(("治疗", "化疗", "持续"))
        )
        return _Use(mention, "aside" if is_aside else "trails", self._list_before(note, count, floor))

    def _is_duration_gap(self, note: _Note, count: int, gap: str, mention: Mention) -> bool:
        is_short = mention.days is not None and mention.days < 1
        if note.is_test[count - 1] and not any(
            word in gap for word in "高低快慢异常性降"
        ):  # 血压升高3年, but 出血时间3分钟
            return False
        if note.text.endswith("停经", 0, mention.start) and "周" in note.text[mention.start : mention.end]:
            return False  # a gestational age
        if is_short and "持续" in gap:  # of each attack
            return False
        if gap.rstrip("约近有已达 ").endswith("史"):
            return not _BREAK.search(gap.removeprefix(",病史").lstrip("”"))
        return (
            len(gap) <= _LONGEST_GAP
            and not _BREAK.search(gap)
            and not gap.endswith("第")
            and not any(map(str.isdigit, gap.replace("级", "")[1:] if "级" in gap else gap))
        )

    def _list_before(self, note: _Note, count: int, floor: int, tests_only: bool = False) -> range:
        """The last of `count` spans, with those that are listed before it."""
        first = count
        while first and note.starts[first - 1] >= floor:
            first -= 1
            if not first:
                break
            gap = note.text[note.ends[first - 1] : note.starts[first]]
            if len(gap) > _LONGEST_GAP or self._barrier.search(gap):
                break
            if tests_only and gap and not note.is_test[first - 1]:
                break
            if "," in gap and (gap != "," or not _is_bare_clause(note, first - 1)):
                break
        return range(first, count)

    def _reach(self, note: _Note, start: int, limit: int) -> int:
        """Where a time that leads from `start` stops. Nothing stops it in its own clause."""
        text = note.text
        clause_end = _CLAUSE.match(text, start, limit).end()
        heading = bisect_left(note.headings, min(clause_end, start + 8))
        if heading < len(note.headings):
            limit = min(limit, note.headings[heading])
        visit = self._visit.search(text, start, min(limit, clause_end + 3))
        if end := self._end.search(text, visit.end() if visit else clause_end, limit):
            limit = end.start()
        # A semicolon ends it too, unless it parts the items of a report.
        semicolon = text.find(";", start, limit)
        return semicolon if semicolon >= 0 and not _REPORT.search(text, start, semicolon) else limit


_NOT_FOR_DATES = ("时间", "住院", "男", "女", "性", "岁", "周期", "疗程", "/", "空腹", "术前", "观察", "休息")
_AGO = re.compile("(?:左右)?[之以]?[前来](?![我本]?院|诊|就诊|门诊|急诊)")
_HISTORY_OF = re.compile("的?[^,;。\n]{2,12}史")
_BREAK = re.compile("[,;。\n]")


def _is_bare_clause(note: _Note, span: int) -> bool:
    """Whether the span is a clause by itself, as in 咳嗽，咳痰3天."""
    start = note.starts[span]
    return start == 0 or note.text[start - 1] in ',:“"因\n。'

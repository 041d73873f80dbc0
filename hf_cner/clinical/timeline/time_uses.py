"""What a date or a length does where it stands: it leads the findings after it, or belongs to those before it."""

import re
from bisect import bisect_left
from typing import Literal, NamedTuple

from hf_cner.clinical.timeline.dates import Mention
from hf_cner.clinical.word_lists import WordLists, any_of, is_han, is_latin

_LONGEST_GAP = 6  # unknown characters between a finding and its duration, or between the findings of a list
_LONGEST_HISTORY_GAP = 14  # 高血压、糖尿病等慢性疾病病史10年
_PUNCTUATION = ',;。\n.:!?、”"\\() '
_COMING = ("来诊", "来院", "来我", "来本", "来就诊", "来门诊", "来急诊")  # 发热3天来诊
_ENDS_COMPLAINT = re.compile(r'。?["\\]|入院|就诊|[^“”。;\n]{0,30}。?”')  # “腹痛3年，加重2天”
_DENIALS = ("无", "否认", "不伴", "未见")
_CLAUSE_BREAK = re.compile("[,;。\n]")
_WEEKS = re.compile("[周w]")
_NUMBER = re.compile("[0-9](?![0-9级期度])")
_NEXT_DATE = re.compile(r" ?[-~—、,./至到及和]{1,2} ?")
_BRACKET = re.compile(r"(?:检查|结果)? ?\([^,;。\n()]{0,8}[,:]?")  # 胸部CT（外院，2019-03-05）
_HISTORY_OF = re.compile("的?[^,;。\n]{2,12}?史")  # 有10年高血压病史


class Layout(NamedTuple):
    """One note with its spans, in positions of its own."""

    text: str
    starts: list[int]
    ends: list[int]  # for each span, the furthest end so far, since spans may nest
    is_test: list[bool]  # whether a test or an examination reaches that end
    examinations: list[int]  # where they start
    headings: list[int]

    def count_before(self, place: int) -> int:
        return bisect_left(self.starts, place)

    def gap_before(self, place: int) -> str | None:
        """The text since the last span, if that is near."""
        count = bisect_left(self.starts, place)
        is_near = count and place - self.ends[count - 1] <= _LONGEST_HISTORY_GAP
        return self.text[self.ends[count - 1] : place] if is_near else None


class Use(NamedTuple):
    """Any mention ends the reach of the time before it, except for an aside: 2019年因“腹痛3天”入院，查CT…"""

    mention: Mention
    role: Literal["leads", "trails", "aside"]
    owners: range = range(0)  # the spans that it belongs to, other than those that it leads


class UseReader:
    def __init__(self, words: WordLists) -> None:
        self._dates, self._lengths = words.tables["dates"], words.tables["lengths"]
        self._ago_prefix = re.compile(any_of(self._lengths["ago_prefixes"]) + r"[约近 ]?\Z")
        self._ago_suffix = re.compile(" ?" + any_of(self._lengths["ago_suffixes"]))
        self._barrier = re.compile("[;。\n:]|" + any_of(self._lengths["barriers"]))

    def read(self, note: Layout, mentions: list[Mention]) -> list[Use]:
        """Those that are no finding's time are left out. A range or a list of dates counts by its first."""
        uses: list[Use] = []
        floor, date_end = 0, None
        for mention in mentions:
            if mention.kind == "length":
                use, date_end = self._use_length(note, mention, floor), None
            else:
                is_listed = date_end is not None and _NEXT_DATE.fullmatch(note.text, date_end, mention.start)
                use, date_end = None if is_listed else self._use_date(note, mention, floor), mention.end
            if use:
                uses.append(use)
                floor = use.mention.end
        return uses

    def _use_date(self, note: Layout, mention: Mention, floor: int) -> Use | None:
        text, start, end = note.text, mention.start, mention.end
        before = _words_before(text, start)
        if before.endswith(self._dates["never_after"]) or text.startswith(self._dates["never_before"], end):
            return None
        gap, follower = note.gap_before(start), text[end : end + 1]
        follows_test = gap is not None and note.is_test[note.count_before(start) - 1]
        if mention.kind == "number":
            is_result = follows_test and gap in ("", " ", ":", ": ", "为", "约")
            is_in_prose = is_han(follower) or follower == ")" or (follower == "," and before[-1:] in "。\n")
            if is_result or not (is_in_prose or before.endswith("于")):
                return None
        if gap is None or mention.kind == "day":
            return Use(mention, "leads")
        is_bracketed = _BRACKET.fullmatch(gap)
        if follows_test and (is_bracketed or gap in ("", " ", ":")):
            return Use(mention, "leads", self._list_before(note, start, floor, tests_only=True))
        if is_bracketed and not text.startswith((":", "示", "提示"), text.find(")", end, end + 16) + 1):
            return Use(mention, "trails", self._list_before(note, start, floor))
        if gap in ("", "于", "确诊于", "诊断于", "始于") and follower in "。;":
            return Use(mention, "trails", self._list_before(note, start, floor))
        return Use(mention, "leads")

    def _use_length(self, note: Layout, mention: Mention, floor: int) -> Use | None:
        text, start, end = note.text, mention.start, mention.end
        count, before = note.count_before(start + 1), _words_before(text, start)
        is_in_name = count and note.ends[count - 1] > end  # 24小时尿蛋白
        if is_in_name or _is_in_latin_word(note, mention):
            return None
        if before.endswith(self._lengths["never_after"]) or text.startswith(self._lengths["never_before"], end):
            return None
        if use := self._use_ago(note, mention, floor):
            return use

        history = _HISTORY_OF.match(text, end)
        if history and note.count_before(end + 2) > count and note.gap_before(start) not in ("", "病史", "史"):
            return Use(mention, "trails", range(count, note.count_before(history.end())))
        is_long = not _is_within_a_day(text, mention)
        is_later = is_long and (text.startswith("后", end) or before.endswith(("后", "第")))
        if floor and start - floor <= 4 and before.endswith("第"):  # 今日术后第3天
            return None
        if self._is_duration(note, mention):
            is_aside = _ENDS_COMPLAINT.match(text, end) or before.endswith(("疗", "持续"))
            owners = self._list_before(note, start, floor)
            return Use(mention, "aside" if is_aside and not is_later else "trails", owners)
        opens_clause = before.removesuffix("患者").removesuffix("于")[-1:] in ",;。\n"
        may_be_date = text[end - 1] in "年月" and text[end - 2].isdigit()  # 98年行…, 12月复查…
        if opens_clause and not may_be_date and text.startswith(self._lengths["onsets"], end):
            return Use(mention, "leads")
        return Use(mention, "trails") if is_later or (opens_clause and may_be_date) else None

    def _use_ago(self, note: Layout, mention: Mention, floor: int) -> Use | None:
        """For 3天前, 3天来, 近3天 and 入院前3天."""
        text, start, end = note.text, mention.start, mention.end
        prefix = self._ago_prefix.search(text, max(0, start - 8), start)
        suffix = self._ago_suffix.match(text, end)
        may_be_coming = text.startswith(("前来", "前往"), end)  # 发热3天前来就诊, but 3天前来我院
        if text.startswith(_COMING, end) or (may_be_coming and self._is_duration(note, mention)):
            suffix = None
        if not (prefix or suffix):
            return None
        if prefix and prefix[0] == "近" and text[end : end + 1] in _PUNCTUATION and self._is_duration(note, mention):
            return None  # 头晕近3年
        mention = mention._replace(start=prefix.start() if prefix else start, end=suffix.end() if suffix else end)
        if note.gap_before(mention.start) not in ("", "于"):
            return Use(mention, "leads")
        if text[mention.end : mention.end + 1] in "。;":  # 阑尾切除术10年前。
            return Use(mention, "trails", self._list_before(note, mention.start, floor))
        subjects = self._list_before(note, mention.start, floor)  # 腹痛3天前加重
        is_subject = subjects and text.startswith(("加重", "减轻", "下降", "确诊", "复发", "再发", "开始"), mention.end)
        return Use(mention, "leads", subjects if is_subject else range(0))

    def _is_duration(self, note: Layout, mention: Mention) -> bool:
        """Whether it says how long the finding before it has lasted."""
        text, start, end = note.text, mention.start, mention.end
        count, gap = note.count_before(start), note.gap_before(start)
        if gap is None:
            return False
        is_complaint_next = count < len(note.starts) and note.starts[count] == end and not note.is_test[count]
        is_closed = text[end : end + 1] in _PUNCTUATION or text.startswith(self._lengths["after_duration"], end)
        if not (is_closed or is_complaint_next):
            return False
        is_short = _is_within_a_day(text, mention)
        if note.is_test[count - 1] and (is_short or gap.strip(" :(") == ""):  # a result: 凝血时间8分钟
            return False
        if is_short and "持续" in gap:  # the length of each attack
            return False
        if "停经" in text[max(0, start - 4) : start] and _WEEKS.search(text, start, end):  # a gestational age
            return False
        if gap.rstrip('约近有已达 ”"').endswith("史"):
            return not _CLAUSE_BREAK.search(gap.replace(",病史", ""))
        return len(gap) <= _LONGEST_GAP and not (_CLAUSE_BREAK.search(gap) or _NUMBER.search(gap) or gap.endswith("第"))

    def _list_before(self, note: Layout, place: int, floor: int, tests_only: bool = False) -> range:
        """The last span before `place`, with those listed before it, as far back as `floor`."""
        text, count, lowest = note.text, note.count_before(place), note.count_before(floor)
        first = max(lowest, count - 1)
        while first > lowest:
            gap = text[note.ends[first - 1] : note.starts[first]]
            if len(gap) > _LONGEST_GAP or self._barrier.search(gap):
                break
            if tests_only and note.ends[first - 1] <= note.starts[first] and not note.is_test[first - 1]:
                break
            if "," in gap and not (gap == "," and _fills_clause(note, first - 1)):
                break
            first -= 1
        if first < count and text.endswith(_DENIALS, 0, note.starts[first]):  # 无畏寒 发热 咳嗽2天
            first = max(first, note.count_before(text.rfind(" ", note.starts[first], note.starts[count - 1])))
        return range(first, count)


def _words_before(text: str, place: int) -> str:
    return text[max(0, place - 12) : place].rstrip(" :(约为")


def _is_in_latin_word(note: Layout, mention: Mention) -> bool:
    """The 2w of T2W and the 3d of 3DCT, but not the 10y of COPD10y."""
    text, start, end = note.text, mention.start, mention.end
    if not is_latin(text[end - 1]):
        return False
    return is_latin(text[end : end + 1]) or (is_latin(text[start - 1 : start]) and note.gap_before(start) != "")


def _is_within_a_day(text: str, mention: Mention) -> bool:
    """By its unit, since 2-3分钟 has no `days`."""
    return text[mention.start : mention.end].rstrip("余多+").endswith(("时", "钟", "钟头", "h", "hr", "hrs", "min"))


def _fills_clause(note: Layout, span: int) -> bool:
    """Whether the span, with at most a body part before it, opens its clause: 腹痛，腹泻3天."""
    start = note.starts[span]
    if span and note.ends[span - 1] >= start:
        start = note.starts[span - 1]
    return note.text[max(0, start - 1) : start] in ',:“"因\n。'

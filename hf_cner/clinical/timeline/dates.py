"""Finding and reading the dates and lengths of time in a folded note. `time_uses.py` decides whose they are."""

import datetime
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from hf_cner.clinical.numerals import read_number, tidy
from hf_cner.clinical.word_lists import WordLists, any_of

Kind = Literal[
    "date",  # 2019年3月
    "number",  # 2019.3 or 20190305, which is a date only in the right company
    "day",  # 昨日
    "length",  # 3天
]
_DAYS_IN = {"年": 365, "月": 30, "周": 7, "天": 1, "小时": 1 / 24, "分钟": 1 / 1440}
_DAYS_AGO = {"today": 0, "yesterday": 1, "day_before": 2, "other": None}

_NUMERALS = "0-9一二两三四五六七八九十半数几多"
_PART = "[0-9一二三四五六七八九十]{1,3}+"  # a month or a day
_YEAR = "(?P<year>(?:19|20)[0-9][0-9]|(?:一九|二[〇零0o○])[〇零0o○一二三四五六七八九]{2})"
_WORDED_DATE = re.compile(  # 2019年3月5日
    f"{_YEAR} ?年(?: ?(?P<month>{_PART}) ?(?:月份?|[-.年](?=[0-9]))"
    f"(?: ?(?P<day>{_PART})(?: ?[日号]|(?![余个次天周年岁.])))?)?"
)
_MARKED_DATE = re.compile(  # 2019-3-5
    "(?P<year>(?:19|20)[0-9][0-9])(?P<mark>[-./—])-?(?P<month>[0-9][0-9]?+)"
    "(?: ?(?:(?P=mark)|[-月])-?(?P<day>[0-9]{1,4}+)[日号]?|月份?|(?![0-9]))"
)
_PACKED_DATE = re.compile("(?P<year>(?:19|20)[0-9][0-9])(?P<month>[01][0-9])(?P<day>[0-3][0-9])(?![0-9])日?")
# No year, or only its last digits: these take over from an earlier time, but give no ISO date.
_PARTIAL_DATE = re.compile(
    f"(?:[0-9][0-9]年)?{_PART}月(?:{_PART}[日号]|份|初|底|[上中下]旬)|[0-9][0-9]年{_PART}月(?!余|前)|0[0-9]年"
    "|[01]?[0-9][-./][0-3]?[0-9]号|(?<=[于,。])(?:[0-9][0-9][-./])?[01]?[0-9][-./][0-3]?[0-9]日?(?=[行在予至入查]|复查)"
)
_CLOCK = re.compile(r":[0-5][0-9]")


class Mention(NamedTuple):
    start: int
    end: int
    kind: Kind
    date: str | None = None
    days: float | None = None


class DateReader:
    def __init__(self, words: WordLists) -> None:
        self._days_in = {word: _DAYS_IN[unit] for word, unit in words.spellings("time_units").items()}
        self._days_ago = {word: _DAYS_AGO[key] for key, days in words.tables["days"].items() for word in days}
        unit, day = any_of(self._days_in), any_of(self._days_ago)
        self._day = re.compile(f"{day}(?:(?<=年){_PART}月份?(?:{_PART}[日号])?)?")
        count = rf"(?:[0-9]{{1,3}}+(?:\.5)?(?:[-~至到][0-9]{{1,3}}+)?|[{_NUMERALS[3:]}]{{1,4}}+)"
        self._part = re.compile(rf"({count})[-+余多来]? ?(个半|个多|个)?({unit})(半(?!月|小时|个))?")
        self._length = re.compile(rf"(?:{self._part.pattern}[零又]?){{1,2}}(?<![零又])[余多+]?")
        # Most numbers are no time. `re` skips quickly to a plain set of characters, so each shape looks back at it.
        first_characters = re.escape("".join({word[0] for word in self._days_ago}))
        shapes = (
            "(?<=[12])[09][0-9][0-9][-./—0-9]",
            f"(?<=[{_NUMERALS}])[-+~./ 至到余来个〇零o○{_NUMERALS}]{{0,8}}+(?:{unit}|号)",
            "(?<=[于,。][0-9])[0-9]?[-./][0-9]",
            f"(?<=(?={day}).)",
        )
        self._candidate = re.compile(f"[{_NUMERALS}{first_characters}](?<![0-9][0-9])(?:{'|'.join(shapes)})")
        self._read_length = lru_cache(maxsize=1024)(self._days_of)

    def find(self, text: str) -> Iterator[Mention]:
        """In text order.

        >>> reader = DateReader(WordLists("timing", None))
        >>> [(one.date, one.days) for one in reader.find("2024-11-0811:48,10余年")]
        [('2024-11-08', None), (None, 3650)]
        """
        place = 0
        while candidate := self._candidate.search(text, place):
            mention = self._read(text, candidate.start())
            if mention:
                yield mention
            place = mention.end if mention else candidate.start() + 1

    def _read(self, text: str, start: int) -> Mention | None:
        for shape in (_MARKED_DATE, _WORDED_DATE, _PACKED_DATE):
            if found := shape.match(text, start):
                return _read_date(found)
        if found := _PARTIAL_DATE.match(text, start):
            return Mention(start, found.end(), "date")
        if found := self._length.match(text, start):
            return Mention(start, found.end(), "length", None, self._read_length(found[0]))
        if found := self._day.match(text, start):
            return Mention(start, found.end(), "day", None, self._days_ago.get(found[0]))
        return None

    def _days_of(self, length: str) -> float | None:
        """None for 数月 and for 2-3天."""
        days = 0.0
        for count, measure, unit, half in self._part.findall(length):
            number = read_number(count.removesuffix("多"))
            if number is None:
                return None
            days += (number + (0.5 if half or measure == "个半" else 0)) * self._days_in[unit]
        return tidy(round(days, 4))


def _read_date(found: re.Match[str]) -> Mention | None:
    start, end = found.span()
    month, day = found["month"], found["day"]
    if day and len(day) > 2 and day.isdigit():  # it runs into a clock time, or into a name such as 24小时尿蛋白
        day = _day_before_digits(month, day, bool(_CLOCK.match(found.string, end)))
        end = found.start("day") + len(day) if day else found.end("month")
    date = _iso_date(found["year"], month, day)
    is_bare = found[0][-1].isdigit() and (found.re is _PACKED_DATE or not found["day"])
    if date is None and is_bare:
        return None
    return Mention(start, end, "number" if is_bare else "date", date)


def _day_before_digits(month: str, digits: str, is_clock: bool) -> str | None:
    """None if it cannot be told: 2024-1-112:30 may be the 1st or the 11th."""
    if len(digits) == 4 or month[0] == "0" or digits[0] == "0":
        return digits[:2]
    if int(digits[:2]) > 31:
        return digits[0]
    return digits[:2] if is_clock and int(digits[1:]) > 23 else None


@lru_cache(maxsize=4096)
def _iso_date(year: str, month: str | None, day: str | None) -> str | None:
    """None if the calendar has no such day."""
    year = re.sub("[0o○]", "〇", year) if year[0] == "二" else year
    numbers = [read_number(part) for part in (year, month, day) if part]
    whole = [number for number in numbers if isinstance(number, int)]
    if whole != numbers:
        return None
    try:
        date = datetime.date(*[*whole, 1, 1][:3])
    except ValueError:
        return None
    return "-".join(date.isoformat().split("-")[: len(whole)])

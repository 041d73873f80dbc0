"""The numbers of a result, their unit, and the flag and reference range that a report prints after them."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple, cast

from hf_cner.clinical.numerals import ARABIC, NUMBER, read_number, tidy
from hf_cner.clinical.word_lists import WordLists, any_of, is_latin

Flag = Literal["high", "low", "positive", "negative"] | None

GAP = " {1,30}+"  # between a table's columns; a tab is folded to a blank
RANGE = r"-?[\d.]{1,9} ?[-~—]{1,2} ?\+?[\d.]{1,9}+(?![-/])"
REFERENCE = rf"(?:{RANGE}|[<>≤≥]=?[\d.]{{1,9}}+)"
BRACKETED_REFERENCE = rf"\([参考正常值范围区间: ]{{0,6}}(?:{REFERENCE}|[\d.]{{1,9}})[^()\n]{{0,10}}\)"

# The words before a number that make it a bound, and those after it.
BOUNDS = dict.fromkeys(("<", "&lt;", "小于", "低于", "不足", "不到"), "<") | dict.fromkeys(("<=", "≤", "≦"), "≤")
BOUNDS |= dict.fromkeys((">", "&gt;", "大于", "高于", "超过"), ">") | dict.fromkeys((">=", "≥", "≧"), "≥")
_BOUNDS_AFTER = {"以下": "≤", "以内": "≤", "以上": "≥"}
_BOUND = re.compile(rf"{any_of(BOUNDS)}(?= ?[-−]?{NUMBER})|{any_of(_BOUNDS_AFTER)}$")

_THOUSANDS = r"\d{1,3}(?:,\d{3}){1,3}(?= ?[a-z])"
_POWER = r"(?:[×x*]|&times;|(?<=[ ↑↓(]))[ ]?10[\^~e*∧° ]?(?P<power>12|[2-9]|¹²|[³⁶⁹])(?!\d)"  # 10^9 often comes as 109
_NO_UNIT = (
    r"(?!个(?:多?月|小时|星期|疗程|周期)|分钟|(?<=[ ])[升分度米][^\W\da-z]|(?<=[ ])l(?!/))"  # only starts like one
)
_SUPERSCRIPTS = str.maketrans("¹²³⁶⁹", "12369")
_NEXT_NUMBER = re.compile(rf" ?(?P<mark>[-~—–]{{1,2}}|[至到/∕\\×x*:]) ?(?P<number>{ARABIC})")
_PLAIN = re.compile(
    r"[: ]?(?P<first>\d{1,3}+(?:\.\d{1,4}+)?+)(?:/(?P<second>\d\d\d?+))?"
    r"(?P<unit> ?[×*a-zμ℃%次][^ ,。;、]{0,9}+)[,。;、]"
)
_MORE_LETTERS = re.compile("0?[a-z]")  # OCR reads an O as a zero
_UNIT_OPENING = re.compile(r" {0,30}+\(?")
_UNMISTAKABLE = ("%", "kg", "cm", "mmHg", "fL", "pg", "s", "COI")
_ENDS_A_CELL = r"(?:[ \n,;。、)]|$)"
# In a column of their own, but not the L of N 85% L 10%, nor the 高 of 高血压.
_LETTER_FLAG = rf"(?<=[ ])(?:hh?|ll?|高|低)(?={_ENDS_A_CELL})(?! {{1,30}}+(?!{REFERENCE}|10[\^*e])[\d:])"
_SHORT_FLAGS: dict[str, Flag] = {"+": "positive", "-": "negative"}
_SHORT_FLAGS |= {"h": "high", "高": "high", "↑": "high", "l": "low", "低": "low", "↓": "low"}


class Measurement(NamedTuple):
    start: int
    end: int
    numbers: list[float]
    unit: str | None
    flag: Flag


class _Unit(NamedTuple):
    """What follows a number."""

    end: int
    name: str | None
    flag: Flag  # from a mark between the two
    scale: float  # a power of ten that belongs to the number


def bound_of(result: str) -> str | None:
    """The sign of a folded result whose number is only a bound.

    >>> [bound_of(result) for result in ("<500iu/ml", "39℃以上", "88", "低于正常")]
    ['<', '≥', None, None]
    """
    word = _BOUND.search(result)
    return word and (BOUNDS.get(word[0]) or _BOUNDS_AFTER[word[0]])


class QuantityReader:
    """Everywhere, `next_name` is where the next test's name starts, which may look like a unit or a flag."""

    def __init__(self, words: WordLists) -> None:
        self._units, self._per = words.spellings("units"), words.spellings("per")
        self.flags = {
            word: cast(Flag, None if flag == "unclear" else flag)
            for flag, spellings in words.tables["flags"].items()
            for word in spellings
        }
        bound, per = any_of(BOUNDS), any_of(self._per)
        self._number = re.compile(rf"(?:{bound} ?)?(?P<minus>[-−])?(?P<number>{_THOUSANDS}|{NUMBER})")
        self._divisor = re.compile(per)
        self._unit = re.compile(
            rf"""(?:e(?P<exponent>[-+]?\d\d?)|(?P<myriad>万))?
            (?:[余多]|\+(?=[a-z])|\*(?=[ ][a-zμ]))?[ ]{{0,3}}
            (?:(?P<flag>[阴阳]性|[↑↓])[ ]?)?
            (?:{_POWER}[ ]?)?
            (?P<unit>{_NO_UNIT}{any_of(self._units)})?
            (?P<per>/\({per}[·•.*×]{per}\)|(?:[ ]?/[ ]?{per}(?!(?<=\d)[\d.])){{0,2}})""",
            re.VERBOSE,
        )
        columns = (
            rf"(\()?(?P<flag>{any_of(self.flags)})(?(1)\))",
            rf"(?P<letter>{_LETTER_FLAG})",
            r"\((?P<sign>[-+])\)",
            rf"{BRACKETED_REFERENCE}|(?<= ){REFERENCE}(?=[ \n↑↓a-zμ%]|$)",
        )
        self._column = re.compile(rf"(?:{GAP})?(?:{'|'.join(columns)})")
        self._only_a_unit = lru_cache(maxsize=1024)(self._name_if_only_a_unit)

    def read_plain(self, text: str) -> Measurement | None:
        """What `read` gives for 4.1mmol/L or 120/80mmHg if a clause ends with it."""
        plain = _PLAIN.match(text)
        if plain is None or (unit := self._only_a_unit(plain["unit"])) is None:
            return None
        numbers = [tidy(float(plain["first"]))]
        if plain["second"]:
            numbers.append(int(plain["second"]))
        return Measurement(plain.start("first"), plain.end("unit"), numbers, unit, None)

    def read(self, text: str, start: int, next_name: int, most: int = 4) -> Measurement | None:
        """Up to `most` numbers at `start`, and the unit that they share."""
        first = self._number.match(text, start)
        number = read_number(first["number"].replace(",", "")) if first else None
        if first is None or number is None:
            return None
        numbers = [-number if first["minus"] else number]
        unit = self._unit_after(text, first.end(), next_name)
        while len(numbers) < most and (more := _NEXT_NUMBER.match(text, unit.end)):
            later = self._unit_after(text, more.end(), next_name)
            is_titre = numbers == [1] and unit.name is None
            if more["mark"] == ":" and not is_titre:
                break
            goes_on = later.name is None and _NEXT_NUMBER.match(text, later.end)  # the 90 of 140mmHg/90-100mmHg
            if unit.name not in (None, later.name) and not (goes_on and more["mark"] == "/"):
                break
            numbers.append(tidy(float(more["number"])))
            unit = later
        has_unread_power = numbers[1:] == [10]
        if unit.name is None and (has_unread_power or not first["number"].isascii()):
            return None
        if unit.scale != 1:
            numbers = [tidy(number * unit.scale) for number in numbers]
        end = unit.end + 2 if text[unit.end : unit.end + 2] in _BOUNDS_AFTER else unit.end
        return Measurement(start, end, numbers, unit.name, unit.flag)

    def with_columns(self, text: str, found: Measurement, next_name: int) -> Measurement:
        """With the unit and the flag that follow, in any order and perhaps behind a reference range."""
        start, end, numbers, unit, flag = found
        place = end
        limit = next_name if next_name >= end else len(text)  # a name before the result is this test's other name
        for _ in range(3):
            if (column := self._column.match(text, place)) and column.end() <= limit:
                place = column.end()
                if column["flag"]:
                    end, flag = place, flag or self.flags[column["flag"]]
                elif column["letter"] or (column["sign"] and unit):  # the 52 of HPV52(+) is no result
                    end, flag = place, flag or _SHORT_FLAGS[(column["letter"] or column["sign"])[0]]
                elif column[0].endswith(("高)", "低)", "↑)", "↓)")):  # (2.1-2.5,偏低)
                    end, flag = place, flag or _SHORT_FLAGS[column[0][-2]]
            elif unit is None and (alone := self.lone_unit(text, place)) and alone[1] <= limit:
                unit, end = alone
                place = end
            else:
                break
        return Measurement(start, end, numbers, unit, flag)

    def lone_unit(self, text: str, place: int) -> tuple[str, int] | None:
        """A unit that has a column or brackets to itself, and its end. The Mg of 镁(Mg) is none."""
        opening = _UNIT_OPENING.match(text, place)
        assert opening  # every part of it is optional
        unit = self._unit_after(text, opening.end(), -1)
        if unit.name is None or not ("/" in unit.name or unit.name in _UNMISTAKABLE):
            return None
        if unit.scale != 1 or unit.flag or text[unit.end : unit.end + 1].isalnum():
            return None
        if opening[0].endswith("("):
            return (unit.name, unit.end + 1) if text.startswith(")", unit.end) else None
        return unit.name, unit.end

    def _name_if_only_a_unit(self, written: str) -> str | None:
        unit = self._unit_after(written, 0, -1)
        return unit.name if unit.end == len(written) and unit.scale == 1 and not unit.flag else None

    def _unit_after(self, text: str, place: int, next_name: int) -> _Unit:
        found = self._unit.match(text, place)
        assert found  # every part of it is optional
        exponent, myriad, mark, power, written, per = found.groups("")
        unit = self._units.get(written, "")
        scale = 10.0 ** int(exponent) if exponent else 10_000 if myriad else 1
        if power and written in ("", "l", "个"):
            unit = f"10^{power.translate(_SUPERSCRIPTS)}{'/L' if written == 'l' else ''}"
        elif power:
            scale = 10 ** int(power.translate(_SUPERSCRIPTS))
        if per:
            unit = "/".join([unit.removeprefix("个"), *map(self._per.__getitem__, self._divisor.findall(per))])

        end = len(text[: found.end()].rstrip(" "))
        following = text[end : end + 1]
        starts_a_word = len(unit) < 3 and is_latin(written[:1]) and _MORE_LETTERS.match(text, end) and end != next_name
        has_unknown_divisor = following == "/" and end + 1 != next_name and not text[end + 1 : end + 2].isdigit()
        if unit and not starts_a_word and not has_unknown_divisor:
            return _Unit(end, unit, self.flags.get(mark), scale)
        end = max(place, found.end("exponent"), found.end("myriad"), found.end("flag"))
        return _Unit(end, None, self.flags.get(mark), scale)

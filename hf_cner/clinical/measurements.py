"""The result that follows the name of a test or a vital sign."""

import re
from typing import Literal, NamedTuple, cast

from hf_cner.clinical.numerals import ARABIC, NUMBER, read_number, tidy
from hf_cner.clinical.word_lists import WordLists, any_of, is_han, is_latin, skip

Flag = Literal["high", "low", "positive", "negative"] | None

# What may stand between a name and its result, besides the links.
_ASIDE = r"\((?![^()]{0,6}[-+性]\))[^()\n]{1,30}\)"  # a method, a date or a reference range, but not (+)
_DATE = r"(?:19|20)\d\d[-./年][01]?\d(?:[-./月][0-3]?\d日?|月)(?![\d.])"
_WHEN = r"\d\d?月\d\d?[日号]|(?<=餐后)[123](?:小时|h)|(?!1:)\d\d?:\d\d(?!\d)"  # 1:80 is a titre
_CHARGE = r"(?<=[a-z3])(?:2?\+{1,2}|-(?=[ :]))(?=[ :]{0,2}\d)"  # Na+ 138

_GRADE = r"(?:[1-4]\+|\+[1-4](?![\d.%])|\+{1,4}+)(?:[-~](?:[1-4]\+|\+{1,4}+))?|[-—–−]"
_THOUSANDS = r"\d{1,3}(?:,\d{3}){1,3}(?= ?[a-z])"
_POWER = r"(?:[×x*]|&times;|(?<=[ ↑↓]))[ ]?10[\^~e*∧° ]?(?P<power>12|[2-9]|¹²|[³⁶⁹])(?!\d)"  # 10^9 often comes as 109
_NO_UNIT = r"(?!个(?:多?月|小时|星期|疗程|周期)|分钟|(?<=[ ])[升分度米][^\W\da-z])"  # only starts like one
_REFERENCE = r"[<>≤≥]?[\d.]{1,9}(?:[-~—]{1,2}[\d.]{1,9})?"
_BRACKETED_REFERENCE = rf"\([参考正常值范围: ]{{0,6}}{_REFERENCE}[^()\n]{{0,10}}\)"
_SUPERSCRIPTS = str.maketrans("¹²³⁶⁹", "12369")
_NEXT_NUMBER = re.compile(rf" ?(?P<mark>[-~—–]{{1,2}}|[至到/∕\\×x*:]) ?(?P<number>{ARABIC})")
_MORE_LETTERS = re.compile("0?[a-z]")  # OCR reads an O as a zero
_TENTHS = re.compile(r"[1-9一二三四五六七八九](?![\d.、天日次小周年个])")  # 38度5

# What digits without a unit may be instead of a result.
_LIST_NUMBER = re.compile(r"[1-9](?:[.、:)]| \D)|1[,;]|1\d[.)]")
_DATE_OR_ID = re.compile(r"\d{7}|(?:19|20)\d\d(?:[-./]|\d\d$)|\d+([-./])\d+\1\d|0\d")
_COUNTED = re.compile(r" ?[年月周天日号时点小分级期型岁项例h+]")
_BROKEN_OFF = re.compile(r"[./\\?*×^_-][\d.?]|[,:] ?\d{1,3}(?![\d.、-])| \d|[/?]|&times|\([-+]+\)")
# And what shows that they are one: a column of reference ranges, or a unit that is not in the lists.
_LIKE_A_RESULT = re.compile(rf" {{1,8}}(?=[<>≤≥]|[\d.]{{1,9}}[-~—]){_REFERENCE}(?![-\d])| ?[a-zμ]{{1,6}}/")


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


class MeasurementReader:
    REACH = 120  # characters after the name

    def __init__(self, words: WordLists) -> None:
        self._lists = lists = words.tables["value"]
        self._units, self._per = words.spellings("units"), words.spellings("per")
        self._flags = {
            word: cast(Flag, None if flag == "unclear" else flag)
            for flag, spellings in words.tables["flags"].items()
            for word in spellings
        }
        flag = any_of(self._flags)
        link = rf"(?!{flag}(?![率细指])){any_of(lists['links'])}"  # not the 弱 of 弱阳性, but 阳性率
        self._lead = re.compile(
            rf"\)?(?:{_BRACKETED_REFERENCE},|{_ASIDE}|{_DATE}|{_WHEN}|{_CHARGE}|:\n| |{link}){{0,16}}+"
        )
        self._verdict = re.compile(rf"{flag}(?!对照|体征)|(?P<grade>{_GRADE})")
        self._number = re.compile(rf"(?:{any_of(lists['bounds'])} ?)?(?P<minus>[-−])?(?P<number>{_THOUSANDS}|{NUMBER})")
        self._unit = re.compile(
            rf"""(?:e(?P<exponent>[-+]?\d\d?))?
            (?:[余多]|\+(?=[a-z]))?[ ]{{0,3}}
            (?:(?P<flag>[阴阳]性|[↑↓])[ ]?)?
            (?:{_POWER}[ ]?)?
            (?P<unit>{_NO_UNIT}{any_of(self._units)})?
            (?P<per>(?:[ ]?/[ ]?{any_of(self._per)}(?!(?<=\d)[\d.])){{0,2}})""",
            re.VERBOSE,
        )
        self._later_flag = re.compile(rf"(?: {{0,3}}{_BRACKETED_REFERENCE})? {{0,3}}(\()?(?P<flag>{flag})(?(1)\))")

    def read(self, note: str, start: int, end: int, next_name: int) -> Measurement | None:
        """The result of the test named at `start:end`. The next test's name starts at `next_name`.

        Its places count from `end`.
        """
        if note.endswith(self._lists["never_after"], 0, start) or _is_cut_from_a_word(note, start):
            return None
        name, text, next_name = note[start:end].strip(), note[end : end + self.REACH], next_name - end
        place = self._skip_lead(name, text)
        found = self._quantity(name, text, place, next_name)
        if found is None and (opening := text.find("(", 0, place + 1)) >= 0:
            found = self._bracketed(name, text, opening)
        return found or self._words(name, text, place, next_name)

    def _skip_lead(self, name: str, text: str) -> int:
        return skip(self._lead, name[-1:].ljust(1) + text, 1) - 1  # a charge depends on the name's last letter

    def _words(self, name: str, text: str, place: int, next_name: int) -> Measurement | None:
        """阳性, 2+, or 升高 and what it rose to."""
        verdict = self._verdict.match(text, place)
        if verdict is None:
            return None
        end = verdict.end()
        following = text[end : end + 2]
        if grade := verdict["grade"]:
            if name.endswith(self._lists["panels"]) or not _is_grade(grade, text[place - 1 : place], following):
                return None
            return Measurement(place, end, [], None, "positive" if "+" in grade else "negative")
        flag = self._flags[verdict[0]]
        if flag in ("high", "low"):
            # 升高至8.1 gives the result. 升高5mmHg and 升高3年 do not.
            is_followed_up = following.lstrip(",").startswith(("至", "到", "达", "为", "最", "波"))
            if is_followed_up and (found := self._quantity(name, text, skip(self._lead, text, end), next_name)):
                return found._replace(start=place, flag=flag)
            if following[:1].isalnum():
                return None
        return Measurement(place, end, [], None, flag)

    def _bracketed(self, name: str, text: str, opening: int) -> Measurement | None:
        """(-), (灶+), (30%+), (+,约30%) or (6.5mmol/L), but no reference range."""
        closing = text.find(")", opening)
        if closing < 0:
            return None
        text = text[:closing]
        place = skip(self._lead, text, opening + 1)
        if text.startswith("+", place) and text.endswith("%"):  # (+30%), where the plus is no sign of the number
            verdict = Measurement(place, len(text) - len(text[place:].lstrip("+")), [], None, "positive")
        else:
            verdict = self._words(name, text, place, closing)
        if verdict is not None:
            place = skip(self._lead, text, verdict.end + text.startswith(",", verdict.end))
        found = self._quantity(name, text, place, closing)
        if text[opening + 1 :].strip() == "0":  # HER-2(0)
            return Measurement(text.index("0", opening), text.index("0", opening) + 1, [0], None, None)
        if found is None or found.unit is None:
            return verdict
        is_one_number = len(found.numbers) == 1 and text[found.start].isdigit()
        if not (is_one_number or found.unit == "%" or name.endswith(self._lists["pressures"])):
            return verdict
        if verdict is not None:
            return found._replace(start=verdict.start, flag=verdict.flag)
        if text[found.end :].lstrip(" ,123") in ("+", "++", "+++"):
            return found._replace(end=closing, flag="positive")
        return found if found.end == closing and (is_one_number or found.flag or found.unit != "%") else None

    def _quantity(self, name: str, text: str, start: int, next_name: int) -> Measurement | None:
        """Up to four numbers, their unit, and a flag."""
        first = self._number.match(text, start)
        if first is None or name.endswith(self._lists["panels"]):
            return None
        number = read_number(first["number"].replace(",", ""))
        is_hyphen = first["minus"] and start == 0 and not any(word in name for word in self._lists["signed"])
        if number is None or is_hyphen:
            return None

        numbers = [-number if first["minus"] else number]
        unit = self._unit_after(text, first.end(), next_name)
        while len(numbers) < 4 and (more := _NEXT_NUMBER.match(text, unit.end)):
            later = self._unit_after(text, more.end(), next_name)
            is_titre = numbers == [1] and unit.name is None
            if more["mark"] == ":" and not is_titre:
                break
            goes_on = later.name is None and _NEXT_NUMBER.match(text, later.end)  # the 90 of 140mmHg/90-100mmHg
            if unit.name not in (None, later.name) and not (goes_on and more["mark"] == "/"):
                break
            numbers.append(tidy(float(more["number"])))
            unit = later
        if unit.name is None and numbers[1:] == [10]:  # a power of ten that could not be read
            return None
        if unit.scale != 1:
            numbers = [tidy(number * unit.scale) for number in numbers]

        end, flag = unit.end, unit.flag
        if later_flag := self._later_flag.match(text, end):
            end, flag = later_flag.end(), self._flags[later_flag["flag"]]
        elif text.startswith(("以上", "以下"), end):
            end += 2
        if unit.name is None and not first["number"].isascii():
            return None
        if (
            unit.name is None
            and end == unit.end
            and not flag
            and not self._stands_alone(name, text, start, end, next_name)
        ):
            return None
        return self._as_vital_sign(name, text, Measurement(start, end, numbers, unit.name, flag))

    def _unit_after(self, text: str, place: int, next_name: int) -> _Unit:
        found = self._unit.match(text, place)
        assert found  # every part of it is optional
        exponent, mark, power, written, per = found.groups("")
        unit, scale = self._units.get(written, ""), 10.0 ** int(exponent) if exponent else 1
        if power and written in ("", "l", "个"):
            unit = f"10^{power.translate(_SUPERSCRIPTS)}{'/L' if written == 'l' else ''}"
        elif power:
            scale = 10 ** int(power.translate(_SUPERSCRIPTS))
        for divisor in per.split("/")[1:]:
            unit += "/" + self._per[divisor.strip()]

        end = found.end() - text.endswith(" ", 0, found.end())
        following = text[end : end + 1]
        starts_a_word = len(unit) < 3 and is_latin(written[:1]) and _MORE_LETTERS.match(text, end) and end != next_name
        has_unknown_divisor = following == "/" and not text[end + 1 : end + 2].isdigit()
        if unit and not starts_a_word and not has_unknown_divisor:
            return _Unit(end, unit, self._flags.get(mark), scale)
        return _Unit(max(place, found.end("exponent"), found.end("flag")), None, self._flags.get(mark), scale)

    def _stands_alone(self, name: str, text: str, start: int, end: int, next_name: int) -> bool:
        """Whether digits without a known unit are a result, and no list number, date, duration or piece of a name."""
        digits = text[start:end]
        if start == 0 and (len(digits) == 1 or name + digits in self._lists["numbered"]):
            return False
        if (digits.isdigit() and _LIST_NUMBER.match(text, start)) or _DATE_OR_ID.match(digits):
            return False
        if _LIKE_A_RESULT.match(text, end):
            return True
        if next_name in (end, end + 1) and text[end:next_name] in ("", " "):
            return len(digits) > 1
        following = text[end : end + 1]
        if is_han(following) or is_latin(following):
            return text.startswith(self._lists["after"], end)
        return not _COUNTED.match(text, end) and not _BROKEN_OFF.match(text, end)

    def _as_vital_sign(self, name: str, text: str, found: Measurement) -> Measurement | None:
        """Mend the usual slips in a temperature or a blood pressure, and refuse what cannot be one."""
        number, is_single = found.numbers[0], len(found.numbers) == 1
        if found.unit == "°" and 30 <= number <= 45 and name.endswith(("温", "温度", "t")):
            if is_single and isinstance(number, int) and (tenths := _TENTHS.match(text, found.end)):
                found = found._replace(end=tenths.end(), numbers=[number + (read_number(tenths[0]) or 0) / 10])
            return found._replace(unit="℃")
        if found.unit and found.unit.startswith("次") and not name.endswith(self._lists["rates"]):
            return None  # 血糖4次/日
        if name.endswith(self._lists["pressures"]):
            numbers = _split_pressure(number) if is_single and number > 300 else found.numbers
            if not numbers or max(numbers) > 300 or found.unit not in ("mmHg", "kPa", None):
                return None
            return found._replace(numbers=numbers) if len(numbers) > 1 or found.unit else None
        return found


def _is_cut_from_a_word(note: str, start: int) -> bool:
    """The ck of Maverick, but not the P of T36CP80, where a unit comes before."""
    if not (is_latin(note[start]) and is_latin(note[start - 1 : start])):
        return False
    return not re.search(r"[\d/] ?[a-z]+$", note[max(start - 7, 0) : start])


def _is_grade(signs: str, before: str, following: str) -> bool:
    """Signs may also join two words, as in 血常规+CRP, or mean "over", as in 3+年."""
    if len(signs) > 1:
        return not (signs[0].isdigit() and following.startswith(("年", "月", "周", "天")))
    if following[:1].isalnum():
        return before == ":" and signs == "+"
    is_spaced_out = before == " " and following[:1] == " " and following[1:].isalnum()
    return not is_spaced_out and following[:1] not in ("-", "—")


def _split_pressure(number: float) -> list[float]:
    """12080 is 120/80 without its slash."""
    digits = str(number)
    for cut in (2, 3):
        if digits.isdigit() and digits[cut : cut + 1] not in ("", "0"):
            systolic, diastolic = int(digits[:cut]), int(digits[cut:])
            if 60 <= systolic <= 300 and 30 <= diastolic < systolic:
                return [systolic, diastolic]
    return []

"""The result that follows the name of a test or a vital sign."""

import re

from hf_cner.clinical.numbers.eyes import read_eyes
from hf_cner.clinical.numbers.plausibility import fit_to_test
from hf_cner.clinical.numbers.quantities import BRACKETED_REFERENCE, GAP, RANGE, REFERENCE, Measurement, QuantityReader
from hf_cner.clinical.numbers.scales import read_score
from hf_cner.clinical.word_lists import WordLists, any_of, is_han, is_latin, skip

# What a result should be, before what it is.
_EXPECTED = re.compile(r"\([参考正常值: ]{0,5}阴性\),?(?=[弱强]?阳性|[1-4]?\+|1:\d)")
# What may stand between a name and its result, besides the links.
_LEADS = (
    rf"{BRACKETED_REFERENCE},",
    _EXPECTED.pattern,
    r"[(\[【](?![^()]{0,6}[-+性]\))[^()\[\]】\n]{1,30}[)\]】]",  # a method, a date or a reference range, but not (+)
    r"(?:19|20)\d\d[-./年][01]?\d(?:[-./月][0-3]?\d日?|月)(?![\d.])|\d\d?月\d\d?[日号]",  # a date
    r"(?!1:)\d\d?:\d\d(?!\d)",  # a clock time; 1:80 is a titre
    r"(?<=餐后)[123](?:小时|h)|(?<![a-z])\d{1,3}(?:小时|h|min|分钟)(?=[ :]{0,2}\d)",  # a point in a timed test
    r"(?<=[a-z3])(?:2?\+{1,2}|-(?=[ :]))(?=[ :]{0,2}\d)",  # Na+ 138
    r"(?:未|鼻导管|面罩)?吸氧[^,。;\n]{0,10}?[下时]",
    # What it was before: 由120升至356, 120→356.
    r"(?:[由从自][^\d,。;\n]{0,5})?\d[\d.a-zμ/%℃×*^次分]{0,16}+ ?"
    r"(?:(?:→|->) ?(?=\d)|(?:逐渐)?[上下回]?[升降增减][高低加少]?[至到为])",
    # Columns before the result: an abbreviation, in a row that has a range; or the range.
    rf"(?<=[ ])[a-zγβα][-a-z\d%#]{{0,9}}+(?={GAP}[<>]?[\d.]{{1,9}}+[^\n\u4e00-\u9fff,;:]{{0,40}}? {REFERENCE})",
    rf"(?<=[ ]){RANGE}(?={GAP}[\d.]{{1,9}}+(?![-~—^*e、)]|(?<=\.)| ?[\u4e00-\u9fff]))",
    r":\n",
    GAP,
)
_GRADE = r"(?:[1-4]\+|\+[1-4](?![\d.%])|\+{1,4}+)(?:[-~](?:[1-4]\+|\+{1,4}+))?|[-—–−]"
# As the stains of a pathology report are listed.
_PLAIN_SIGN = re.compile(r"\((?P<sign>\+{1,3}|[1-3]\+|[-—–−])\)(?=[,、;。][^1(滴 ,]|[a-z])")
_TITRE = re.compile(r"\)?[ ,]{0,3}(\()?(?:滴度[:为]?)?1:(?P<dilution>\d{1,5}+)(?(1)\)?)")
# A table's row that has a range, but no result.
_EMPTY_CELL = re.compile(rf" {{2,30}}+{RANGE}(?:{GAP}[^ \n\u4e00-\u9fff]{{0,8}}/\w{{1,3}}| ?%)? *(?:\n|$)")
_OPENS_A_UNIT = re.compile(r"[ (]{1,30}+(?:[a-zμ%×*]|10\^)")
_NEXT_IN_LIST = re.compile(r" ?[、,和及与] ?")
_POSITIVE_AT_END = re.compile(r"[ ,123]*\+{1,3}|[肿瘤癌]{0,2}细胞阳性")  # （60%肿瘤细胞阳性）

# What digits without a unit may be instead of a result.
_LIST_NUMBER = re.compile(r"[1-9](?:[.、:)]| \D)|1[,;]|1\d[.)]")
_DATE_OR_ID = re.compile(r"\d{7}|(?:19|20)\d\d(?:[-./]|\d\d$)|\d+([-./])\d+\1\d|0\d")
_COUNTED = re.compile(r" ?[年月周天日号时点小分级期型岁项例h+]")
_BROKEN_OFF = re.compile(r"[./\\?*×^_-][\d.?]|[,:] ?\d{1,3}(?![\d.、-])| \d|[/?]|&times|\([-+]+\)")
# And what shows that they are one: a column of reference ranges, or a unit that is not in the lists.
_LIKE_A_RESULT = re.compile(rf"{GAP}{REFERENCE}| ?[a-zμ]{{1,6}}/")


class MeasurementReader:
    """The places of a result count from the end of its name."""

    REACH = 120  # characters after the name

    def __init__(self, words: WordLists) -> None:
        self._lists = lists = words.tables["value"]
        self._quantities = QuantityReader(words)
        flag = any_of(self._quantities.flags)
        link = rf"(?!{flag}(?![率细指])){any_of(lists['links'])}"  # not the 弱 of 弱阳性, but 阳性率
        self._lead = re.compile(rf"[)\]】]?(?:{'|'.join(_LEADS)}|(?!\d){link}){{0,16}}+")
        self._verdict = re.compile(rf"{flag}(?!对照|体征)|(?P<grade>{_GRADE})")
        self._advice = re.compile(rf"(?<![医遵]){any_of(lists['advice'])}[^,。;:\n]*$")  # 遵医嘱 is none

    def read(self, note: str, start: int, end: int, next_name: int) -> Measurement | None:
        """The result of the test named at `start:end`. The next test's name starts at `next_name`."""
        name, text, next_name = note[start:end].strip(), self._after(note, end), next_name - end
        if text.startswith(("、", "。")):
            return None
        found = self._of_own_shape(name, text) or self._plain(name, text) or self._in_any_layout(name, text, next_name)
        return found if found and self._can_have_a_result(note, start) else None

    def read_each(self, note: str, start: int, end: int, count: int, is_slashed: bool) -> list[Measurement]:
        """The results of `count` tests named at `start:end`, as in 35/40U/L or 分别为35、40U/L, or none at all."""
        text = self._after(note, end)
        place = skip(self._lead, text, 2 if text.startswith("分别") else 0)
        results: list[Measurement] = []
        while len(results) <= count and (found := self._quantities.read(text, place, -1, 1 if is_slashed else 4)):
            found = self._quantities.with_columns(text, found, -1)
            results.append(found)
            place = found.end + text.startswith("/", found.end) if is_slashed else skip(_NEXT_IN_LIST, text, found.end)
            if place == found.end:
                break
        if len(results) != count or not self._can_have_a_result(note, start):
            return []
        if any(result.unit for result in results[:-1]):
            return results
        return [result._replace(unit=results[-1].unit) for result in results]

    def _after(self, note: str, end: int) -> str:
        return note[end : end + self.REACH].replace("|", " ")  # a table's rules

    def _can_have_a_result(self, note: str, start: int) -> bool:
        """Not in advice, where a number is a goal or a limit, nor as something that is given."""
        if note.endswith(self._lists["never_after"], 0, start) or _is_cut_from_a_word(note, start):
            return False
        return not self._advice.search(note, max(0, start - 10), start)

    def _of_own_shape(self, name: str, text: str) -> Measurement | None:
        if name.endswith(self._lists["scores"]):
            return read_score(name, text)
        return read_eyes(text) if name.endswith(self._lists["eye_tests"]) else None

    def _plain(self, name: str, text: str) -> Measurement | None:
        """The quick way to most results: (+) or a number with its unit, and the end of the clause."""
        if name.endswith(self._lists["panels"]):
            return None
        if plain := _PLAIN_SIGN.match(text):
            return Measurement(*plain.span("sign"), [], None, "positive" if "+" in plain["sign"] else "negative")
        found = self._quantities.read_plain(text)
        return found and fit_to_test(name, text, found, self._lists)

    def _in_any_layout(self, name: str, text: str, next_name: int) -> Measurement | None:
        unit = self._quantities.lone_unit(text, 0) if _OPENS_A_UNIT.match(text) else None  # 肌酐(μmol/L) 88
        place = skip(self._lead, text, unit[1]) if unit else self._skip_lead(name, text)
        found = self._quantity(name, text, place, next_name)
        if found is None and (opening := text.find("(", 0, place + 1)) >= 0:
            found = self._bracketed(name, text, opening)
        found = found or self._words(name, text, place, next_name)
        if found is None or _EMPTY_CELL.match(text):
            return None
        if unit and found.numbers and found.unit is None:
            return found._replace(unit=unit[0])
        if not found.numbers and found.flag == "positive" and (titre := _TITRE.match(text, found.end)):
            return found._replace(end=titre.end(), numbers=[1, int(titre["dilution"])])
        return found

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
        flag = self._quantities.flags[verdict[0]]
        if flag in ("high", "low"):
            # 升高至8.1 and ↑8.1 give the result. 升高5mmHg and 升高3年 do not.
            is_followed_up = verdict[0] in "↑↓" and following.strip()[:1].isdigit()
            is_followed_up |= following.lstrip(",").startswith(("至", "到", "达", "为", "最", "波"))
            if is_followed_up and (found := self._quantity(name, text, skip(self._lead, text, end), next_name)):
                return found._replace(start=place, flag=flag)
            if following[:1].isalnum():
                return None
        return Measurement(place, end, [], None, flag)

    def _bracketed(self, name: str, text: str, opening: int) -> Measurement | None:
        """(-), (灶+), (30%+), (+,约30%) or (6.5mmol/L), but no reference range."""
        closing = text.find(")", opening)
        if closing < 0 or _EXPECTED.match(text, opening):
            return None
        text = text[:closing]
        place = skip(self._lead, text, opening + 1)
        verdict = self._words(name, text, place, closing)
        if text.startswith("+", place) and text.endswith("%"):  # (+30%), where the plus is no sign of the number
            verdict = Measurement(place, len(text) - len(text[place:].lstrip("+")), [], None, "positive")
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
        if _POSITIVE_AT_END.fullmatch(text, found.end):
            return found._replace(end=closing, flag="positive")
        return found if found.end == closing and (is_one_number or found.flag or found.unit != "%") else None

    def _quantity(self, name: str, text: str, start: int, next_name: int) -> Measurement | None:
        """Numbers with their unit and flag, if they can be this test's."""
        bare = self._quantities.read(text, start, next_name)
        if bare is None or name.endswith(self._lists["panels"]):
            return None
        if start == 0 and bare.numbers[0] < 0 and not any(word in name for word in self._lists["signed"]):
            return None  # a hyphen
        if bare.unit == "%" and bare.numbers[0] > 1000:  # the name's digits have run into the result
            return None
        if not text[start].isnumeric() and text.startswith(self._lists["conditions"], bare.end):  # >38.5℃时
            return None
        found = self._quantities.with_columns(text, bare, next_name)
        if found.unit is None:
            digits = text[start : bare.end].rstrip("阴阳性")
            if name.endswith(self._lists["typed"]) or (start == 0 and name + digits in self._lists["numbered"]):
                return None
            is_marked = found.flag or found.end > bare.end or digits.endswith(("以上", "以下"))
            if not is_marked and not self._stands_alone(text, start, bare.end, next_name):
                return None
        return fit_to_test(name, text, found, self._lists)

    def _stands_alone(self, text: str, start: int, end: int, next_name: int) -> bool:
        """Whether digits without a known unit are a result, and no list number, date, duration or piece of a name."""
        digits = text[start:end]
        if start == 0 and (len(digits) == 1 or digits[1] == "/"):  # C3, C4/5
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


def _is_cut_from_a_word(note: str, start: int) -> bool:
    """The ck of Maverick, but not the P of T36CP80, where a unit comes before."""
    if not (is_latin(note[start]) and is_latin(note[start - 1 : start])):
        return False
    return not re.search(r"[\d/] ?[a-z]+$", note[max(start - 7, 0) : start])


def _is_grade(signs: str, before: str, following: str) -> bool:
    """Signs may also join two words, as in 血常规+CRP, add up, as in 4+3, or mean "over", as in 3+年."""
    if len(signs) > 1:
        return not (signs[0].isdigit() and following.startswith(tuple("年月周天12345")))
    if following[:1].isalnum():
        return before == ":" and signs == "+"
    is_spaced_out = before == " " and following[:1] == " " and following[1:].isalnum()
    return not is_spaced_out and following[:1] not in ("-", "—")

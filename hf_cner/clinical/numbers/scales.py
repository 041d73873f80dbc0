"""Results on a clinical scale that are no plain quantity: E4V5M6, Apgar 9-10-10, 肌力IV级."""

import re

from hf_cner.clinical.numbers.quantities import Measurement
from hf_cner.clinical.numerals import read_level
from hf_cner.clinical.word_lists import skip

_POINTS = "分"
_APGAR_NAMES = ("apgar", "阿氏", "阿普加")

_LEAD = re.compile(
    r"""(?:-\d\d?(?=[ :总评]\D{0,3}\d)  # the number of items: HAMD-17
    |\([^()\d]{1,12}\)|[ :=)为约是]|评分|总分|得分|分值|评级|分级|分类|量表|ps){0,8}+\(?""",
    re.VERBOSE,
)
_PARTS = re.compile(
    r"""(?P<parts>e[1-4c][ +,]?v[1-5tad][ +,]?m[1-6]|\d(?:[ ]?\+[ ]?\d){1,14}+(?![\d.]))
    (?:[ ]?(?:=[ ]?|[(, ](?=\d\d?分))(?P<total>\d\d?))?分?""",
    re.VERBOSE,
)
_LEVEL = "(?:[0-6]|[ivⅰ-ⅵ]{1,3}+|[一二三四五六])"
_GRADE = re.compile(
    rf"""(?:(?P<low>{_LEVEL})[-~至](?={_LEVEL}))?(?P<level>{_LEVEL})
    (?:[abcx]?[-+]?[ ]?(?P<unit>[级类])|[abcx](?![a-z\d]))
    |[a-e](?P<letter_unit>级)""",
    re.VERBOSE,
)
_TOTAL = re.compile(r"(?P<number>-?\d{1,3})(?:(?P<unit>分)(?![-~钟])|(?=[,;。)\n]|$))")

_MINUTE = "(?:1|5|10) ?(?:分钟|min)"
_MINUTES = re.compile(r"1[-、/]5(?:[-、/]10)?(?:分钟|min)(?:评分|分别|[均为: ])*")
_APGAR = re.compile(
    rf"""(?:{_MINUTE}(?:评分?|[为: ])*)?
    (?P<points>10|\d)(?:分(?!钟)|['′’]|(?![\w.]))
    (?:[/(]{_MINUTE}\)?)?""",
    re.VERBOSE,
)
_NEXT_APGAR = re.compile("[-—、,/ ]{0,2}")


def read_score(name: str, text: str) -> Measurement | None:
    """The result that `text` starts with, after a scale's `name`. None leaves it to be read as any other.

    >>> [read_score("gcs", text).numbers for text in (":e4v5m6", " 3+4+5=12分", " e2vtm4")]
    [[15], [12], []]
    """
    start = skip(_LEAD, text, 0)
    if any(word in name for word in _APGAR_NAMES):
        return _read_apgar(text, start)
    if parts := _PARTS.match(text, start):
        return _add_up(parts)
    if grade := _GRADE.match(text, start):
        levels = [read_level(level) for level in (grade["low"], grade["level"]) if level]
        numbers: list[float] = [level for level in levels if level is not None]
        return Measurement(start, grade.end(), numbers, grade["unit"] or grade["letter_unit"], None)
    may_be_in_name = start == 0 and name.isascii()  # HAMD-17
    if not may_be_in_name and (total := _TOTAL.match(text, start)):
        return Measurement(start, total.end(), [int(total["number"])], total["unit"], None)
    return None


def _add_up(found: re.Match[str]) -> Measurement:
    """The total as written, or else the sum. A part that was not tested (the T of E2VTM4) leaves no sum."""
    numbers: list[float] = []
    if found["total"]:
        numbers = [int(found["total"])]
    elif not re.search("[ctad]", found["parts"]):
        numbers = [sum(int(digit) for digit in found["parts"] if digit.isdigit())]
    return Measurement(found.start(), found.end(), numbers, _POINTS if numbers else None, None)


def _read_apgar(text: str, start: int) -> Measurement | None:
    """The scores at 1, 5 and 10 minutes, as far as they are given."""
    numbers: list[float] = []
    place = end = skip(_MINUTES, text, start)
    while len(numbers) < 3 and (score := _APGAR.match(text, place)):
        numbers.append(int(score["points"]))
        end = score.end()
        place = skip(_NEXT_APGAR, text, end)
    return Measurement(start, end, numbers, _POINTS, None) if numbers else None

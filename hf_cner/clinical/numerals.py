"""Numbers as notes write them: Arabic or Chinese, alone or as a range.

The patterns are for folded text. They capture nothing and are bounded, so any rule can build on them.
"""

import re
from functools import lru_cache

_DIGITS = {character: number for number, character in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000}
_DIGIT = f"[{''.join(_DIGITS)}]"

ARABIC = r"[0-9]{1,12}+(?:\.[0-9]{1,8}+)?+"
CHINESE = f"(?:[{''.join(_DIGITS)}十][{''.join(_DIGITS | _POWERS)}]{{0,11}}+(?:点{_DIGIT}{{1,4}}+)?|半)"
NUMBER = f"(?:{ARABIC}|{CHINESE})"
TO = r" ?(?:[-~—–−〜]{1,2}|至|到) ?"  # between the ends of a range
RANGE = f"{NUMBER}(?:{TO}{NUMBER})?"  # or one number

_ROMAN = {numeral: number for number, numeral in enumerate(("i", "ii", "iii", "iv", "v", "vi"), 1)}
_ROMAN |= {numeral: number for number, numeral in enumerate("ⅰⅱⅲⅳⅴⅵ", 1)}
_ROUGH = re.compile(r"(.*[十百千万])?([一二两三四五六七八九])([二两三四五六七八九])([十百千万])?")


@lru_cache(maxsize=4096)
def read_number(text: str) -> int | float | None:
    """The value of a `NUMBER`, or None if it is not exactly one number.

    >>> [read_number(text) for text in ("36.5", "三十八度", "三十八点五", "一百二", "二〇一九", "半", "两三")]
    [36.5, None, 38.5, 120, 2019, 0.5, None]
    """
    if re.fullmatch(ARABIC, text):
        return tidy(float(text))
    if text == "半":
        return 0.5
    if not re.fullmatch(CHINESE, text) or _ROUGH.fullmatch(text):
        return None
    whole, _, fraction = text.partition("点")
    number = _read_chinese(whole)
    return None if number is None else tidy(float(f"{number}.{_spell_digits(fraction)}"))


def read_range(text: str) -> list[int | float]:
    """The one or two numbers of a `RANGE`, or none if they cannot be read.

    >>> [read_range(text) for text in ("38~39", "三至五", "两三", "二三十", "7")]
    [[38, 39], [3, 5], [2, 3], [20, 30], [7]]
    """
    if rough := _ROUGH.fullmatch(text):
        head, low, high, tail = rough.groups("")
        ends = [head + low + tail, head + high + tail] if _DIGITS[low] < _DIGITS[high] else []
    else:
        ends = re.split(TO, text)
    numbers = [number for number in map(read_number, ends) if number is not None]
    return numbers if len(numbers) == len(ends) <= 2 else []


def read_level(text: str) -> int | float | None:
    """The value of a grade, which may be a Roman numeral.

    >>> [read_level(text) for text in ("iv", "ⅲ", "二", "0")]
    [4, 3, 2, 0]
    """
    return _ROMAN.get(text) or read_number(text)


def tidy(number: float) -> int | float:
    """Without the noise of binary fractions, and an int if it is whole.

    >>> tidy(0.1 * 3), tidy(5.0)
    (0.3, 5)
    """
    rounded = round(number, 8)
    return int(rounded) if rounded == int(rounded) else rounded


def _spell_digits(text: str) -> str:
    return "".join(str(_DIGITS[character]) for character in text)


def _read_chinese(text: str) -> int | None:
    if not _POWERS.keys() & text:
        return int(_spell_digits(text))
    total, digit, last_power = 0, 0, 100_000
    for character in text:
        if character in _DIGITS:
            if digit:
                return None
            digit = _DIGITS[character]
        elif character == "万" and total + digit < 10_000:
            total, digit, last_power = (total + digit) * 10_000, 0, 10_000
        elif _POWERS[character] < last_power:
            last_power = _POWERS[character]
            total, digit = total + (digit or 1) * last_power, 0
        else:
            return None
    is_cut_short = digit and text[-2] in _POWERS  # 一百二 is 120, and 一百零二 is 102
    return total + (digit * last_power // 10 if is_cut_short else digit)

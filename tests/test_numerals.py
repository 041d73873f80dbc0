import re

import pytest

from hf_cner.clinical.numerals import RANGE, read_number, read_range


def spell(number):
    """The schoolbook way to write a number below 100,000."""
    places = zip(f"{number:05}", ["万", "千", "百", "十", ""], strict=True)
    text = "".join("零" if digit == "0" else "零一二三四五六七八九"[int(digit)] + power for digit, power in places)
    return re.sub("^一十", "十", re.sub("零+", "零", text).strip("零")) or "零"


def test_reads_what_the_schoolbook_writes():
    for number in [*range(1200), *range(1200, 100_000, 97)]:
        assert read_number(spell(number)) == number


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("201.00", [201]),
        ("三十八点五", [38.5]),
        ("一百二", [120]),
        ("一万二", [12_000]),
        ("八十万", [800_000]),
        ("二〇一九", [2019]),
        ("半", [0.5]),
        ("59--104", [59, 104]),
        ("三至五", [3, 5]),
        ("一两", [1, 2]),
        ("十二三", [12, 13]),
        ("二三十", [20, 30]),
        ("十十", []),
        ("一万万", []),
    ],
)
def test_ranges(text, numbers):
    assert re.fullmatch(RANGE, text)
    assert read_range(text) == numbers

"""Results that are given for each eye: 眼压：右眼18mmHg，左眼45mmHg."""

import re

from hf_cner.clinical.numbers.quantities import Measurement
from hf_cner.clinical.numerals import ARABIC, tidy
from hf_cner.clinical.word_lists import skip

_LEAD = re.compile(r"(?:[ :为]|\([^()\d]{1,12}\)|检查){0,4}+")
_TOO_POOR = r"(?:指数|数指|手动|无?光感|cf|fc|hm|n?lp)(?:[/ ]?(?:眼前|\d{1,3}c?m))?"  # for the chart, so no number
_POOR_SIGHT = re.compile(_TOO_POOR)
_EYE = re.compile(
    rf"""(?:(?P<right>右[眼侧]?|v?od|r)|左[眼侧]?|v?os|l)[ :为]{{0,2}}
    (?:(?P<number>{ARABIC})(?:[ ]?(?P<unit>mm(?:hg)?))?|{_TOO_POOR})
    (?:[ ]?\([^()]{{1,20}}\)(?=[ ,;、]{{0,3}}[左右]))?  # how the first eye was corrected""",
    re.VERBOSE,
)
_UNITS = {"mmhg": "mmHg", "mm": "mm"}
_BETWEEN = re.compile("[ ,;、]{0,3}")


def read_eyes(text: str) -> Measurement | None:
    """The result that `text` starts with, the right eye's number first. None leaves it to be read as any other.

    >>> read_eyes(":左眼45mmhg,右眼18mmhg").numbers
    [18, 45]
    """
    start = skip(_LEAD, text, 0)
    if poor := _POOR_SIGHT.match(text, start):
        return Measurement(start, poor.end(), [], None, None)
    first = _EYE.match(text, start)
    if first is None:
        return None
    second = _EYE.match(text, skip(_BETWEEN, text, first.end()))
    if second is None or bool(first["right"]) == bool(second["right"]):
        return None if first["number"] else Measurement(start, first.end(), [], None, None)
    if not (first["number"] and second["number"]):  # one number would not say whose it is
        return Measurement(start, second.end(), [], None, None)
    right, left = (first, second) if first["right"] else (second, first)
    numbers = [tidy(float(eye["number"])) for eye in (right, left)]
    return Measurement(start, second.end(), numbers, _UNITS.get(second["unit"] or first["unit"]), None)

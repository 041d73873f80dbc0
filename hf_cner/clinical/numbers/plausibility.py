"""What a test's name says about its result: which unit is meant, and what the result cannot be."""

import re
from collections.abc import Mapping

from hf_cner.clinical.numbers.quantities import Measurement
from hf_cner.clinical.numerals import read_number

_TENTHS = re.compile(r"[1-9一二三四五六七八九](?![\d.、天日次小周年个])")  # 38度5
_HIGHEST_PRESSURE = 300


def fit_to_test(name: str, text: str, found: Measurement, lists: Mapping[str, tuple[str, ...]]) -> Measurement | None:
    """Mend the usual slips, or refuse the result. `lists` are those of `[value]` in value.toml."""
    # Case is folded, so only the name tells G/L from g/L, and litres from the flag L.
    if found.unit == "g/L" and name.endswith(lists["cell_counts"]):
        return found._replace(unit="10^9/L")
    if found.unit is None and text.endswith(" l", 0, found.end) and name.endswith(lists["volumes"]):
        return found._replace(unit="L", flag=None)
    if found.unit == "°" and 30 <= found.numbers[0] <= 45 and name.endswith(("温", "温度", "t")):
        return _as_temperature(text, found)
    if found.unit and found.unit.startswith("次") and not name.endswith(lists["rates"]):  # 血糖4次/日
        return None
    return _as_pressure(found) if name.endswith(lists["pressures"]) else found


def _as_temperature(text: str, found: Measurement) -> Measurement:
    number, *others = found.numbers
    if not others and isinstance(number, int) and (tenths := _TENTHS.match(text, found.end)):
        found = found._replace(end=tenths.end(), numbers=[number + (read_number(tenths[0]) or 0) / 10])
    return found._replace(unit="℃")


def _as_pressure(found: Measurement) -> Measurement | None:
    numbers = found.numbers
    if len(numbers) == 1 and numbers[0] > _HIGHEST_PRESSURE:
        numbers = _split_pressure(numbers[0])
    if not numbers or max(numbers) > _HIGHEST_PRESSURE or found.unit not in ("mmHg", "kPa", None):
        return None
    return found._replace(numbers=numbers) if len(numbers) > 1 or found.unit else None


def _split_pressure(number: float) -> list[float]:
    """12080 is 120/80 without its slash."""
    digits = str(number)
    for cut in (2, 3):
        if digits.isdigit() and digits[cut : cut + 1] not in ("", "0"):
            systolic, diastolic = int(digits[:cut]), int(digits[cut:])
            if 60 <= systolic <= _HIGHEST_PRESSURE and 30 <= diastolic < systolic:
                return [systolic, diastolic]
    return []

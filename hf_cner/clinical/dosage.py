"""Working out the dose that the parts of an order make."""

from collections import defaultdict
from functools import lru_cache

from typing_extensions import TypedDict

from hf_cner.clinical.numerals import tidy
from hf_cner.clinical.orders import ASIDE, CODES, DAY, EACH, PACK, Kind, Part

PartsByKind = defaultdict[Kind, list[Part]]


class Dose(TypedDict):
    amount: float | None
    unit: str | None
    route: str | None
    frequency: str | None
    per_day: float | None


@lru_cache(maxsize=4096)
def work_out(parts: tuple[Part, ...]) -> Dose | None:
    """The result is shared, so callers copy it."""
    kinds: PartsByKind = defaultdict(list)
    for part in parts:
        kinds[part.kind].append(part)
    frequency, per_day = _how_often(kinds)
    _, unit, amount, basis = _how_much(kinds)
    if amount is not None and (basis == DAY or (kinds["split"] and basis != EACH)):
        if per_day is not None and per_day >= 1:
            amount /= per_day
        elif unit is not None:
            unit += "/d"
    route = kinds["route"][0].word if kinds["route"] else None
    if amount is not None:
        return Dose(amount=tidy(amount), unit=unit, route=route, frequency=frequency, per_day=per_day)
    if route is not None or frequency is not None:
        return Dose(amount=None, unit=None, route=route, frequency=frequency, per_day=per_day)
    return None


def _how_often(kinds: PartsByKind) -> tuple[str | None, float | None]:
    if frequencies := kinds["frequency"]:
        if any(part.word == "prn" for part in frequencies):
            return "prn", None
        first = frequencies[0]
        is_cycle = kinds["days"] and (first.number or 0) < 0.5  # d1-5 q3w
        return first.word, None if is_cycle else first.number
    moments = {part.word for part in kinds["moment"]}
    if len(moments) > 1:
        return CODES.get((len(moments), 24)), len(moments)
    if moments:
        return "qn" if moments <= {"evening", "bedtime"} else "qd", 1
    if any(part.basis == DAY and part.number in (0.5, 1) for part in kinds["count"]):  # 每日1片
        return "qd", 1
    return None, None


def _how_much(kinds: PartsByKind) -> Part:
    """An amount that says what it is for comes first, then strength times count, then the count alone."""
    stated = [part for part in kinds["amount"] if part.basis]
    amounts = stated or kinds["amount"]
    counts = [part for part in kinds["count"] if part.basis != PACK]
    if _differ(amounts) or (_differ(counts) and not stated):  # 早1片，晚半片
        return Part("amount")
    if amounts and (stated or not kinds["count"] or kinds["count"][0].basis == ASIDE):  # 50mg（2片）
        return amounts[0]
    if not counts:
        return Part("amount")
    count, strengths = counts[0], kinds["strength"] or amounts
    if not strengths or strengths[0].number is None or count.number is None:
        return count
    if strengths[0].basis in ("瓶", "支", PACK) and strengths[0].basis != count.word:  # 100ml/瓶，每次2喷
        return count
    return Part("amount", strengths[0].word, strengths[0].number * count.number, count.basis)


def _differ(parts: list[Part]) -> bool:
    return len({part.number for part in parts}) > 1

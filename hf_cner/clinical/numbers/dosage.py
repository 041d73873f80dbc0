"""Working out the dose that the parts of an order make."""

from collections import defaultdict
from functools import lru_cache

from typing_extensions import TypedDict

from hf_cner.clinical.numbers.order_pieces import ASIDE, DAY, EACH, PACK
from hf_cner.clinical.numbers.orders import CHANGES, CODES, SCHEDULES, Kind, Part
from hf_cner.clinical.numerals import tidy

_PORTIONS = ("滴", "喷", "吸")  # of a bottle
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
    kinds = _after_changes(parts)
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


def _after_changes(parts: tuple[Part, ...]) -> PartsByKind:
    """A new dose replaces the old, and keeps what it does not restate. The steps of a titration have no one amount."""
    stages: list[PartsByKind] = [defaultdict(list)]
    for part in parts:
        if part.kind in CHANGES:
            stages.append(defaultdict(list))
        stages[-1][part.kind].append(part)
    old = stages[0]
    for new in stages[1:]:
        old_schedule, new_schedule = _how_often(old), _how_often(new)
        if new["step"] and (old["amount"] or old["count"] or old["varies"]):
            new["varies"].append(Part("varies"))
            if old_schedule[0] and new_schedule[0] and old_schedule != new_schedule:
                new["frequency"] = [Part("frequency")]
        if not new_schedule[0]:
            for kind in SCHEDULES:
                new[kind] = new[kind] or old[kind]
        new["route"], new["strength"] = new["route"] or old["route"], new["strength"] or old["strength"]
        old = new
    return old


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
    amounts, counts = _taken(kinds["amount"]), _taken(kinds["count"])
    is_stated = bool(amounts and amounts[0].basis)
    if kinds["varies"] or _differ(amounts) or (_differ(counts) and not is_stated):  # 早1片，晚半片
        return Part("amount")
    aside = next((part for part in kinds["amount"] if part.basis == ASIDE), None)
    if amounts and (is_stated or not counts):
        is_by_body_size = (amounts[0].word or "").endswith(("/m2", "/kg")) and amounts[0].basis != DAY
        return aside if aside and is_by_body_size else amounts[0]  # 75mg/m2（120mg）
    if not counts:
        return Part("amount")
    count, strengths = counts[0], kinds["strength"] or amounts
    if strengths and (strength := strengths[0]).number and count.number and _is_of_one(strength, count):
        return Part("amount", strength.word, strength.number * count.number, count.basis)
    if aside and not strengths and count.word not in _PORTIONS:  # 2片（50mg）
        return aside._replace(basis=count.basis)
    return count


def _taken(parts: list[Part]) -> list[Part]:
    """Those said to be for each time or each day, or else those said to be for nothing."""
    return [part for part in parts if part.basis in (EACH, DAY)] or [part for part in parts if not part.basis]


def _is_of_one(strength: Part, count: Part) -> bool:
    """Whether the strength is that of one of the things counted. It is not in 100ml/瓶，每次2喷 or 5ml 每次1滴."""
    if strength.basis == count.word:
        return True
    return strength.basis not in ("瓶", "支", PACK) and (count.word not in _PORTIONS or strength.word == "μg")


def _differ(parts: list[Part]) -> bool:
    return len({part.number for part in parts}) > 1

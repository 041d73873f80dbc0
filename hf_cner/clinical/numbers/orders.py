"""Reading the words of a drug order into its parts."""

import re
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

from hf_cner.clinical.numbers.order_pieces import (
    ASIDE,
    BASES,
    DAY,
    EACH,
    ITEM,
    PACK,
    PERIODS,
    RATE,
    RATES,
    piece_pattern,
)
from hf_cner.clinical.numerals import read_number, read_range, tidy
from hf_cner.clinical.word_lists import WordLists, any_of, is_han, is_latin

Kind = Literal[
    "route",
    "frequency",
    "moment",
    "days",
    "daily",
    "split",
    "varies",
    "replaced",
    "step",
    "strength",
    "amount",
    "count",
]


class Part(NamedTuple):
    kind: Kind
    word: str | None = None  # the usual spelling of a route, frequency, moment or unit
    number: float | None = None  # a quantity, or the times a day of a frequency; None for a range
    basis: str = ""  # what a quantity is for: one of those in order_pieces.py, or the 片 that holds a strength


Order = tuple[tuple[Part, ...], int]  # its parts, and where they end


class _Step(NamedTuple):
    token: re.Match[str]
    parts_before: int


QUANTITIES = ("strength", "amount", "count")
CHANGES = ("replaced", "step")
SCHEDULES: tuple[Kind, ...] = ("frequency", "moment", "daily")

# The usual names of so many times in so many hours.
CODES = {(1, 24): "qd", (2, 24): "bid", (3, 24): "tid", (4, 24): "qid", (1, 48): "qod"}
CODES |= {(1, 168): "qw", (2, 168): "biw", (3, 168): "tiw"}
_PER_DAY = {code: tidy(times * 24 / hours) for (times, hours), code in CODES.items()} | {"qn": 1}
_PER_DAY |= {code: tidy(1 / days) for code, days in (("q15d", 15), ("q3mo", 90), ("q6mo", 180))}
_HOURS = {"h": 1, "d": 24, "w": 168, "mo": 720, "y": 8760}
_MOST_TABLETS = 12  # a larger count is what was dispensed, unless it is said to be for each time


class OrderReader:
    def __init__(self, words: WordLists) -> None:
        self._units, self._counts = words.spellings("dose_units"), words.spellings("dose_counts")
        self.routes, self._frequencies = words.spellings("routes"), words.spellings("frequencies")
        self._moments = words.spellings("moments")
        self._words = words
        self._other_care = re.compile("(?:定期|按时|[到至去])?" + any_of(words.tables["dose"]["other_care"]))
        self._known: dict[tuple[str, bool], Order] = {}

    @cached_property
    def _token(self) -> re.Pattern[str]:
        """It is slow to compile, so that waits for the first drug."""
        return piece_pattern(self._words)

    def read(self, text: str, ends_at_drug: bool) -> Order:
        """The order that `text` starts with. It stops at the first word that is no part of one."""
        order = self._known.get((text, ends_at_drug))
        if order is None:
            if len(self._known) >= 4096:
                self._known.clear()
            order = self._known[text, ends_at_drug] = self._read(text, ends_at_drug)
        return order

    def _read(self, text: str, ends_at_drug: bool) -> Order:
        parts: list[Part] = []
        steps: list[_Step] = []
        place, basis = 0, ""
        latest = 0  # the first part since the dose changed
        while token := self._token.match(text, place):
            kind, end = token.lastgroup, token.end()
            if kind == "opening" and not self._token.match(text, end):  # a maker's name, or advice
                if ")" not in text[end:]:
                    break
                end = text.index(")", end) + 1
            elif kind in ("route", "frequency") and self._starts_a_word(text, token):
                break

            is_aside = text.endswith("(", 0, place) and any(map(_is_a_dose, parts))
            new = [] if _is_a_speed(token, parts) else self._parts(token, basis, is_aside)
            if new and new[0].kind in QUANTITIES:
                opens_next_order = ends_at_drug and end == len(text) and new[0].kind == "amount"  # 甲5mg 20mg乙
                if parts and not opens_next_order and _shows_a_strength(parts[-1], new[0], token[0]):
                    parts[-1] = parts[-1]._replace(kind="strength", basis=ITEM)
                if _starts_another(parts[latest:], new[0]):
                    break
                basis = ""
            else:
                basis = self._next_basis(token, basis)
                latest = len(parts) if kind in CHANGES else latest
            steps.append(_Step(token, len(parts)))
            parts += new
            place = end

        if surplus := self._surplus(text, place, ends_at_drug, steps, parts):
            return tuple(parts[: surplus.parts_before]), surplus.token.start()
        return tuple(parts), place

    def _next_basis(self, token: re.Match[str], basis: str) -> str:
        """What the next quantity is for."""
        match token.lastgroup:
            case "each":
                return EACH
            case "daily":
                return DAY
            case "item":
                return ITEM
            case "holds":
                return self._counts[token["holder"]]
            case "moment" if basis == DAY:  # 每天早晚各1片
                return ""
        return basis

    def _surplus(self, text: str, end: int, ends_at_drug: bool, steps: list[_Step], parts: list[Part]) -> _Step | None:
        """The step from which the words belong to what follows the order: ，每周一次复查 or ，静滴抗生素."""
        if steps and self._other_care.match(text, end):
            clause = next((step for step in reversed(steps) if "," in step.token[0]), steps[0])
            if _only_schedules(parts, clause.parts_before):
                return clause
        rest = text[end:].lstrip('“"')
        runs_on = is_han(rest[:1]) or (ends_at_drug and not rest)
        return _opener_of_next_clause(steps) if runs_on and not text.endswith("治疗", 0, end) else None

    def _starts_a_word(self, text: str, token: re.Match[str]) -> bool:
        """The im of imaging. Abbreviations also run together, as in pobid."""
        end = token.end()
        is_short = len(token[0].lstrip(" ,")) <= 3
        runs_on = is_latin(text[end - 1]) and is_latin(text[end : end + 1])
        return is_short and runs_on and not self._token.match(text, end)

    def _parts(self, token: re.Match[str], basis: str, is_aside: bool) -> list[Part]:
        match token.lastgroup:
            case "quantity":
                return [self._quantity(token, basis, is_aside)]
            case "slashed" if token["period"] in self._moments:
                return [Part("moment", self._moments[token["period"]])]
            case "slashed":
                return _frequency(token["times"], token["every"], token["period"])
            case "spelt" if token["verb"] in ("", "服", "服用", "用药", "注射"):
                return _frequency(token["times2"], token["every2"], token["period2"])
            case "spelt" if token["verb"] in self.routes:
                route = Part("route", self.routes[token["verb"]])
                return [*_frequency(token["times2"], token["every2"], token["period2"]), route]
            case "interval":
                return _frequency("1", token["every3"], token["period3"])
            case "weekdays":
                return _frequency(str(len(re.findall("[一二三四五六日]", token[0]))), None, "周")
            case "split":
                return [*_frequency(token["times3"], None, "日"), Part("split")]
            case "frequency":
                code = self._frequencies[token["frequency"]]
                return [Part("frequency", code, _PER_DAY.get(code))]
            case "occasion":
                return [Part("frequency", "prn")]
            case "route":
                return [Part("route", self.routes[token["route"]])]
            case "moment":
                return [Part("moment", self._moments.get(token["when"], token["moment"]))]
            case "days" if re.search("[-~,、×x*连]", token["days"]):
                return [Part("days")]
            case "alternates" | "varies":
                return [Part("varies")]
            case "daily" | "replaced" | "step" as kind:
                return [Part(kind)]
            case "bare":
                return [Part("amount", None, read_number(token["bare"]), basis)]
        return []

    def _quantity(self, token: re.Match[str], basis: str, is_aside: bool) -> Part:
        number = _read_quantity(token["number"])
        if number is not None:
            number = number * (10_000 if token["myriad"] else 1) + (0.5 if token["half"] else 0)
        if token["basis"]:
            basis = BASES.get(token["basis"]) or self._counts[token["basis"]]
        if is_aside and not basis:
            basis = ASIDE
        if token["count"]:
            word = self._counts[token["count"]]
            is_too_many = word in ("片", "粒") and not basis and (number or 0) > _MOST_TABLETS
            is_pack = is_too_many or token["total"] or basis == "瓶" or (token["by"] and (number or 0) > 4)  # 20mg×7片
            return Part("count", word, number, PACK if is_pack else basis)
        unit = "/".join([self._units[token["unit"]], *(RATES[rate] for rate in RATE.findall(token["rate"]))])
        if token["total"]:
            basis = PACK
        return Part("amount" if basis in ("", EACH, DAY, ASIDE) else "strength", unit, number, basis)


def _opener_of_next_clause(steps: list[_Step]) -> _Step | None:
    """A route or a time of day that a pause sets off, at the end of an order."""
    opener = None
    for step in steps:
        token, kind = step.token, step.token.lastgroup
        if kind in ("route", "moment", "daily") or token["frequency"] == "必要时":
            is_first_word = kind in ("moment", "daily") and not step.parts_before
            if "," in token[0] or is_first_word or ("、" in token[0] and not opener):
                opener = step
        elif kind is not None:
            opener = None
    return opener


def _is_a_dose(part: Part) -> bool:
    return part.kind in ("amount", "count") and part.basis != PACK


def _is_a_speed(token: re.Match[str], parts: list[Part]) -> bool:
    """Whether it only says how fast an infusion runs: 15滴/分, or the 3ml/h after 50mg."""
    if token.lastgroup != "quantity" or not token["rate"].endswith(("h", "小时", "min", "分", "分钟")):
        return False
    return bool(token["count"]) or (token["unit"] in ("ml", "毫升") and any(map(_is_a_dose, parts)))


def _only_schedules(parts: list[Part], first: int) -> bool:
    """Whether the parts from `first` on only say how often, and no 每次1片 before them asks for that."""
    return all(part.kind in SCHEDULES for part in parts[first:]) and all(part.basis != EACH for part in parts)


def _shows_a_strength(last: Part, new: Part, written: str) -> bool:
    """Whether the amount before was only the product's strength: 20mg×7片, or a table's 10mg 20mg."""
    if last.kind != "amount" or last.basis:
        return False
    if new.kind == "count":
        return new.basis == PACK and "共" not in written
    return new.kind == "amount" and not new.basis and new.word == last.word and written.startswith(" ")


def _starts_another(parts: list[Part], new: Part) -> bool:
    """A second quantity of one kind is another order's, unless each is for its own time of day."""
    if new.kind == "strength":
        return any(part.kind == "strength" or part.basis == EACH for part in parts)
    same = sum(part.kind == new.kind and part.basis == new.basis for part in parts)
    return same > 0 and same > sum(part.kind == "moment" for part in parts)


@lru_cache(maxsize=256)
def _frequency(times: str, every: str | None, period: str) -> list[Part]:
    """So many `times` in `every` so many of `period`."""
    counts, lengths = read_range(times), read_range(every or "1")
    if not counts or not lengths or 0 in (*counts, *lengths):
        return []
    letter, count, length = PERIODS[period], "-".join(map(str, counts)), "-".join(map(str, lengths))
    code = f"q{length}{letter}" if count == "1" else f"{count}/{'' if length == '1' else length}{letter}"
    if len(counts) > 1 or len(lengths) > 1:
        return [Part("frequency", code)]
    number, hours = int(counts[0]), int(lengths[0]) * _HOURS[letter]
    return [Part("frequency", CODES.get((number, hours), code), tidy(number * 24 / hours))]


def _read_quantity(text: str) -> float | None:
    if "又" in text:
        whole, fraction = map(_read_quantity, text.split("又"))
        return whole + fraction if whole and fraction else None
    if "/" in text or "分之" in text:
        above, below = map(read_number, text.split("/") if "/" in text else text.split("分之")[::-1])
        return above / below if above and below else None
    return read_number(text.replace(",", "")) or None

"""The field `dose`: how much of a drug is taken each time, by which route, and how often."""

import re
from collections.abc import Iterator
from operator import itemgetter

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.numbers.dosage import Dose, work_out
from hf_cner.clinical.numbers.orders import QUANTITIES, Order, OrderReader, Part
from hf_cner.clinical.players import Player, scenes
from hf_cner.clinical.word_lists import WordLists, any_of, skip
from hf_cner.data.fields import Column, Field

REACH = 100  # characters after a drug
LEAD = 20  # and before it

_IN_A_NAME = r"(?:[^\W\d及和与后改加换或联等并每次半一两二三四服用予]|[二三](?=[乙甲联])|服(?=[液溶]))"
_NEXT_ITEM = re.compile(r"[ ,;:、\n]{0,6}(?:\d\d?[.、)]?)? ?")


class DoseRules(Annotator):
    fields = (
        Field(
            "dose",
            Dose | None,
            (
                Column("dose_amount", "double", "单次剂量", itemgetter("amount")),
                Column("dose_unit", "string", "剂量单位", itemgetter("unit")),
                Column("dose_route", "string", "给药途径", itemgetter("route")),
                Column("dose_frequency", "string", "频次", itemgetter("frequency")),
                Column("dose_per_day", "double", "每日次数", itemgetter("per_day")),
            ),
        ),
    )

    def __init__(self, settings: Settings) -> None:
        words = WordLists("dose", settings.cues, open_sections=("dose_units", "dose_counts", "routes", "frequencies"))
        lists = words.tables["dose"]
        self._orders = OrderReader(words)
        self._oral_forms, self._other_forms = lists["oral_forms"], re.compile(any_of(lists["other_forms"]))
        self._diluent = re.compile(rf"(?:[\d.]{{1,3}}% ?)?{any_of(lists['diluents'])}")
        form = any_of(lists["oral_forms"] + lists["other_forms"])
        # The 缓释片 after 美托洛尔, or the 1片 after 维生素B.
        self._rest_of_name = re.compile(rf"{_IN_A_NAME}{{0,8}}{form}|(?<=[a-z])\d\d?片(?=[ ,(]{{0,3}}\d)")
        route = any_of(word[::-1] for word in self._orders.routes if not word.isascii())
        self._lead_backwards = re.compile(
            rf"""(?:\.?\d\d?(?=:))?  # a list's first number
            (?P<between>(?:{any_of(word[::-1] for word in lists["lead_ins"])}|[ :“"(\n])*)
            (?P<amount>[a-zμ片粒支克]{{1,2}}[ ]?[\d.半一两]{{1,6}})?
            (?:(?P<route>{route})|用?服|予)
            (?P<when>(?:次.)?[天日晚早晨]每|前睡)?""",
            re.VERBOSE,
        )
        self._joined = re.compile(
            rf"(?:{any_of(lists['joiners'])}|[ ,“”\"()]){{0,8}}|(?:、[^\W静注射滴吸化用予]{{1,12}}){{1,3}}、"
        )

    def __call__(self, reading: Reading) -> Columns:
        doses: list[Dose | None] = [None] * len(reading.spans.starts)
        for _, text, drugs in scenes(reading, reading.plays("drug")):
            orders = dict(self._orders_in(text, drugs))
            if "各" in text:
                _share_out(text, drugs, orders)
            for span, parts in orders.items():
                if dose := work_out(parts):
                    doses[span] = dose.copy()
        return {"dose": doses}

    def _orders_in(self, text: str, drugs: list[Player]) -> Iterator[tuple[int, tuple[Part, ...]]]:
        """Each drug of a note that has an order, with its parts."""
        done = last_end = 0  # where the last order ends, and the last name
        route, is_heading = None, False  # the route before the present list of drugs, and whether a colon follows it
        parts: tuple[Part, ...] = ()
        for number, (span, start, end) in enumerate(drugs):
            if end > last_end:  # a name inside another has its order
                parts, order_end = self._order_after(text, end, drugs[number + 1 : number + 5])
                if lead := self._lead_backwards.match(text[max(done, start - LEAD) : start][::-1]):
                    route = self._orders.routes[lead["route"][::-1]] if lead["route"] else None
                    is_heading = ":" in lead["between"]
                    parts += self._parts_before(lead, parts)
                elif route and done < start and not self._joined.fullmatch(text, done, start):
                    route = route if is_heading and _NEXT_ITEM.fullmatch(text, done, start) else None

                if route and any(part.kind == "route" for part in parts):
                    route = route if is_heading else None
                elif route and self._suits(route, text[start : skip(self._rest_of_name, text, end)]):
                    parts += (Part("route", route),)
                done, last_end = max(done, order_end), end
            if parts:
                yield span, parts

    def _order_after(self, text: str, end: int, later: list[Player]) -> Order:
        limit, ends_at_drug = end + REACH, False
        for _, start, _ in later:
            # A drug in brackets is another name for this one, and a diluent is part of its order.
            if end <= start < limit and text[start - 1] != "(" and not self._diluent.match(text, start):
                limit, ends_at_drug = start, True
                break
        if rest := self._rest_of_name.match(text, end, limit):
            end = rest.end()
        parts, length = self._orders.read(text[end:limit], ends_at_drug)
        return parts, end + length

    def _parts_before(self, lead: re.Match[str], own: tuple[Part, ...]) -> tuple[Part, ...]:
        """The 每晚 and 2片 of 每晚口服2片某药, unless the order after the drug says better."""
        when, amount = lead["when"] or "", lead["amount"] or ""
        if amount and any(part.kind in QUANTITIES for part in own):
            amount = ""
        return self._orders.read(f"{when[::-1]} {amount[::-1]}", False)[0]

    def _suits(self, route: str, name: str) -> bool:
        """A route before a list is not for the insulin among tablets, nor for the tablets among injections."""
        if name.endswith(self._oral_forms):
            return route in ("口服", "舌下含服", "鼻饲")
        return route != "口服" or not self._other_forms.search(name)


def _share_out(text: str, drugs: list[Player], orders: dict[int, tuple[Part, ...]]) -> None:
    """Give the order of 甲、乙各10g to the whole list."""
    shared: tuple[Part, ...] = ()
    next_start = len(text)
    for span, start, end in reversed(drugs):
        if text.startswith(("各", " 各"), end):
            shared = orders.get(span, ())
        elif shared and end <= next_start and text[end:next_start] in ("", " ", "、", "及", "和", "与"):
            orders[span] = shared
        else:
            shared = ()
        next_start = start

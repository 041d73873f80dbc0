"""The field `value`: the result of a test or a vital sign, or the size of a lesion."""

import re
from collections.abc import Iterator

import numpy as np
from typing_extensions import TypedDict

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.headings import order_sections
from hf_cner.clinical.numbers.measurements import MeasurementReader
from hf_cner.clinical.numbers.quantities import Flag, Measurement, bound_of
from hf_cner.clinical.numbers.sizes import Lesion, SizeReader
from hf_cner.clinical.players import Player, outermost, scenes
from hf_cner.clinical.word_lists import WordLists, any_of
from hf_cner.data.fields import Column, Field
from hf_cner.model.folding import fold

Found = tuple[int, int, Measurement]  # a span's number, and the position in the batch that its value counts from
_JOINERS = ("、", "及", "和", "与", "/")


class Value(TypedDict):
    start: int
    end: int
    text: str
    numbers: list[float]
    unit: str | None
    flag: Flag


def _first_number(value: Value) -> float | None:
    return value["numbers"][0] if value["numbers"] else None


def _second_number(value: Value) -> float | None:
    """None for 120-140/80, whose second number is no diastolic pressure."""
    numbers = value["numbers"]
    return numbers[1] if len(numbers) == 2 or (len(numbers) > 2 and value["unit"] in ("cm", "mm")) else None


def _bound(value: Value) -> str | None:
    return bound_of(fold(value["text"]))


class ValueRules(Annotator):
    fields = (
        Field(
            "value",
            Value | None,
            (
                Column("value", "string", "结果", lambda value: value["text"]),
                Column("value_bound", "string", "界限", _bound),
                Column("value_number", "double", "数值", _first_number),
                Column("value_number_2", "double", "第二数值", _second_number),
                Column("value_unit", "string", "单位", lambda value: value["unit"]),
                Column("value_flag", "string", "标记", lambda value: value["flag"]),
            ),
        ),
    )
    needs = ("assertion", "section")

    def __init__(self, settings: Settings) -> None:
        words = WordLists("value", settings.cues, open_sections=("units", "per"))
        self._measurements = MeasurementReader(words)
        self._sizes = SizeReader(words)
        self._order_sections = order_sections(settings.cues)
        self._goal = re.compile(any_of(words.tables["value"]["goals"]))

    def __call__(self, reading: Reading) -> Columns:
        values: list[Value | None] = [None] * len(reading.spans.starts)
        found = [*self._find_sizes(reading), *self._find_results(reading)]
        if found:
            starts = np.array([offset + one.start for _, offset, one in found])
            ends = np.array([offset + one.end for _, offset, one in found])
            for (span, _, one), start, end, text in zip(found, *reading.batch.locate(starts, ends), strict=True):
                numbers = one.numbers.copy()
                values[span] = Value(start=start, end=end, text=text, numbers=numbers, unit=one.unit, flag=one.flag)
        return {"value": values}

    def _find_results(self, reading: Reading) -> Iterator[Found]:
        assertions, sections = reading.columns["assertion"], reading.columns["section"]
        for offset, text, players in scenes(reading, reading.plays("test")):
            tests = outermost(players)  # the result of 糖化血红蛋白 is not that of 血红蛋白
            for listed, next_name in _lists(text, tests):
                for span, origin, result in self._results_of(text, listed, next_name):
                    if assertions[span] == "absent" and result.flag in ("high", "low") and not result.numbers:
                        continue  # 未见血压升高
                    if sections[span] in self._order_sections and self._is_goal(text, listed[0][1], origin, result):
                        continue
                    yield span, offset + origin, result

    def _is_goal(self, text: str, name_start: int, origin: int, result: Measurement) -> bool:
        """Whether a number in an order is what the patient should reach: LDL-C<1.8, 控制血压在130/80."""
        start, end = origin + result.start, origin + result.end
        return bool(bound_of(text[start:end]) or self._goal.search(text, max(0, name_start - 3), start))

    def _results_of(self, text: str, tests: list[Player], next_name: int) -> list[Found]:
        """The results after a list of tests, which most often is one test. Only some words share them out."""
        span, start, end = tests[-1]
        joiner = text[tests[-2][2] : start] if len(tests) > 1 else ""
        is_in_turn = "分别" in text[max(start, end - 2) : end + 2]  # a tagger may take it into the name
        if is_in_turn or joiner == "/":
            results = self._measurements.read_each(text, tests[0][1], end, len(tests), not is_in_turn)
            if results or is_in_turn:
                return [(test[0], end, result) for test, result in zip(tests, results, strict=False)]
        result = self._measurements.read(text, start, end, next_name)
        if result is None or (result.numbers and _is_of_several(text[start - 1 : start], joiner, result)):
            return []
        if not result.numbers and text.startswith("均", end):  # 甲、乙均阴性
            return [(test[0], end, result) for test in tests]
        return [(span, end, result)]

    def _find_sizes(self, reading: Reading) -> Iterator[Found]:
        is_lesion = reading.plays("sign") | reading.plays("diagnosis")
        for offset, text, players in scenes(reading, is_lesion | reading.plays("symptom")):
            sizes = list(self._sizes.find(text))
            if not sizes:
                continue
            lesions: list[Lesion] = []
            spans_ending_at: dict[int, list[int]] = {}
            for span, start, end in players:
                if is_lesion[span] or self._sizes.lesion_word.search(text, start, end):  # 包块 is a symptom too
                    if end not in spans_ending_at:
                        lesions.append(Lesion(end, start))
                    spans_ending_at.setdefault(end, []).append(span)
            lesions.sort()
            for size in sizes:
                lesion = self._sizes.owner(text, size, lesions)
                for span in spans_ending_at.pop(lesion.end, ()) if lesion else ():  # a lesion keeps its first size
                    yield span, offset, size


def _lists(text: str, tests: list[Player]) -> Iterator[tuple[list[Player], int]]:
    """The tests that are named together, as in 甲、乙及丙 or 甲/乙, and where the next name starts."""
    first = 0
    for number in range(1, len(tests)):
        end, next_name = tests[number - 1][2], tests[number][1]
        if text[end:next_name] not in _JOINERS:
            yield tests[first:number], next_name
            first = number
    yield tests[first:], len(text) + 1


def _is_of_several(before: str, joiner: str, result: Measurement) -> bool:
    """Whether numbers are also for the name before, tagged or not: AST/ALT 0.55, TBIL/DBIL 45/30."""
    if before == "/":
        return joiner == "/" or (len(result.numbers) > 1 and result.unit != "mmHg")
    return before == ":" and result.unit in ("ratio", "mg/g", "mg/mmol")

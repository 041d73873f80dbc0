"""The field `value`: the result of a test or a vital sign, or the size of a lesion."""

from collections.abc import Iterator

import numpy as np
from typing_extensions import TypedDict

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.measurements import Flag, Measurement, MeasurementReader
from hf_cner.clinical.players import outermost, scenes
from hf_cner.clinical.sizes import Lesion, SizeReader
from hf_cner.clinical.word_lists import WordLists
from hf_cner.data.fields import Column, Field

Found = tuple[int, int, Measurement]  # a span's number, and the position in the batch that its value counts from
_JOINERS = ("、", "及", "和", "与")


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


class ValueRules(Annotator):
    fields = (
        Field(
            "value",
            Value | None,
            (
                Column("value", "string", "结果", lambda value: value["text"]),
                Column("value_number", "double", "数值", _first_number),
                Column("value_number_2", "double", "第二数值", _second_number),
                Column("value_unit", "string", "单位", lambda value: value["unit"]),
                Column("value_flag", "string", "标记", lambda value: value["flag"]),
            ),
        ),
    )
    needs = ("assertion",)

    def __init__(self, settings: Settings) -> None:
        words = WordLists("value", settings.cues, open_sections=("units", "per"))
        self._measurements = MeasurementReader(words)
        self._sizes = SizeReader(words)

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
        assertions = reading.columns["assertion"]
        for offset, text, players in scenes(reading, reading.plays("test")):
            tests = outermost(players)  # the result of 糖化血红蛋白 is not that of 血红蛋白
            next_start, shared = len(text) + 1, None
            # Backwards, since the verdict in 甲、乙均阴性 is that of the whole list.
            for number in reversed(range(len(tests))):
                span, start, end = tests[number]
                result, origin = self._measurements.read(text, start, end, next_start), offset + end
                if result is None and shared and text[end:next_start] in _JOINERS:
                    origin, result = shared
                else:
                    shared = (origin, result) if result and not result.numbers and text.startswith("均", end) else None
                next_start = start
                if result is None:
                    continue
                if result.numbers:
                    is_wrong = number > 0 and _is_ratio(text[tests[number - 1][2] : start], result)
                else:
                    is_wrong = result.flag in ("high", "low") and assertions[span] == "absent"  # 未见血压升高
                if not is_wrong:
                    yield span, origin, result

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


def _is_ratio(between: str, result: Measurement) -> bool:
    """Whether the result is that of two names together, as in AST/ALT 0.55."""
    return between == "/" or (between == ":" and result.unit in ("ratio", "mg/g", "mg/mmol"))

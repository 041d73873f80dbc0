"""A finding's fields in a few words, for people."""

from collections.abc import Callable, Sequence
from typing import Any

from hf_cner.data.fields import Field, table_cells
from hf_cner.io.plain.note_tables import TEXT_COLUMN
from hf_cner.io.writers.rows import Finding

# In the order in which clinicians are shown them.
ASSERTION_WORDS = {
    "present": "肯定",
    "uncertain": "可疑",
    "allergy": "过敏",
    "family": "家族史",
    "hypothetical": "假设",
    "absent": "否定",
}
FLAG_WORDS = {"high": "偏高", "low": "偏低", "positive": "阳性", "negative": "阴性"}
KEPT_HEADINGS = {TEXT_COLUMN: "来源列"}
SAID_LAST = ("section", "time", "historical")  # a result or a dose belongs next to the name


def brief_fields(fields: Sequence[Field], finding: Finding, chinese: bool = False) -> list[str]:
    """A field that is empty or false, or that only repeats the finding's site and text, is left out."""
    repeats = finding["text"], "".join(site["text"] for site in finding.get("site", ())) + finding["text"]
    given = sorted((field for field in fields if finding[field.name]), key=lambda field: field.name in SAID_LAST)
    briefs = (_brief(field, finding, chinese) for field in given)
    return [one_line(brief) for brief in briefs if brief.strip() and brief not in repeats]


def one_line(text: str) -> str:
    return " ".join(text.split())


def _brief(field: Field, finding: Finding, chinese: bool) -> str:
    value = finding[field.name]
    if field.name in _SHORTER:
        return _SHORTER[field.name](value)
    if value is True:
        return field.columns[0].heading if chinese else field.name
    if isinstance(value, dict) and "text" in value:  # a span of the note
        return value["text"]
    return " ".join(map(_plain, table_cells([field], finding)))


def _plain(cell: Any) -> str:
    if cell is None:
        return ""
    return f"{cell:.10g}" if isinstance(cell, float) else str(cell)


def _dose(dose: dict[str, Any]) -> str:
    amount, unit, route, frequency = (_plain(dose[key]) for key in ("amount", "unit", "route", "frequency"))
    return f"{amount}{unit} {route} {frequency}"


# For fields whose columns, joined, would say too much.
_SHORTER: dict[str, Callable[[Any], str]] = {
    "dose": _dose,
    "codes": lambda codes: " ".join(each["code"] for each in codes),
}

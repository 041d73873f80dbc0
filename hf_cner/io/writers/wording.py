"""A finding's fields in a few words, for people."""

from collections.abc import Sequence
from typing import Any

from hf_cner.data.fields import Field, table_cells
from hf_cner.io.writers.rows import Finding


def brief_fields(fields: Sequence[Field], finding: Finding) -> dict[str, str]:
    """By field. One that is empty or false, or that only repeats the finding's text, is left out."""
    briefs = {field.name: _brief(field, finding) for field in fields if finding[field.name]}
    return {name: " ".join(brief.split()) for name, brief in briefs.items() if brief != finding["text"]}


def _brief(field: Field, finding: Finding) -> str:
    value = finding[field.name]
    if value is True:
        return field.name
    if isinstance(value, dict) and "text" in value:  # a span of the note
        return value["text"]
    return " ".join(_plain(cell) for cell in table_cells([field], finding) if cell is not None)


def _plain(cell: Any) -> str:
    return f"{cell:.10g}" if isinstance(cell, float) else str(cell)

"""Findings and scores as Rich tables, for the command to print."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Column, Table
from rich.text import Text

from hf_cner.cli.console import literal
from hf_cner.data.fields import table_cells, table_columns
from hf_cner.data.notes import Note
from hf_cner.io.writers.rows import Finding
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.wording import brief_fields

COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> Table:
    """Numbers are set to the right, and a long cell wraps, where Rich would cut it."""
    rows = list(rows)
    numeric = [any(isinstance(row[index], int | float) for row in rows) for index in range(len(headings))]
    columns = [
        Column(literal(heading), justify="right" if right else "left", overflow="fold")
        for heading, right in zip(headings, numeric, strict=True)
    ]
    result = Table(
        *columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True
    )
    for row in rows:
        result.add_row(*map(_cell, row))
    return result


def findings_view(note: Note, findings: list[Finding], schema: Schema, colours: dict[str, str]) -> Group:
    """The highlighted note over its findings, whose further fields share a column. `colours` gains new labels.

    A section is named only where it begins.
    """
    text, rows = literal(note.text), []
    headings = [column.name for column in table_columns(schema.leading_fields)]
    section = None
    for finding in findings:
        start, end, label, word, *rest = table_cells(schema.leading_fields, finding)
        colour = colours.setdefault(label, COLOURS[len(colours) % len(COLOURS)])
        style = f"{colour} strike dim" if finding.get("assertion") == "absent" else f"{colour} bold"
        text.stylize(style, start, end)  # a span comes before those that it holds, so these show too
        unrepeated = finding | {"section": None} if finding.get("section") == section else finding
        section = finding.get("section")
        details = " · ".join(brief_fields(schema.further_fields, unrepeated))
        rows.append([start, end, literal(label, colour), literal(word, style), *rest, details])
    if any(row[-1] for row in rows):
        headings.append("details")
    findings_table = table(headings, (row[: len(headings)] for row in rows))
    title = " ".join([f"note {note.id}", *(f"{name}={value}" for name, value in note.columns.items())])
    return Group(literal(title, "dim"), text, findings_table if rows else Text("no findings\n", "dim"))


def scores_table(scores: dict[str, Any], before: dict[str, Any] | None = None, title: str | None = None) -> Table:
    """Scores per type and in all; with `before`, the strict F that each had before fine-tuning."""

    def row(name: Text, support: int, now: dict[str, Any], earlier: dict[str, Any] | None) -> list[Any]:
        f_before = earlier["strict"]["f1"] if earlier else None  # a new type has none
        compared = [f_before] if before else []
        strict = now["strict"]
        return [name, support, *compared, strict["f1"], strict["precision"], strict["recall"], now["relaxed"]["f1"]]

    per_label = scores["per_label"]
    per_label_before = before["per_label"] if before else {}
    rows = [row(literal(label), own["support"], own, per_label_before.get(label)) for label, own in per_label.items()]
    rows.append(row(Text("all", "bold"), sum(rates["support"] for rates in per_label.values()), scores, before))
    compared = ["F before", "F after"] if before else ["strict F"]
    return table(["type", "gold", *compared, "precision", "recall", "relaxed F"], rows, title)


def _cell(value: Any) -> Text:
    if isinstance(value, Text):
        return value
    if isinstance(value, float):
        return Text(f"{value:.2f}")
    return literal("" if value is None else str(value))

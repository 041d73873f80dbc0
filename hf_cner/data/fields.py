"""How a field of a finding is declared. Every writer, Spark's schema and the server's derive from this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

ColumnType = Literal["string", "int64", "double", "bool"]  # as Arrow names them


@dataclass(frozen=True)
class Column:
    """One typed column of a table."""

    name: str
    type: ColumnType
    heading: str  # in Chinese, for clinicians
    cell: Callable[[Any], Any] | None = None  # from the field's value, if that is not null; by default the value itself


@dataclass(frozen=True)
class Field:
    """A key of a finding. A dict in its value that has `start`, `end` and `text` is a span of the note."""

    name: str
    annotation: Any  # the type of its value, as pydantic reads it
    columns: tuple[Column, ...]


def table_columns(fields: Sequence[Field]) -> list[Column]:
    return [column for field in fields for column in field.columns]


def table_cells(fields: Sequence[Field], finding: dict[str, Any]) -> list[Any]:
    """A finding's values for `table_columns(fields)`."""
    cells = []
    for field in fields:
        value = finding[field.name]
        for column in field.columns:
            cells.append(value if value is None or column.cell is None else column.cell(value))
    return cells


SPAN_FIELDS = (
    Field("start", int, (Column("start", "int64", "起点"),)),
    Field("end", int, (Column("end", "int64", "终点"),)),
    Field("label", str, (Column("label", "string", "类型"),)),
    Field("text", str, (Column("text", "string", "原文"),)),
    Field("score", float, (Column("score", "double", "置信度"),)),
)

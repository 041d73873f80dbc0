"""Findings as a table, one to a row, and that table as CSV or Parquet."""

import csv
import logging
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hf_cner.data.fields import table_cells
from hf_cner.data.notes import Note
from hf_cner.io.writers.rows import Finding, Tagged, kept_name
from hf_cner.io.writers.schema import Schema

logger = logging.getLogger(__name__)

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
EXCEL_ROWS = 1_048_576
PARQUET_GROUP_ROWS = 50_000

Row = Sequence[Any]


class FindingsTable:
    """The columns are `note_id`, the kept columns as the first note names them, and those of the schema."""

    def __init__(self, tagged: Iterable[Tagged], schema: Schema) -> None:
        tagged = iter(tagged)
        first = list(islice(tagged, 1))
        self.tagged = chain(first, tagged)
        self.schema = schema
        self.kept_columns = [name for note, _ in first for name in note.columns]
        own_names = [column.name for column in schema.columns]
        self.names = ["note_id", *kept_names(self.kept_columns, ["note_id", *own_names]), *own_names]
        self.types = ["string"] * (1 + len(self.kept_columns)) + [column.type for column in schema.columns]

    def note_cells(self, note: Note) -> list[str | None]:
        values = [note.id, *map(note.columns.get, self.kept_columns)]
        return [None if value is None else str(value) for value in values]

    def rows_of(self, note: Note, findings: list[Finding]) -> list[Row]:
        note_cells = self.note_cells(note)
        return [note_cells + table_cells(self.schema.fields, finding) for finding in findings]

    def rows(self) -> Iterator[Row]:
        for note, findings in self.tagged:
            yield from self.rows_of(note, findings)


def kept_names(kept_columns: Sequence[str], own_names: Sequence[str]) -> list[str]:
    names: list[str] = []
    for column in kept_columns:
        name = column
        if column in own_names:
            name = kept_name(column, {*own_names, *kept_columns, *names})
            logger.warning("the table has a column %s of its own, so the input's is written as %s", column, name)
        names.append(name)
    return names


def encodable(text: str) -> str:
    """Spell out lone surrogates, which no table format can hold."""
    return text.encode("utf-8", "backslashreplace").decode()


def write_csv(path: Path, tagged: Iterable[Tagged], schema: Schema) -> None:
    def guarded(row: Row) -> Row:
        return [f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row]

    table = FindingsTable(tagged, schema)
    rows = table.rows()
    # Excel needs the byte-order mark to read Chinese.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(guarded(table.names))
        writer.writerows(map(guarded, islice(rows, EXCEL_ROWS - 1)))
        if overflow := next(rows, None):
            logger.warning("the CSV has more rows than Excel shows (%s); .xlsx splits them into sheets", EXCEL_ROWS)
            writer.writerow(guarded(overflow))
            writer.writerows(map(guarded, rows))


def write_parquet(path: Path, tagged: Iterable[Tagged], schema: Schema) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def array(cells: Row, type_name: str) -> pa.Array:
        try:
            return pa.array(cells, type_name)
        except UnicodeEncodeError:
            return pa.array([cell and encodable(cell) for cell in cells], type_name)

    table = FindingsTable(tagged, schema)
    rows = table.rows()
    arrow_schema = pa.schema(zip(map(encodable, table.names), table.types, strict=True))
    with path.open("wb") as file, pq.ParquetWriter(file, arrow_schema) as writer:
        while group := list(islice(rows, PARQUET_GROUP_ROWS)):
            arrays = list(map(array, zip(*group, strict=True), table.types))
            writer.write_table(pa.table(arrays, schema=arrow_schema))

"""Findings as a table, one to a row: CSV, Excel or Parquet."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hf_cner.io.writers.rows import Finding, Tagged, kept_name
from hf_cner.model.errors import CnerError

logger = logging.getLogger(__name__)

FINDING_COLUMNS = {
    "start": "int64",
    "end": "int64",
    "label": "string",
    "text": "string",
    "assertion": "string",
    "cue": "string",
    "site": "string",
    "score": "double",
}
TABLE_COLUMNS = ("note_id", *FINDING_COLUMNS)
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
EXCEL_ROWS = 1_048_576
EXCEL_CELL_LENGTH = 32_767
PARQUET_GROUP_ROWS = 50_000
# Excel spells what XML cannot hold as _x000D_, and so must escape text that already looks like that.
EXCEL_ESCAPED = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")

Row = Sequence[Any]


def finding_cells(finding: Finding) -> Row:
    """The values of `FINDING_COLUMNS`."""
    site = "、".join(part["text"] for part in finding["site"]) or None
    span = finding["start"], finding["end"], finding["entity_group"], finding["word"]
    return *span, finding["assertion"], finding["cue"], site, finding["score"]


def write_table(path: Path, tagged: Iterable[Tagged], format: str) -> None:
    """Write `note_id`, the kept columns (as the first note names them) and `FINDING_COLUMNS`."""
    tagged = iter(tagged)
    head = list(islice(tagged, 1))
    kept_columns = [name for note, _ in head for name in note.columns]
    names = ["note_id", *(kept_name(name, TABLE_COLUMNS) for name in kept_columns), *FINDING_COLUMNS]
    TABLE_WRITERS[format](path, names, _rows(chain(head, tagged), kept_columns))


def _rows(tagged: Iterable[Tagged], kept_columns: Sequence[str]) -> Iterator[Row]:
    for note, findings in tagged:
        kept = [None if value is None else str(value) for value in map(note.columns.get, kept_columns)]
        for finding in findings:
            yield [_encodable(c) if isinstance(c, str) else c for c in (note.id, *kept, *finding_cells(finding))]


def _encodable(text: str) -> str:
    """Spell out lone surrogates, which no table format can hold."""
    return text.encode("utf-8", "backslashreplace").decode()


def _write_csv(path: Path, names: Row, rows: Iterator[Row]) -> None:
    def guarded(row: Row) -> Row:
        return [f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row]

    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the BOM to read Chinese
        writer = csv.writer(file)
        writer.writerow(guarded(names))
        writer.writerows(map(guarded, islice(rows, EXCEL_ROWS - 1)))
        if overflow := next(rows, None):
            logger.warning("the CSV has more rows than Excel shows (%s); .xlsx splits them into sheets", EXCEL_ROWS)
            writer.writerow(guarded(overflow))
            writer.writerows(map(guarded, rows))


def _write_xlsx(path: Path, names: Row, rows: Iterator[Row]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)

    def cell(value: Any, name: str) -> Any:
        if not isinstance(value, str):
            return value
        escaped = EXCEL_ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
        if len(escaped) > EXCEL_CELL_LENGTH:
            raise CnerError(f"a value of column {name} is too long for an Excel cell; write .csv or .parquet instead")
        if not value.startswith((*FORMULA_STARTS, "#")):  # openpyxl takes "#N/A" for an error code
            return escaped
        text = WriteOnlyCell(book.worksheets[-1], escaped)
        text.data_type = "s"
        text.quotePrefix = True  # it stays text when someone edits the cell, too
        return text

    def add_sheet() -> Any:
        sheet = book.create_sheet(f"findings {len(book.worksheets) + 1}" if book.worksheets else "findings")
        sheet.freeze_panes = "A2"
        sheet.append(list(map(cell, names, names)))
        return sheet

    with ExitStack() as open_sheets:  # left to the garbage collector after an error, they print a traceback
        sheet = open_sheets.enter_context(closing(add_sheet()))
        for index, row in enumerate(rows):
            if index and index % (EXCEL_ROWS - 1) == 0:
                sheet = open_sheets.enter_context(closing(add_sheet()))
            sheet.append(list(map(cell, row, names)))
    if len(book.worksheets) > 1:
        logger.info("the findings fill %d sheets, because of Excel's row limit", len(book.worksheets))
    book.save(path)


def _write_parquet(path: Path, names: Row, rows: Iterator[Row]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema = pa.schema([(name, FINDING_COLUMNS.get(name, "string")) for name in names])
    with path.open("wb") as file, pq.ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, PARQUET_GROUP_ROWS)):
            writer.write_table(pa.table(list(zip(*group, strict=True)), schema=schema))


TABLE_WRITERS = {"csv": _write_csv, "xlsx": _write_xlsx, "parquet": _write_parquet}

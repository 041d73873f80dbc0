"""The rows of tables whose cells have types: JSON, Parquet and xlsx."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hf_cner.data.notes import BadRow
from hf_cner.io.files import library_errors
from hf_cner.io.json_rows import Row, read_json_rows
from hf_cner.model.errors import CnerError

CellRow = tuple[int, Any]  # a line or row number, and a sequence of values

ABSENT = object()  # in place of a key that a JSON object lacks

_PARQUET_BATCH_ROWS = 256
_JSON_ROWS_SEARCHED = 100


def json_table(path: Path, encoding: str | None) -> tuple[list[str], Iterator[CellRow | BadRow]]:
    """The keys of the first objects, and each object's values for them."""
    rows = map(_flattened, read_json_rows(path, encoding))
    head = list(islice(rows, _JSON_ROWS_SEARCHED))
    objects = [row[1] for row in head if not isinstance(row, BadRow)]
    keys = list(dict.fromkeys(chain.from_iterable(objects)))
    if head and not keys:
        raise CnerError(str(head[0]) if isinstance(head[0], BadRow) else f"{path}: its objects are empty")

    def as_cells(row: Row | BadRow) -> CellRow | BadRow:
        if isinstance(row, BadRow):
            return row
        source, record = row
        line = int(source.rpartition(":")[2])
        return line, [record.get(key, ABSENT) for key in keys]

    return keys, map(as_cells, chain(head, rows))


def _flattened(row: Row | BadRow) -> Row | BadRow:
    """A Label Studio task has its columns under "data"."""
    if isinstance(row, BadRow):
        return row
    source, record = row
    return (source, record | record["data"]) if isinstance(record.get("data"), dict) else row


def parquet_table(path: Path, wanted: list[str] | None = None) -> tuple[list[str], Iterator[CellRow]]:
    """The names and the rows of the `wanted` columns, or of all."""
    import pyarrow.parquet

    with library_errors(path, "Parquet"):
        names = wanted or pyarrow.parquet.read_schema(path).names

    def rows() -> Iterator[tuple[Any, ...]]:
        # Without these settings, a whole row group is read at once.
        with (
            library_errors(path, "Parquet"),
            pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file,
        ):
            for batch in file.iter_batches(_PARQUET_BATCH_ROWS, columns=names, use_threads=False):
                yield from zip(*(batch[name].to_pylist() for name in names), strict=True)

    return names, enumerate(rows(), 1)


def sheets(path: Path) -> Iterator[tuple[str, Iterator[CellRow]]]:
    """Each sheet's name, as `book.xlsx[Sheet1]`, and its rows that are not blank."""
    import openpyxl

    with library_errors(path, "an xlsx workbook"), path.open("rb") as stream:
        with warnings.catch_warnings(action="ignore"):  # they are about styles
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        with closing(workbook):
            for sheet in workbook.worksheets:
                yield f"{path}[{sheet.title}]", _sheet_rows(sheet, path)


def _sheet_rows(sheet: Any, path: Path) -> Iterator[CellRow]:
    with library_errors(path, "an xlsx workbook"):
        sheet.reset_dimensions()  # some programs state a wrong size, and rows past it would be lost
        for number, row in enumerate(sheet.iter_rows(), 1):
            cells = [_shown(cell) for cell in row]
            if any(cell is not None and str(cell).strip() for cell in cells):
                yield number, cells


def _shown(cell: Any) -> Any:
    """A cell's value as Excel shows it, where that matters: 7 in the format 000 is "007", and 1.1 in 00.00 "01.10"."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return unescape(value)  # a carriage return is stored as _x000D_
    if type(value) in (int, float) and (zeros := re.fullmatch(r"00+(?:\.(0+))?", cell.number_format or "")):
        width, decimals = len(zeros[0]), len(zeros[1] or "")
        return f"{value:0{width}.{decimals}f}"
    return value

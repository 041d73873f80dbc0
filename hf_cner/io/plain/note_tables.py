"""Unlabelled notes from tables: CSV, TSV, xlsx, Parquet and JSON."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.cells import as_text, note_text, plain
from hf_cner.io.columns import Columns, Positions
from hf_cner.io.delimited import HEADER_SEARCH_ROWS, read_delimited
from hf_cner.io.files import library_errors
from hf_cner.io.json_rows import read_json_rows
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

Cells = tuple[str, Sequence[Any]]  # "file:line", and the row's values

_PARQUET_BATCH_ROWS = 256
_JSON_ROWS_SEARCHED = 100


def _notes(
    rows: Iterable[Cells | BadRow], at: Positions, prefix: str, numbers: Iterator[int], tally: Tally
) -> Iterator[Note | BadRow]:
    """Without an id column, a note's id is its place among the rows."""
    for row, number in zip(rows, numbers, strict=False):
        if isinstance(row, BadRow):
            yield row
            continue
        source, cells = row
        try:
            text = cells[at.text]
            note_id = f"{prefix}{number}" if at.id is None else as_text(cells[at.id])
            kept = {name: plain(cells[position]) for name, position in at.kept.items()} if at.kept else {}
            note = Note(note_id, "" if text is None else note_text(text), [], source, None, kept)
        except (CnerError, RecursionError) as error:
            yield BadRow(source, str(error))
            continue
        if not note_id:
            note.id = f"{prefix}row {number}"
            tally.add('rows with an empty id, which are called "row N"', source)
        yield note


def read_csv(path: Path, columns: Columns, prefix: str, tally: Tally) -> Iterator[Note | BadRow]:
    rows = read_delimited(path, columns)
    first = next(rows)
    if isinstance(first, BadRow):
        raise CnerError(str(first))
    header_line, header = first
    at = columns.locate(header, f"{path}:{header_line}")
    if header_line > 1:
        tally.add("lines above the header, skipped", f"{path}:1", header_line - 1)
    width = max(index for index, name in enumerate(header) if name.strip()) + 1
    name = str(path)

    def checked() -> Iterator[Cells | BadRow]:
        for row in rows:
            if isinstance(row, BadRow):
                yield row
                continue
            number, cells = row
            if not any(map(str.strip, cells)):
                continue
            source = f"{name}:{number}"
            if len(cells) <= at.text or (len(cells) > width and any(map(str.strip, cells[width:]))):
                yield BadRow(source, f"the row has {len(cells)} cells and the header {width}; is a note not quoted?")
            elif cells == header:
                tally.add("repeated headers, skipped", source)
            elif len(cells) < width:
                tally.add("rows with fewer cells than the header, read as ending in empty cells", source)
                yield source, cells + [""] * (width - len(cells))
            else:
                yield source, cells

    yield from _notes(checked(), at, prefix, count(1), tally)


def read_json(path: Path, columns: Columns, prefix: str, tally: Tally) -> Iterator[Note | BadRow]:
    rows = (
        row
        if isinstance(row, BadRow) or not isinstance(row[1].get("data"), dict)
        else (row[0], row[1] | row[1]["data"])
        for row in read_json_rows(path)  # a Label Studio task has its columns under "data"
    )
    head = list(islice(rows, _JSON_ROWS_SEARCHED))
    keys = list(dict.fromkeys(key for row in head if not isinstance(row, BadRow) for key in row[1]))
    if not keys:
        if head:
            raise CnerError(str(head[0]) if isinstance(head[0], BadRow) else f"{path}: its objects are empty")
        return
    at = columns.locate(keys, str(path))
    text_key = keys[at.text]

    def cells() -> Iterator[Cells | BadRow]:
        for row in chain(head, rows):
            if isinstance(row, BadRow):
                yield row
            elif text_key in row[1]:
                yield row[0], list(map(row[1].get, keys))
            else:
                yield BadRow(row[0], "the row has no text")

    yield from _notes(cells(), at, prefix, count(1), tally)


def read_parquet(path: Path, columns: Columns, prefix: str, tally: Tally) -> Iterator[Note | BadRow]:
    import pyarrow.parquet

    # Without these settings, a whole row group is read at once.
    with (
        library_errors(path, "Parquet"),
        pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file,
    ):
        names = file.schema_arrow.names
        at = columns.locate(names, str(path))
        wanted = [name for index, name in enumerate(names) if index in (at.text, at.id, *at.kept.values())]
        batches = file.iter_batches(_PARQUET_BATCH_ROWS, columns=wanted, use_threads=False)
        rows = (row for batch in batches for row in zip(*(batch[name].to_pylist() for name in wanted), strict=True))
        name = str(path)
        cells = ((f"{name}:{number}", row) for number, row in enumerate(rows, 1))
        yield from _notes(cells, columns.locate(wanted, name), prefix, count(1), tally)


def read_xlsx(path: Path, columns: Columns, prefix: str, tally: Tally) -> Iterator[Note | BadRow]:
    """Every sheet that has a text column."""
    import openpyxl

    with library_errors(path, "an xlsx workbook"), path.open("rb") as stream:
        with warnings.catch_warnings(action="ignore"):  # they are about styles
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        numbers, found = count(1), False
        with closing(workbook):
            for sheet in workbook.worksheets:
                name = f"{path}[{sheet.title}]"
                rows = _sheet_rows(sheet, name)
                head = list(islice(rows, HEADER_SEARCH_ROWS))
                header = columns.find_header([cells for _, cells in head])
                if header is None:
                    if head:
                        tally.add("sheets without a text column, skipped", name)
                    continue
                found, index = True, header[1]
                for source, _ in head[:index]:
                    tally.add("lines above the header, skipped", source)
                source, names = head[index]
                at = columns.locate(names, source)
                body = _sheet_body(chain(head[index + 1 :], rows), names, at, tally)
                yield from _notes(body, at, prefix, numbers, tally)
        if not found:
            raise columns.no_text_column(path)


def _sheet_rows(sheet: Any, name: str) -> Iterator[tuple[str, list[Any]]]:
    sheet.reset_dimensions()  # some programs state a wrong size, and rows past it would be lost
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row]
        if any(cell is not None and str(cell).strip() for cell in cells):
            yield f"{name}:{number}", cells


def _shown(cell: Any) -> Any:
    """A cell's value as Excel shows it, where that matters: 7 in the format 000 is "007"."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return unescape(value)  # a carriage return is stored as _x000D_
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return value


def _sheet_body(
    rows: Iterable[tuple[str, list[Any]]], header: list[Any], at: Positions, tally: Tally
) -> Iterator[Cells]:
    for source, cells in rows:
        if cells == header:
            tally.add("repeated headers, skipped", source)
            continue
        cells += [None] * (len(header) - len(cells))
        if not isinstance(cells[at.text], str):
            cells[at.text] = as_text(cells[at.text])  # Excel makes a number of whatever looks like one
        yield source, cells

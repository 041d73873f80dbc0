"""Unlabelled notes from tables: CSV, TSV, xlsx, Parquet and JSON."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.cells import as_text, note_text, plain
from hf_cner.io.plain.columns import Columns, Header, Positions
from hf_cner.io.plain.delimited import Delimited, is_key
from hf_cner.io.plain.text_tables import HEADER_SEARCH_ROWS
from hf_cner.io.plain.typed_tables import ABSENT, CellRow, json_table, parquet_table, sheets
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

Notes = Iterator[Note | BadRow]
CellRows = Iterator[CellRow | BadRow]

TEXT_COLUMN = "text_column"  # the carried column that tells a row's notes apart, if it has several

_SAMPLE_ROWS = 30


@dataclass
class TableNotes:
    """Reads one file. Without an id column, a note's id is `prefix` and its place among the rows."""

    path: Path
    columns: Columns
    prefix: str
    tally: Tally
    _places: Iterator[int] = field(default_factory=lambda: count(1))

    def from_delimited(self, table: Delimited, header: Header) -> Notes:
        if table.first_line > 1:
            self.tally.add("lines above the header, skipped", f"{self.path}:1", table.first_line - 1)
        rows: CellRows = (row for row in table.rows() if isinstance(row, BadRow) or any(map(str.strip, row[1])))
        header_rows = []
        for row in islice(rows, header.last - header.first + 1):
            if isinstance(row, BadRow):
                raise CnerError(str(row))
            header_rows.append(row[1])
        at, rows = self._locate(header.names, rows, f"{self.path}:{table.first_line}")
        rows = self._without_headers(rows, header_rows, str(self.path))
        return self._notes(self._as_wide_as(header.names, rows, at), at, str(self.path))

    def from_json(self, encoding: str | None) -> Notes:
        keys, rows = json_table(self.path, encoding)
        if keys:
            at, rows = self._locate(keys, rows, str(self.path))
            yield from self._notes((self._with_nulls(row, at) for row in rows), at, str(self.path))

    def from_parquet(self) -> Notes:
        names, rows = parquet_table(self.path)
        at, _ = self._locate(names, rows, str(self.path))
        used = {at.id, *at.texts.values(), *at.kept.values()}  # the other columns may be large
        names, rows = parquet_table(self.path, [name for index, name in enumerate(names) if index in used])
        at = Columns(list(at.texts), self.columns.id, self.columns.kept).locate(names, [], str(self.path))
        return self._notes(rows, at, str(self.path))

    def from_xlsx(self) -> Notes:
        """Every sheet that has a text column."""
        found = False
        for name, cells in sheets(self.path):
            head = list(islice(cells, HEADER_SEARCH_ROWS))
            header = self.columns.find_header([row for _, row in head])
            if header is None:
                if head:
                    self.tally.add("sheets without a text column, skipped", name)
                continue
            found = True
            for number, _ in head[: header.first]:
                self.tally.add("lines above the header, skipped", f"{name}:{number}")
            at, rows = self._locate(header.names, chain(head[header.last + 1 :], cells), name)
            rows = self._without_headers(rows, [row for _, row in head[header.first : header.last + 1]], name)
            yield from self._notes((_sheet_row(row, header, at) for row in rows), at, name)
        if not found:
            raise self.columns.no_text_column(self.path)

    def _locate(self, names: Sequence[str], rows: CellRows, source: str) -> tuple[Positions, CellRows]:
        """The columns to read, and the rows again."""
        head = list(islice(rows, _SAMPLE_ROWS))
        at = self.columns.locate(names, [row[1] for row in head if not isinstance(row, BadRow)], source)
        ids = "the rows' places" if at.id is None else names[at.id].strip()
        if list(at.texts) != ["text"] or ids != "id":
            self.tally.tell(f"the text is read from {', '.join(at.texts)}, and the id from {ids}", self.path)
        return at, chain(head, rows)

    def _without_headers(self, rows: CellRows, header_rows: list[Any], name: str) -> CellRows:
        for row in rows:
            if not isinstance(row, BadRow) and row[1] in header_rows:
                self.tally.add("repeated headers, skipped", f"{name}:{row[0]}")
            else:
                yield row

    def _as_wide_as(self, names: list[str], rows: CellRows, at: Positions) -> CellRows:
        """Some programs leave out empty cells at the end. A short row may also be a piece of an unquoted note."""
        width = max(index for index, name in enumerate(names) if name.strip()) + 1
        needed = max(min(at.texts.values()), at.id or 0) + 1
        last_first_cell = ""
        for row in rows:
            if isinstance(row, BadRow):
                yield row
                continue
            number, cells = row
            source = f"{self.path}:{number}"
            lacks_its_key = len(cells) < width and is_key(last_first_cell) and not is_key(cells[0])
            if len(cells) < needed or lacks_its_key or any(map(str.strip, cells[width:])):
                yield BadRow(source, f"the row has {len(cells)} cells and the header {width}; is a note not quoted?")
                continue
            last_first_cell = cells[0]
            if len(cells) < width:
                self.tally.add("rows with fewer cells than the header, read as ending in empty cells", source)
            yield number, cells + [""] * (width - len(cells))

    def _with_nulls(self, row: CellRow | BadRow, at: Positions) -> CellRow | BadRow:
        if isinstance(row, BadRow) or ABSENT not in row[1]:
            return row
        number, values = row
        if all(values[position] is ABSENT for position in at.texts.values()):
            return BadRow(f"{self.path}:{number}", "the row has no text")
        return number, [None if value is ABSENT else value for value in values]

    def _notes(self, rows: Iterable[CellRow | BadRow], at: Positions, name: str) -> Notes:
        for row, place in zip(rows, self._places, strict=False):
            if isinstance(row, BadRow):
                yield row
                continue
            number, cells = row
            source = f"{name}:{number}"
            try:
                note_id = f"{self.prefix}{place}" if at.id is None else as_text(cells[at.id])
                kept = {column: plain(cells[position]) for column, position in at.kept.items()}
                texts = ["" if cells[index] is None else note_text(cells[index]) for index in at.texts.values()]
            except (CnerError, RecursionError) as error:
                yield BadRow(source, str(error))
                continue
            if not note_id:
                note_id = f"{self.prefix}row {place}"
                self.tally.add('rows with an empty id, which are called "row N"', source)
            for heading, text in zip(at.texts, texts, strict=True):
                columns = kept if len(texts) == 1 else kept | {TEXT_COLUMN: heading}
                yield Note(note_id, text, source=source, columns=columns, heading=heading)


def _sheet_row(row: CellRow | BadRow, header: Header, at: Positions) -> CellRow | BadRow:
    if not isinstance(row, BadRow):
        cells = row[1]
        cells += [None] * (len(header.names) - len(cells))
        for position in at.texts.values():
            if not isinstance(cells[position], str):
                cells[position] = as_text(cells[position])  # Excel makes a number of whatever looks like one
    return row

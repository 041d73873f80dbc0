"""CSV and TSV, streamed, in which a broken row costs only itself."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from hf_cner.data.notes import BadRow
from hf_cner.io.text_files import MARKDOWN_FENCE, MAX_ROW_LENGTH, ROW_TOO_LONG, read_lines

Line = tuple[int, str | None]
TextRow = tuple[int, list[str]]  # the line on which a row begins, and its cells

SEPARATORS = "\t,;|，"
NO_SEPARATOR = "\udcfe"  # never in decoded text: in a table of one column, a comma is part of the note

_OFTEN_UNQUOTED = ("\t", "|", NO_SEPARATOR)  # databases write these without quoting, so a quote may be just a quote
_KEY = re.compile(r"\s*[A-Za-z_-]{0,20}\d[\w :./-]{0,40}", re.ASCII)


def is_key(cell: str) -> bool:
    """Whether the cell is an id or a date."""
    return bool(_KEY.fullmatch(cell))


def have_key_column(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the rows are equally wide and some column holds only ids or dates, as the lines of a note do not."""
    if len(set(map(len, rows))) != 1 or len(rows[0]) < 2:
        return False
    return any(all(map(is_key, column)) for column in zip(*rows, strict=True))


def first_lines(path: Path, encoding: str | None, count: int) -> list[str]:
    """For `preview`: a long line is cut, and one past the limit is blank."""
    return [(line or "\n")[:100_000] for _, line in islice(read_lines(path, encoding), count)]


def preview(lines: list[str], separator: str) -> list[TextRow]:
    """The rows that are not blank, as they would be with this separator."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, start = [], 1
    with suppress(csv.Error):
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append((start, cells))
            start = reader.line_num + 1
    return rows


@dataclass(frozen=True)
class Delimited:
    """A text table, from `first_line` on."""

    path: Path
    encoding: str | None
    separator: str
    first_line: int = 1
    padded: bool = False  # a blank follows each separator

    def rows(self) -> Iterator[TextRow | BadRow]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
        lines = islice(read_lines(self.path, self.encoding), self.first_line - 1, None)
        again: list[Line] = []
        while True:
            taken: list[Line] = []  # the lines of the row being read
            try:
                for cells in self._reader(_feed(chain(again, lines), taken)):
                    if len(taken) > 1 and self._are_rows(taken):
                        yield from map(self._alone, taken)
                    elif not MARKDOWN_FENCE.fullmatch("".join(cells).strip()):
                        first_number, _ = taken[0]
                        yield first_number, cells
                    taken.clear()
                return
            except csv.Error:
                # An unclosed quote swallowed these lines. Only the last can begin a row of several lines: a quote
                # that another opened would run into the same fault, and trying each would take quadratic time.
                again = [taken.pop()] if len(taken) > 1 else []
                yield from map(self._alone, taken)

    def _reader(self, lines: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(lines, strict=True, delimiter=self.separator, skipinitialspace=self.padded)

    def _split(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.separator)

    def _are_rows(self, taken: list[Line]) -> bool:
        """Whether two stray quotes have paired up across rows."""
        return self.separator in _OFTEN_UNQUOTED and have_key_column([self._split(line or "") for _, line in taken])

    def _alone(self, numbered: Line) -> TextRow | BadRow:
        number, line = numbered
        if line is None:
            return BadRow(f"{self.path}:{number}", ROW_TOO_LONG)
        with suppress(csv.Error):
            return number, next(self._reader(iter([line])))
        if self.separator in _OFTEN_UNQUOTED:
            return number, self._split(line)
        return BadRow(f"{self.path}:{number}", "a quote is not closed, or is not doubled inside a quoted cell")


def _feed(lines: Iterator[Line], taken: list[Line]) -> Iterator[str]:
    """The lines for a CSV reader, each also put in `taken`, which the caller empties after a row."""
    length = 0
    for number, line in lines:
        if not taken:  # a new row begins
            length = 0
        length += len(line or "")
        taken.append((number, line))
        if line is None or length > MAX_ROW_LENGTH:
            raise csv.Error
        yield line

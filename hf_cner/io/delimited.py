"""CSV and TSV, streamed, in which a broken row costs only itself."""

import csv
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from hf_cner.data.notes import BadRow
from hf_cner.io.columns import Columns
from hf_cner.io.files import MAX_ROW_LENGTH, ROW_TOO_LONG, read_lines
from hf_cner.model.errors import CnerError

HEADER_SEARCH_ROWS = 30

_SEPARATORS = ",\t;|，"
_NO_SEPARATOR = "\udcfe"  # never in decoded text: in a table of one column, a comma is part of the note


def read_delimited(path: Path, columns: Columns) -> Iterator[tuple[int, list[str]] | BadRow]:
    """The header and then each row, with the line on which it begins."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
    first_line, dialect = _find_header(path, columns)
    lines = islice(read_lines(path), first_line - 1, None)
    again: deque[tuple[int, str | None]] = deque()
    taken: list[tuple[int, str | None]] = []  # the lines of the row being read

    def feed() -> Iterator[str]:
        length = 0
        while numbered := again.popleft() if again else next(lines, None):
            length = length if taken else 0
            taken.append(numbered)
            line = numbered[1]
            if line is None or (length := length + len(line)) > MAX_ROW_LENGTH:
                raise csv.Error
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), strict=True, **dialect):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error:
            # An unclosed quote swallows the lines after it, so they are read again as rows of their own.
            number, line = taken[0]
            again.extendleft(reversed(taken[1:]))
            taken.clear()
        if line is None:
            yield BadRow(f"{path}:{number}", ROW_TOO_LONG)
        elif dialect["delimiter"] in ("\t", _NO_SEPARATOR) and line.count('"') % 2 == 0:
            yield number, line.rstrip("\r\n").split(dialect["delimiter"])  # databases write TSV without quoting
        else:
            yield BadRow(f"{path}:{number}", "a quote is not closed, or is not doubled inside a quoted cell")


def _find_header(path: Path, columns: Columns) -> tuple[int, dict[str, Any]]:
    head = [(line or "\n")[:100_000] for _, line in islice(read_lines(path), HEADER_SEARCH_ROWS)]
    if not any(map(str.strip, head)):
        raise CnerError(f"{path}: the table is empty")
    found = []
    for separator in _SEPARATORS:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        rows, starts = [], [1]
        with suppress(csv.Error):
            for cells in reader:
                rows.append(cells)
                starts.append(reader.line_num + 1)
        if header := columns.find_header(rows):
            rank, index = header
            found.append((rank, starts[index], -len(rows[index]), separator))
    if not found:
        raise columns.no_text_column(path)
    _, line, negative_width, separator = min(found)
    padded = head[line - 1].count(separator) == head[line - 1].count(separator + " ") > 0
    return line, {"delimiter": _NO_SEPARATOR if negative_width == -1 else separator, "skipinitialspace": padded}

"""The cells of a table in any format, with no meaning given to its columns."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from hf_cner.data.notes import BadRow
from hf_cner.io.cells import as_text
from hf_cner.io.files import StrPath, existing
from hf_cner.io.plain.delimited import SEPARATORS, Delimited, TextRow, first_lines, preview
from hf_cner.io.plain.kinds import kind_of, real_suffix
from hf_cner.io.plain.typed_tables import ABSENT, CellRow, json_table, parquet_table, sheets
from hf_cner.model.errors import CnerError

_LINES_SAMPLED = 1000


def read_grids(path: StrPath, encoding: str | None = None) -> Iterator[tuple[str, Iterator[TextRow]]]:
    """The file, or each of its sheets: a name for messages, and the number and trimmed cells of each row with any.

    JSON and Parquet give their column names first, as row 0. A row that cannot be read raises CnerError.

    >>> [(name, next(rows)) for name, rows in read_grids("examples/codes.csv")]
    [('examples/codes.csv', (1, ['code', 'name']))]
    """
    path = existing(path)
    kind = kind_of(path, encoding)
    rows: Iterable[CellRow | BadRow]
    if kind == "xlsx":
        yield from ((name, _as_texts(cells, name)) for name, cells in sheets(path))
        return
    if kind == "text":
        rows = _headless_table(path, encoding).rows()
    else:
        names, body = json_table(path, encoding) if kind == "json" else parquet_table(path)
        rows = chain([(0, names)], body)
    yield str(path), _as_texts(rows, str(path))


def _as_texts(rows: Iterable[CellRow | BadRow], name: str) -> Iterator[TextRow]:
    for row in rows:
        if isinstance(row, BadRow):
            raise CnerError(str(row))
        number, values = row
        try:
            cells = ["" if value is ABSENT else as_text(value) for value in values]
        except CnerError as error:
            raise CnerError(f"{name}:{number}: {error}") from None
        if any(cells):
            yield number, cells


def _headless_table(path: Path, encoding: str | None) -> Delimited:
    """The separator is the one that cuts most rows alike. Failing that it is a tab, which no cell holds by chance."""
    lines = [line for line in first_lines(path, encoding, _LINES_SAMPLED) if not line.startswith("#")]
    is_csv = real_suffix(path) == ".csv"

    def rows_cut_alike(separator: str) -> int:
        widths = [len(cells) for _, cells in preview(lines, separator)]
        alike = max(Counter(width for width in widths if width > 1).values(), default=0)
        expected = separator == "\t" or (is_csv and separator == ",")
        return alike if expected or alike > max(1, len(widths) / 2) else 0

    separator = max(SEPARATORS, key=rows_cut_alike)
    return Delimited(path, encoding, separator, padded=True)

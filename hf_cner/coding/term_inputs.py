"""The terms to code, from a file. They are read as notes are, but their column has other names, or none."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.plain.column_names import may_hold_text, simplified
from hf_cner.io.plain.grids import read_grids
from hf_cner.io.plain.inputs import read_inputs
from hf_cner.io.plain.kinds import GRID_SUFFIXES, real_suffix
from hf_cner.model.errors import CnerError

_TERM_HEADING = re.compile(
    "terms?|mention|原始?词|(原始|临床|入院|出院|主要)?(诊断|疾病|手术|操作|药品|药物|术语)(名称)?"
)
_ROWS_SAMPLED = 30


def read_terms(
    path: Path,
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    keep_columns: Sequence[str] = (),
    encoding: str | None = None,
) -> Iterator[Note | BadRow]:
    """Each line of a text file, or a column of a table. A table of one column needs no header."""
    rows = [] if text_column or path.is_dir() else _first_rows(path, encoding)
    if rows:
        header = max(rows[:2], key=lambda cells: sum(map(bool, cells)))  # a title may stand above it
        named = [cell for cell in header if _TERM_HEADING.fullmatch(simplified(cell))]
        rivals = [cell for cell in header if cell not in named and may_hold_text(simplified(cell))]
        is_list = real_suffix(path) in GRID_SUFFIXES and not any(cell for cells in rows for cell in cells[1:])
        if len(named) == 1 and not rivals:
            text_column = named[0]
        elif is_list and not (rivals or id_column or keep_columns):
            return _listed_terms(path, encoding)
    return read_inputs(
        path, lines=True, text_column=text_column, id_column=id_column, keep_columns=keep_columns, encoding=encoding
    )


def _first_rows(path: Path, encoding: str | None) -> list[list[str]]:
    with suppress(CnerError):  # the reader will name the fault
        for _, rows in read_grids(path, encoding):
            return [cells for _, cells in islice(rows, _ROWS_SAMPLED)]
    return []


def _listed_terms(path: Path, encoding: str | None) -> Iterator[Note | BadRow]:
    rows = ((f"{name}:{line}", cells) for name, grid in read_grids(path, encoding) for line, cells in grid)
    for place, (source, cells) in enumerate(rows, 1):
        if any(cells[1:]):
            yield BadRow(source, "the row has several cells, and the first rows have one")
        else:
            yield Note(str(place), cells[0], source=source)

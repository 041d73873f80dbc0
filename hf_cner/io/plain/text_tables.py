"""Whether a text file is a table of notes, and if so where its header is and what parts its cells."""

from collections.abc import Sequence
from pathlib import Path

from hf_cner.io.plain.column_names import ID_NAMES, TEXT_NAMES, comma_parts, could_be_a_name, may_hold_text, simplified
from hf_cner.io.plain.columns import Columns, Header
from hf_cner.io.plain.delimited import NO_SEPARATOR, SEPARATORS, Delimited, first_lines, have_key_column, preview
from hf_cner.model.errors import CnerError

HEADER_SEARCH_ROWS = 30

_MOST_TITLE_ROWS = 3


def find_table(path: Path, encoding: str | None, columns: Columns) -> tuple[Delimited, Header]:
    lines = first_lines(path, encoding, HEADER_SEARCH_ROWS)
    if not any(map(str.strip, lines)):
        raise CnerError(f"{path}: the table is empty")
    found = []
    for separator in SEPARATORS:
        rows = preview(lines, separator)
        if header := columns.find_header([cells for _, cells in rows]):
            line, _ = rows[header.first]
            found.append((line, separator, header))
    if not found:
        raise columns.no_text_column(path)
    line, separator, header = min(found, key=_surest_then_first_then_widest)
    padded = lines[line - 1].count(separator) == lines[line - 1].count(separator + " ") > 0
    return Delimited(path, encoding, separator if len(header.names) > 1 else NO_SEPARATOR, line, padded), header


def _surest_then_first_then_widest(candidate: tuple[int, str, Header]) -> tuple[int, int, int]:
    line, _, header = candidate
    return header.rank, line, -len(header.names)


def looks_like_table(head: str, text_names: Sequence[str], *, headless: bool) -> bool:
    """Whether a file that begins so is a table, whatever it is called. A note that holds a table is still a note.

    With `headless`, rows that each have an id make a table even under no known header.
    """
    lines = head.splitlines(keepends=True)[:HEADER_SEARCH_ROWS]
    for separator in SEPARATORS:
        if separator not in head:
            continue
        rows = [cells for _, cells in preview(lines, separator)]
        for index, row in enumerate(rows[: _MOST_TITLE_ROWS + 1]):
            if _is_header(row, text_names):
                return True
            if headless and index == 0 and _are_records(rows, separator):
                return True
            if "。" in "".join(row):  # a sentence, and no title
                break
    return len(lines) > 1 and simplified(lines[0]) == "text"


def _is_header(row: list[str], text_names: Sequence[str]) -> bool:
    names = [name for name in map(simplified, row) if name]
    if len(names) < 2 or not all(map(could_be_a_name, names)):
        return False
    has_id = any(name in ID_NAMES for name in names)
    has_text = any(simplified(name) in names for name in (*comma_parts(text_names), *TEXT_NAMES))
    return has_text or (has_id and any(map(may_hold_text, names)))


def _are_records(rows: list[list[str]], separator: str) -> bool:
    """The first row may be a header, and the last may be cut short."""
    is_numbered_list = separator == "," and len(rows[0]) == 2 and rows[0][0] == "1"
    if separator == "，" or is_numbered_list:
        return False
    body = rows[1:-1] if len(rows) > 10 else rows[1:]
    if not body or len(rows[0]) != len(body[0]):
        return False
    return have_key_column([rows[0], *body]) or (len(body) > 1 and have_key_column(body))

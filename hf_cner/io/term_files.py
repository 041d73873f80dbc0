"""A user's term list."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from hf_cner.io.files import StrPath, existing
from hf_cner.io.plain.column_names import simplified
from hf_cner.io.plain.delimited import TextRow
from hf_cner.io.plain.grids import read_grids
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

Entry = tuple[str, str | None]

MAX_TERMS = 1_000_000
MAX_TERM_LENGTH = 200
MAX_DICTIONARY_BYTES = 100_000_000

_FORM = "a row must be a term, or a term and its label, unless a header names the columns `term` and `label`"
_HEADER_SEARCH_ROWS = 10
# Each in order of preference.
_TERM_NAMES = ("terms?|术语|词条|词语?|实体", "word|entity|mention|text|name|.{0,4}名称|药名|通用名")
_LABEL_NAMES = ("label|标签", "(entity)?type|category|(实体|术语)?(类型|类别)")
_KEY_NAME = re.compile(".*(id|code|编码|代码|编号|序号)|")
_TITLE = re.compile(r".*(词典|字典|词表|词库|术语表|清单|列表|目录|一览表|dictionary|list)([(:].*|[\d./年月日版v]*)")
_CODE = re.compile(r"[A-Z]?\d+(\.[\w+*]*)?", re.ASCII)
_UNCUT_COLUMNS = re.compile(r"[,，;|]\s*\D|\s[^\x00-\x7f]|\s\d+(\s[a-z]+)?$")


class _Sheet(NamedTuple):
    name: str
    rows: list[TextRow]  # those below any title or header
    has_header: bool = False
    term_position: int = 0
    label_position: int | None = 1


def read_dictionary(path: StrPath, encoding: str | None = None) -> list[Entry]:
    """The distinct (term, label) pairs of a list or a table, in order. Rows that begin with # are passed over.

    >>> _ = Path("terms.txt").write_text("维生素 B12\\t药物\\n腹痛\\n", encoding="utf-8")
    >>> read_dictionary("terms.txt")
    [('维生素 B12', '药物'), ('腹痛', None)]
    """
    path = existing(path)
    if path.stat().st_size > MAX_DICTIONARY_BYTES:
        raise CnerError(f"{path}: larger than the limit of {MAX_DICTIONARY_BYTES:,} bytes for a dictionary")
    entries: dict[Entry, None] = {}
    with Tally() as tally:
        sheets = [_find_columns(name, rows, tally) for name, rows in _uncommented(path, encoding)]
        has_header = any(sheet.has_header for sheet in sheets)
        for sheet in sheets:
            if has_header and not sheet.has_header:
                tally.add("sheets without a column of terms, skipped", sheet.name)
                continue
            for number, cells in sheet.rows:
                source = f"{sheet.name}:{number}"
                if not has_header and any(cells[2:]):
                    tally.add("dictionary rows with more than a term and a label, which alone are read", source)
                entries[_entry(cells, sheet, source)] = None
                if len(entries) > MAX_TERMS:
                    raise CnerError(f"{source}: more than the limit of {MAX_TERMS:,} terms")
    if not entries:
        raise CnerError(f"{path}: the dictionary has no terms")
    if len(entries) > 1 and not has_header and (fault := _misread_columns(list(entries))):
        raise CnerError(f"{path}: {fault}; {_FORM}")
    return list(entries)


def _misread_columns(entries: list[Entry]) -> str | None:
    """One entry may look like any of these. If nearly all do, they would never match."""
    terms, labels = {term for term, _ in entries}, {label for _, label in entries if label}

    def nearly_all(test: Callable[[str], object]) -> bool:
        return sum(bool(test(term)) for term in terms) > 0.9 * len(terms)

    if not labels and nearly_all(_UNCUT_COLUMNS.search):
        return "the columns are not separated by tabs or commas"
    if nearly_all(_CODE.fullmatch):
        return "the first column holds codes or numbers"
    if len(labels) > max(2, len(terms)):
        return "there are more labels than terms, so the columns seem swapped"
    return None


def _uncommented(path: StrPath, encoding: str | None) -> Iterator[tuple[str, list[TextRow]]]:
    for name, rows in read_grids(path, encoding):
        if kept := [(number, cells) for number, cells in rows if not cells[0].startswith("#")]:
            yield name, kept


def _position(names: list[str], patterns: tuple[str, ...]) -> int | None:
    found = (index for pattern in patterns for index, name in enumerate(names) if re.fullmatch(pattern, name))
    return next(found, None)


def _find_columns(name: str, rows: list[TextRow], tally: Tally) -> _Sheet:
    for index, (number, header) in enumerate(rows[:_HEADER_SEARCH_ROWS]):
        names = [simplified(cell) for cell in header]
        term, label = _position(names, _TERM_NAMES), _position(names, _LABEL_NAMES)
        # A label may itself be called 药品名称, so a later column needs a second known name beside it.
        is_sure = term == 0 or label is not None or bool(_KEY_NAME.fullmatch(names[0]))
        if term is not None and is_sure and (index == 0 or sum(map(bool, names)) > 1):
            if index:
                tally.add("lines above the header, skipped", f"{name}:1", index)
            labels = "no column" if label is None else header[label]
            tally.tell(f"the terms are read from {header[term]}, and their labels from {labels}", name)
            body = [(line, cells) for line, cells in rows[index + 1 :] if cells != header]
            return _Sheet(name, body, has_header=True, term_position=term, label_position=label)
        if number == 0:  # the keys of JSON, or the columns of Parquet
            raise CnerError(f"{name}: no column is called `term`")
    if _has_title(rows):
        tally.add("titles above the terms, skipped", f"{name}:{rows[0][0]}")
        return _Sheet(name, rows[1:])
    return _Sheet(name, rows)


def _has_title(rows: list[TextRow]) -> bool:
    """A first row of one cell is a title if it is worded as one, or if it alone lacks a label."""
    (_, first), *others = rows
    if any(first[1:]) or not others:
        return False
    lacks_label_alone = len(others) > 1 and all(any(cells[1:]) for _, cells in others)
    return lacks_label_alone or bool(_TITLE.fullmatch(simplified(first[0])))


def _entry(cells: list[str], sheet: _Sheet, source: str) -> Entry:
    def cell(position: int | None) -> str:
        return cells[position] if position is not None and position < len(cells) else ""

    term, label = cell(sheet.term_position), cell(sheet.label_position)
    if max(len(term), len(label)) > MAX_TERM_LENGTH:
        raise CnerError(f"{source}: a term or label is longer than the limit of {MAX_TERM_LENGTH} characters")
    if not term:
        raise CnerError(f"{source}: the row has no term")
    if label.replace(".", "", 1).isdigit():
        raise CnerError(f"{source}: the label is a number, such as a frequency; {_FORM}")
    return term, label or None

"""A user's term list."""

import re

from hf_cner.io.files import NOT_TEXT, StrPath, existing, is_damaged, read_lines
from hf_cner.model.errors import CnerError

MAX_TERMS = 1_000_000
MAX_TERM_LENGTH = 200
MAX_DICTIONARY_BYTES = 100_000_000

_FORM = "a line must be `term` or `term<TAB>label`"
_HEADERS = {("term", "label"), ("term", "type"), ("word", "label"), ("术语", "类型"), ("术语", "标签")}


def read_dictionary(path: StrPath) -> list[tuple[str, str | None]]:
    """The distinct (term, label) pairs of a file, in order. Blank lines and lines that begin with # are passed over."""
    path = existing(path)
    if path.stat().st_size > MAX_DICTIONARY_BYTES:
        raise CnerError(f"{path}: larger than the limit of {MAX_DICTIONARY_BYTES:,} bytes for a dictionary")
    entries: dict[tuple[str, str | None], int] = {}
    for number, line in read_lines(path):
        try:
            entry = _entry(line)
        except CnerError as error:
            raise CnerError(f"{path}:{number}: {error}") from None
        if entry is None or (not entries and (entry[0].lower(), (entry[1] or "").lower()) in _HEADERS):
            continue
        entries.setdefault(entry, number)
        if len(entries) > MAX_TERMS:
            raise CnerError(f"{path}:{number}: more than the limit of {MAX_TERMS:,} terms")
    if not entries:
        raise CnerError(f"{path}: the dictionary has no terms")
    # A term may hold a comma or a space. If every one does, they are columns, and no term would ever match.
    if len(entries) > 1 and all(
        label is None and re.search(r"[,，;|]\s*\D|\s[^\x00-\x7f]", term) for term, label in entries
    ):
        raise CnerError(f"{path}:{min(entries.values())}: the columns are not separated by tabs; {_FORM}")
    return list(entries)


def _entry(line: str | None) -> tuple[str, str | None] | None:
    if line is not None and (not line.strip() or line.lstrip().startswith("#")):
        return None
    fields = [_unquoted(field.strip()) for field in (line or "").rstrip().split("\t", 2)]
    if line is None or max(map(len, fields)) > MAX_TERM_LENGTH:
        raise CnerError(f"a term or label is longer than the limit of {MAX_TERM_LENGTH} characters")
    if is_damaged(line):
        raise CnerError(NOT_TEXT)
    if len(fields) > 2 or not fields[0]:
        raise CnerError(_FORM)
    label = fields[1] if len(fields) == 2 else ""
    if label.replace(".", "", 1).isdigit():
        raise CnerError(f"the second column is a number, such as a frequency, and not a label; {_FORM}")
    return fields[0], label or None


def _unquoted(field: str) -> str:
    """Spreadsheets put quotes around a cell that holds a comma or a quote."""
    return field[1:-1].replace('""', '"').strip() if len(field) > 1 and field[0] == field[-1] == '"' else field

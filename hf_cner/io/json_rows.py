"""The objects of a JSON file, each with its line: JSON Lines, an array, or indented objects one after another."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from hf_cner.data.notes import BadRow
from hf_cner.io.text_files import MARKDOWN_FENCE, ROW_TOO_LONG, Readable, read_head, read_lines, read_text

Row = tuple[str, dict[str, Any]]  # "file:line", and the values by column

_DECODER = json.JSONDecoder(strict=False)  # scripts leave raw tabs in strings
_BETWEEN_VALUES = re.compile(rf"(?:[\s\ufeff]|{MARKDOWN_FENCE.pattern})*+")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
# An array of objects or of spaCy's pairs, or an indented object.
_DOCUMENT_START = re.compile(_BETWEEN_VALUES.pattern + r"(\[\s*([{\]]|\[\s*\")|\{[ \t]*[\r\n])")
_LINE_START = re.compile(r'\{\s*["\']|\[".*",\s*\{')  # an object, or one of spaCy's pairs
_UNPARSED = "not valid JSON"


def looks_like_json(head: str) -> bool:
    """Whether a file that begins so is JSON, even if its first lines are broken."""
    lines = islice(filter(None, map(str.strip, head.split("\n"))), 10)
    return bool(_DOCUMENT_START.match(head)) or any(map(_LINE_START.match, lines))


def read_json_rows(path: Readable, encoding: str | None) -> Iterator[Row | BadRow]:
    read = _document_rows if _DOCUMENT_START.match(read_head(path, encoding)) else _line_rows
    return read(path, encoding)


def _row(source: str, value: Any) -> Row | BadRow:
    match value:
        case [str(text), dict(annotations)]:  # spaCy's training pairs
            return source, {"text": text, **annotations}
    return (source, value) if isinstance(value, dict) else BadRow(source, "not a JSON object")


def _line_rows(path: Readable, encoding: str | None) -> Iterator[Row | BadRow]:
    name = str(path)
    for number, line in read_lines(path, encoding):
        source = f"{name}:{number}"
        if line is None:
            yield BadRow(source, ROW_TOO_LONG)
            continue
        line = line.strip().lstrip("\ufeff")  # files joined with `cat` keep their byte-order marks
        if not line or MARKDOWN_FENCE.fullmatch(line):
            continue
        try:
            yield _row(source, _DECODER.decode(line))
        except (ValueError, RecursionError):
            yield BadRow(source, _UNPARSED)


def _document_rows(path: Readable, encoding: str | None) -> Iterator[Row | BadRow]:
    text = read_text(path, encoding)
    position, in_array = 0, False
    line, counted_to = 1, 0
    while True:
        if gap := (_BETWEEN_ITEMS if in_array else _BETWEEN_VALUES).match(text, position):
            position = gap.end()
        line += text.count("\n", counted_to, position)
        counted_to = position
        if position == len(text):
            if in_array:
                yield BadRow(f"{path}:{line}", "the file ends before its JSON array does")
            return
        if text[position] == ("]" if in_array else "["):
            position, in_array = position + 1, not in_array
            continue
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            yield BadRow(f"{path}:{getattr(error, 'lineno', line)}", f"{_UNPARSED}; nothing after it can be read")
            return
        yield _row(f"{path}:{line}", value)

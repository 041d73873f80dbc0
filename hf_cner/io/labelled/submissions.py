"""Predictions in the form that CCKS-2018 asked for: a line for each note, without its text."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.labelled.ccks import SPAN_FORM
from hf_cner.io.labelled.drafts import Draft, Span
from hf_cner.io.layout import file_number
from hf_cner.io.text_files import ROW_TOO_LONG, read_lines

_SUBMISSION_ROW = re.compile(r"([^,\t]+),(.*)")
_SUBMISSION_SPAN = re.compile(r"([^\t]*)\t(\d+)\t(\d+)\t([^\t;]+)(?:;|$)")


def looks_like_submission(path: Path, encoding: str | None) -> bool:
    lines = [line.strip() for _, line in islice(read_lines(path, encoding), 50) if line and line.strip()]
    return any(re.match(r'[^,\t{\["]+,[^\t]*\t\d+\t\d+\t|\d+,$', line) for line in lines)


def read_submission(path: Path, encoding: str | None, gold: list[Note]) -> Iterator[Draft | BadRow]:
    """Rows of `id,mention TAB start TAB end TAB type;...`. The texts come from `gold`."""
    named: dict[str | None, list[Note]] = {}
    for note in gold:
        for name in {note.id, file_number(note.id)}:
            named.setdefault(name, []).append(note)
    for number, line in read_lines(path, encoding):
        source = f"{path}:{number}"
        if line is None:
            yield BadRow(source, ROW_TOO_LONG)
        elif line.strip():
            yield _submission_row(line.strip(), source, named)


def _submission_row(line: str, source: str, named: dict[str | None, list[Note]]) -> Draft | BadRow:
    row = _SUBMISSION_ROW.fullmatch(line)
    if not row:
        return BadRow(source, "expected a note's number and a comma")
    notes = named.get(row[1].strip(), [])
    if len(notes) != 1:
        return BadRow(source, f"the row's id names {len(notes)} of the gold notes, and must name one")
    draft, position = Draft(Note(notes[0].id, notes[0].text, source=source)), 0
    while position < len(row[2]):
        span = _SUBMISSION_SPAN.match(row[2], position)
        if not span:
            return BadRow(source, f"span {len(draft.spans) + 1}: {SPAN_FORM}")
        mention, start, end, label = span.groups()
        draft.spans.append(Span(start, end, label, mention))
        position = span.end()
    return draft

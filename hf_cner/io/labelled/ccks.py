"""CCKS-2017 and 2018: `NAME.txtoriginal.txt` holds the note and `NAME.txt` its spans. Also the submission form."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.files import ROW_TOO_LONG, read_lines
from hf_cner.io.labelled.drafts import Draft, Span

TEXT_SUFFIX = ".txtoriginal.txt"

_SPAN_FORM = "expected mention, start, end and type, separated by tabs"
_SPAN = re.compile(r"(.+?)\t(\d+)\t(\d+)\t([^\t]+)\s*|(\S(?:.*\S)?)\s+(\d+)\s+(\d+)\s+(\S+)\s*")
_SUBMISSION_ROW = re.compile(r"([^,\t]+),(.*)")
_SUBMISSION_SPAN = re.compile(r"([^\t]*)\t(\d+)\t(\d+)\t([^\t;]+)(?:;|$)")
_LONGEST_SPAN_LINE = 2000


def spans_file(text_file: Path) -> Path:
    return text_file.with_name(text_file.name.removesuffix(TEXT_SUFFIX) + ".txt")


def file_number(name: str) -> str | None:
    """The number at the end of a note's name: the patient in CCKS-2017, and the id in a submission."""
    digits = name[len(name.rstrip("0123456789")) :]
    return (digits.lstrip("0") or "0") if digits else None


def read_ccks(note: Note, path: Path, encoding: str | None) -> Iterator[Draft | BadRow]:
    draft = Draft(note)
    for number, line in read_lines(path, encoding):
        if line is None or len(line) > _LONGEST_SPAN_LINE:
            yield BadRow(f"{path}:{number}", _SPAN_FORM)
        elif match := _SPAN.fullmatch(line.rstrip("\r\n")):
            mention, start, end, label = (value for value in match.groups() if value is not None)
            draft.spans.append(Span(start, end, label, mention, source=f"{path}:{number}"))
        elif line.strip():
            yield BadRow(f"{path}:{number}", _SPAN_FORM)
    yield draft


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
            return BadRow(source, f"span {len(draft.spans) + 1}: {_SPAN_FORM}")
        draft.spans.append(Span(span[2], span[3], span[4], span[1]))
        position = span.end()
    return draft

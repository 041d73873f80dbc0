"""CCKS-2017 and 2018: `NAME.txtoriginal.txt` holds the note and `NAME.txt` its spans."""

import re
from collections.abc import Iterator
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.labelled.drafts import Draft, Span
from hf_cner.io.text_files import read_lines

SPAN_FORM = "expected mention, start, end and type, separated by tabs"
_SPAN = re.compile(r"(.+?)\t(\d+)\t(\d+)\t([^\t]+)\s*|(\S(?:.*\S)?)\s+(\d+)\s+(\d+)\s+(\S+)\s*")
_LONGEST_SPAN_LINE = 2000


def read_ccks(note: Note, path: Path, encoding: str | None) -> Iterator[Draft | BadRow]:
    draft = Draft(note)
    for number, line in read_lines(path, encoding):
        if line is None or len(line) > _LONGEST_SPAN_LINE:
            yield BadRow(f"{path}:{number}", SPAN_FORM)
        elif match := _SPAN.fullmatch(line.rstrip("\r\n")):
            mention, start, end, label = (value for value in match.groups() if value is not None)
            draft.spans.append(Span(start, end, label, mention, source=f"{path}:{number}"))
        elif line.strip():
            yield BadRow(f"{path}:{number}", SPAN_FORM)
    yield draft

"""CCKS-2017 and 2018: `NAME.txtoriginal.txt` holds the note and `NAME.txt` its spans."""

import re
from collections.abc import Iterator
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.labelled.drafts import Draft, Span
from hf_cner.io.text_files import read_lines

SPAN_FORM = "expected mention, start, end and type, separated by tabs"
_PARTED_BY_TABS = re.compile(r"(.+?)\t(\d+)\t(\d+)\t([^\t]+)\s*")
_PARTED_BY_BLANKS = re.compile(r"(\S(?:.*\S)?)\s+(\d+)\s+(\d+)\s+(\S+)\s*")
_LONGEST_SPAN_LINE = 2000


def read_ccks(note: Note, path: Path, encoding: str | None) -> Iterator[Draft | BadRow]:
    draft = Draft(note)
    for number, line in read_lines(path, encoding):
        source = f"{path}:{number}"
        if line is None or len(line) > _LONGEST_SPAN_LINE:
            yield BadRow(source, SPAN_FORM)
            continue
        line = line.rstrip("\r\n")
        if match := _PARTED_BY_TABS.fullmatch(line) or _PARTED_BY_BLANKS.fullmatch(line):
            mention, start, end, label = match.groups()
            draft.spans.append(Span(start, end, label, mention, source=source))
        elif line.strip():
            yield BadRow(source, SPAN_FORM)
    yield draft

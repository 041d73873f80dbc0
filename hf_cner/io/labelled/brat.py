"""brat standoff: `NAME.txt` holds the note and `NAME.ann` its annotations."""

import re
from collections.abc import Iterator
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.files import read_lines
from hf_cner.io.labelled.drafts import Draft, Span
from hf_cner.io.tally import Tally

_ENTITY = re.compile(r"T\d+\s+(\S+)\s+(\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)[\t ](.*)")
_OTHER_ANNOTATION = re.compile(r"([REAMN#]\d*|\*)\s")


def read_brat(note: Note, path: Path, encoding: str | None, tally: Tally) -> Iterator[Draft | BadRow]:
    draft = Draft(note)
    for number, line in read_lines(path, encoding):
        source = f"{path}:{number}"
        if line and (match := _ENTITY.fullmatch(line.rstrip("\r\n"))):
            label, offsets, mention = match.groups()
            fragments = [[int(offset) for offset in fragment.split()] for fragment in offsets.split(";")]
            if len(fragments) > 1:
                tally.add("discontinuous spans, read as a span per fragment", source)
            for start, end in fragments[:-1]:  # the mention is the fragments, joined by spaces
                draft.spans.append(Span(start, end, label, mention[: end - start], source=source))
                mention = mention[end - start + 1 :]
            start, end = fragments[-1]
            draft.spans.append(Span(start, end, label, mention, source=source))
        elif line and _OTHER_ANNOTATION.match(line):
            tally.add("annotations that are not spans, skipped", source)
        elif line is None or line.strip():
            yield BadRow(source, "expected an id such as T1, a tab, `type start end`, a tab and the mention")
    yield draft

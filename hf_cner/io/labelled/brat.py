"""brat standoff: `NAME.txt` holds the note and `NAME.ann` its annotations."""

import re
from collections.abc import Iterator
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.labelled.drafts import Draft, Span
from hf_cner.io.labelled.offsets import ASTRAL
from hf_cner.io.tally import Tally
from hf_cner.io.text_files import read_lines

_ENTITY = re.compile(r"T\d+\s+(\S+)\s+(\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)[\t ](.*)")
_OTHER_ANNOTATION = re.compile(r"([REAMN#]\d*|\*)\s")


def read_brat(note: Note, path: Path, encoding: str | None, tally: Tally) -> Iterator[Draft | BadRow]:
    draft = Draft(note)
    for number, line in read_lines(path, encoding):
        source = f"{path}:{number}"
        if line and (match := _ENTITY.fullmatch(line.rstrip("\r\n"))):
            label, offsets, mention = match.groups()
            fragments = [[int(offset) for offset in fragment.split()] for fragment in offsets.split(";")]
            spans = _spans(fragments, label, mention, note.text, source)
            if len(spans) > 1:
                tally.add("discontinuous spans, read as a span per fragment", source)
            draft.spans += spans
        elif line and _OTHER_ANNOTATION.match(line):
            tally.add("annotations that are not spans, skipped", source)
        elif line is None or line.strip():
            yield BadRow(source, "expected an id such as T1, a tab, `type start end`, a tab and the mention")
    yield draft


def _spans(fragments: list[list[int]], label: str, mention: str, text: str, source: str) -> list[Span]:
    """A span for each fragment. brat also cuts a span at each line end, and those fragments are joined again."""
    spans: list[Span] = []
    for number, (start, end) in enumerate(fragments, 1):
        length = end - start if number < len(fragments) else len(mention)
        piece, mention = mention[:length], mention[length + 1 :]  # the mention is the fragments, joined by spaces
        if spans and _only_a_line_end_between(spans[-1], piece, start, text):
            spans[-1].end = end
            spans[-1].mention += f" {piece}"
        else:
            spans.append(Span(start, end, label, piece, source=source))
    return spans


def _only_a_line_end_between(previous: Span, piece: str, start: int, text: str) -> bool:
    """Looks for the two mentions nearby, since how the file counts its offsets is not yet known."""
    drift = text.count("\n", 0, start) + len(ASTRAL.findall(text, 0, start)) + 1
    nearby = text[max(0, previous.start - drift) : start + len(piece) + drift]
    wrapped = re.search(rf"{re.escape(previous.mention[-1:])}(\s*[\r\n]\s*){re.escape(piece)}", nearby)
    if wrapped is None:
        return False
    return 0 < start - previous.end <= len(wrapped[1]) + wrapped[1].count("\n")

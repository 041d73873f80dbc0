"""Tokens with a tag each, in BIO, BIOES, BMES or BILOU."""

import re
from collections.abc import Sequence
from functools import lru_cache

from hf_cner.data.notes import Note
from hf_cner.io.cells import note_text
from hf_cner.io.labelled.drafts import Draft, Span
from hf_cner.io.tally import Tally

_CONTINUING, _CLOSING = "IMEL", "OESLU"  # the roles that go on with a span, and those after which none goes on
_PREFIXED = r"(?P<role>[BIMESLU])[-_](?P<label>\S.*)"
_SUFFIXED = r"(?P<label>\S.*)[-_](?P<role>[BIMESLU])"


@lru_cache(maxsize=1024)
def parse_tag(tag: str) -> tuple[str, str] | None:
    """The role and the label of a tag, or None if it is not one."""
    if tag in ("O", "o"):
        return "O", ""
    for flags in (re.NOFLAG, re.IGNORECASE | re.ASCII):  # a capital is the surer role, as in e-gfr-B
        if match := re.fullmatch(_PREFIXED, tag, flags) or re.fullmatch(_SUFFIXED, tag, flags):
            return match["role"].upper(), match["label"]
    return None


def tagged_draft(
    tokens: Sequence[str], tags: Sequence[tuple[str, str]], sources: Sequence[str], source: str, tally: Tally
) -> Draft:
    """Join the tokens with nothing between them, and make spans of their parsed tags."""
    draft = Draft(Note("", note_text("".join(tokens)), source=source))
    position, current = 0, None
    for token, (role, label), place in zip(tokens, tags, sources, strict=True):
        start, position = position, position + len(token)
        if role in _CONTINUING and current is not None and current.label == label:
            current.end = position
        elif role != "O":
            if role in _CONTINUING:
                tally.add("spans that begin with an inside or end tag, read as beginning there", place)
            current = Span(start, position, label, source=place)
            draft.spans.append(current)
        if role in _CLOSING:
            current = None
    return draft

"""Notes and spans as a file states them, before their offsets are checked."""

from dataclasses import dataclass, field
from typing import Any

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.labelled.offsets import CODE_POINTS, Counting


class BadSpan(BadRow):
    """A span whose offsets do not fit its note. The note's other spans are still good."""


@dataclass(slots=True)
class Span:
    """A span with its values as the file has them."""

    start: Any
    end: Any
    label: Any
    mention: Any = None
    score: Any = None
    attributes: dict[str, Any] | None = None
    source: str = ""


@dataclass(slots=True)
class Draft:
    note: Note
    spans: list[Span] = field(default_factory=list)
    counting: Counting = CODE_POINTS  # the format's own, used unless the file's mentions show another

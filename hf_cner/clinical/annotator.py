"""What an annotator is, and what it is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np

from hf_cner.data.fields import Field
from hf_cner.model.spans import Spans
from hf_cner.model.text import TextBatch

Columns = dict[str, list[Any]]  # for each field, a plain Python value for each span
Shared = TypeVar("Shared")


@dataclass(frozen=True)
class Settings:
    """What a user may set."""

    cues: str | Path | None = None  # their own words, for any annotator; see `word_files.py`
    codes: Mapping[str, Any] = field(default_factory=dict)  # a coder, or its path, for each label


@dataclass
class Reading:
    """A batch of notes with its spans, which are in text order and may overlap."""

    batch: TextBatch
    spans: Spans
    labels: Sequence[str]
    roles: Mapping[str, np.ndarray]  # for each role in `roles.py`, a mask over `labels`
    headings: Sequence[str | None] | None  # for each note, the name of the table column that it came from
    columns: Columns  # start, end, label, text and score as the caller sees them, and the fields given so far
    _shared: dict[Any, Any] = field(default_factory=dict)

    def plays(self, role: str) -> np.ndarray:
        """A mask over the spans."""
        return self.roles[role][self.spans.labels]

    def shared(self, compute: Callable[["Reading"], Shared]) -> Shared:
        """Work that several annotators need, done once."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]


class Annotator:
    """Gives the `fields` that it declares, from the text and the fields that it `needs`."""

    fields: ClassVar[tuple[Field, ...]]
    needs: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Settings) -> None:
        pass

    def __call__(self, reading: Reading) -> Columns:
        raise NotImplementedError

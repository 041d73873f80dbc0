"""Entities as columns, so that no step between the network and the caller loops over them in Python."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .compiling import compiled
from .text import TextBatch

# How a pipeline and a JSON row name the columns that `span_columns` gives.
PIPELINE_KEYS = {"entity_group": "label", "score": "score", "word": "text", "start": "start", "end": "end"}


class Spans(NamedTuple):
    """Positions count through a whole `TextBatch`. Spans of different layers may overlap."""

    starts: np.ndarray  # int64
    ends: np.ndarray  # int64, exclusive
    labels: np.ndarray  # int64, an index into a list of label names
    scores: np.ndarray  # float64

    def select(self, index: np.ndarray) -> "Spans":
        return Spans(self.starts[index], self.ends[index], self.labels[index], self.scores[index])

    def text_order(self) -> np.ndarray:
        """By start. A span comes before those that it holds, and equal spans go by label."""
        return np.lexsort((self.labels, -self.ends, self.starts))

    def in_text_order(self) -> "Spans":
        return self.select(self.text_order())

    def without_overlaps(self, ranking: np.ndarray) -> np.ndarray:
        """A mask that keeps each span in the order of `ranking`, unless it overlaps one that is already kept."""
        kept = np.zeros(len(self.starts), np.bool_)
        _keep_in_turn(self.starts, self.ends, ranking, np.zeros(self.ends.max(initial=0), np.bool_), kept)
        return kept

    def outermost(self) -> np.ndarray:
        """A mask for a flat reading. Of spans that overlap, the longer wins, then the earlier, then the first label."""
        return self.without_overlaps(np.lexsort((self.labels, self.starts, self.starts - self.ends)))


NO_SPANS = Spans(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


def join_spans(parts: list[Spans]) -> Spans:
    return parts[0] if len(parts) == 1 else Spans(*map(np.concatenate, zip(NO_SPANS, *parts, strict=True)))


def span_columns(batch: TextBatch, spans: Spans, labels: Sequence[str]) -> dict[str, list[Any]]:
    """The spans as plain Python values, with offsets into the caller's own texts."""
    starts, ends, words = batch.locate(spans.starts, spans.ends)
    names = [labels[label] for label in spans.labels.tolist()]
    return {"start": starts, "end": ends, "label": names, "text": words, "score": spans.scores.tolist()}


def by_text(batch: TextBatch, spans: Spans, columns: Mapping[str, Sequence[Any]]) -> list[list[dict[str, Any]]]:
    """A list for each text, with a dict for each of its spans, which must be in text order."""
    blank = dict.fromkeys(columns)  # copying it is quicker than growing each dict
    rows: list[dict[str, Any]] = [blank.copy() for _ in range(len(spans.starts))]
    for key, column in columns.items():
        for row, value in zip(rows, column, strict=True):
            row[key] = value
    firsts = spans.starts.searchsorted(batch.offsets).tolist()
    return [rows[first:last] for first, last in pairwise(firsts)]


def to_entities(batch: TextBatch, spans: Spans, labels: Sequence[str]) -> list[list[dict[str, Any]]]:
    """One list for each text, in the form that the stock pipeline gives."""
    columns = span_columns(batch, spans, labels)
    return by_text(batch, spans, {key: columns[name] for key, name in PIPELINE_KEYS.items()})


@compiled
def _keep_in_turn(
    starts: np.ndarray, ends: np.ndarray, ranking: np.ndarray, taken: np.ndarray, kept: np.ndarray
) -> None:
    for span in ranking:
        position = starts[span]
        while position < ends[span] and not taken[position]:
            position += 1
        if position == ends[span]:
            kept[span] = True
            for position in range(starts[span], ends[span]):
                taken[position] = True

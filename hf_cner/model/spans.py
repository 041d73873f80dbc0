"""Entities as columns, so that no step between the network and the caller loops over them in Python."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .text import TextBatch


class Spans(NamedTuple):
    """Positions count through a whole `TextBatch`. Decoded spans are in text order and never overlap."""

    starts: np.ndarray  # int64
    ends: np.ndarray  # int64, exclusive
    labels: np.ndarray  # int64, an index into a list of label names
    scores: np.ndarray  # float64

    def select(self, index: np.ndarray) -> "Spans":
        return Spans(self.starts[index], self.ends[index], self.labels[index], self.scores[index])

    def in_text_order(self) -> "Spans":
        return self.select(np.argsort(self.starts, kind="stable"))


NO_SPANS = Spans(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


def join_spans(parts: list[Spans]) -> Spans:
    return Spans(*map(np.concatenate, zip(NO_SPANS, *parts, strict=True)))


def to_entities(batch: TextBatch, spans: Spans, labels: Sequence[str]) -> list[list[dict[str, Any]]]:
    """One list for each text, in the form that the stock pipeline gives."""
    bounds = np.searchsorted(spans.starts, batch.offsets)
    shifts = np.repeat(batch.offsets[:-1], np.diff(bounds))
    text = batch.joined
    entities = [
        {
            "entity_group": labels[label],
            "score": score,
            "word": text[start:end],
            "start": start - shift,
            "end": end - shift,
        }
        for start, end, label, score, shift in zip(*(column.tolist() for column in (*spans, shifts)), strict=True)
    ]
    return [entities[first:last] for first, last in pairwise(bounds.tolist())]

"""Entities as columns, so that no step between the network and the caller loops over them in Python."""

from typing import NamedTuple

import numpy as np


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

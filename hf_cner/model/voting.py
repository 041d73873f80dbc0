"""The ensemble's rule. It serves a saved ensemble and a list of separately trained models alike."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .compiling import compiled
from .spans import Spans, join_spans


class Opinion(Protocol):
    """A model's reading of one block."""

    def best_spans(self) -> Spans: ...

    def probabilities(self, starts: np.ndarray, ends: np.ndarray, labels: np.ndarray) -> np.ndarray: ...


def tally(found: Sequence[Spans]) -> tuple[Spans, np.ndarray]:
    """Each distinct span, in text order, and which members found it: [spans, members]."""
    spans = join_spans(list(found))
    members = np.repeat(np.arange(len(found)), [len(part.starts) for part in found])
    width, label_count = (spans.ends - spans.starts).max(initial=0) + 1, spans.labels.max(initial=0) + 1
    keys = (spans.starts * width + spans.ends - spans.starts) * label_count + spans.labels
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    votes = np.zeros((len(firsts), len(found)), np.bool_)
    votes[places, members] = True
    return spans.select(firsts), votes


def has_majority(votes: np.ndarray, voters: np.ndarray) -> np.ndarray:
    return 2 * (votes & voters).sum(-1) > voters.sum(-1)


class Vote:
    """Keeps what more than half of a type's voters find. Where kept spans overlap, the higher score wins.

    With `averaging`, it keeps what any member finds if the voters' mean probability for it is above a half.

    `voters` is [labels, members]. `own_labels[member][label]` is that member's number for the label, or -1.
    """

    def __init__(
        self, opinions: Sequence[Opinion], voters: np.ndarray, own_labels: Sequence[np.ndarray], averaging: bool = False
    ) -> None:
        self._opinions, self._voters, self._own_labels, self._averaging = opinions, voters, own_labels, averaging

    def best_spans(self) -> Spans:
        found = []
        for opinion, own_labels in zip(self._opinions, self._own_labels, strict=True):
            spans = opinion.best_spans()
            shared_labels = np.argsort(own_labels)[np.count_nonzero(own_labels < 0) :]
            found.append(spans._replace(labels=shared_labels[spans.labels]))
        spans, votes = tally(found)
        spans = spans._replace(scores=self.probabilities(*spans[:3]))
        spans = spans.select(spans.scores > 0.5 if self._averaging else has_majority(votes, self._voters[spans.labels]))
        return spans.select(_without_overlaps(spans.starts, spans.ends, np.argsort(-spans.scores, kind="stable")))

    def probabilities(self, starts: np.ndarray, ends: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The mean over the voters on each span's type, whether they chose the span or not."""
        totals = np.zeros(len(starts))
        voters = self._voters[labels]
        for opinion, own_labels, asked in zip(self._opinions, self._own_labels, voters.T, strict=True):
            totals[asked] += opinion.probabilities(starts[asked], ends[asked], own_labels[labels[asked]])
        return totals / voters.sum(1)


@compiled
def _without_overlaps(starts: np.ndarray, ends: np.ndarray, ranking: np.ndarray) -> np.ndarray:
    kept = np.zeros(len(starts), np.bool_)
    taken = np.zeros(ends.max() if len(ends) else 0, np.bool_)
    for span in ranking:
        if not taken[starts[span] : ends[span]].any():
            kept[span] = taken[starts[span] : ends[span]] = True
    return kept

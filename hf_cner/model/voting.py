"""The ensemble's rule. It serves a saved ensemble and a list of separately trained models alike."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .spans import Spans, join_spans


class Opinion(Protocol):
    """A model's reading of one block."""

    def best_spans(self) -> Spans: ...

    def probabilities(self, spans: np.ndarray) -> np.ndarray:
        """`spans` has a row each of starts, ends and labels."""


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


def flat_in_layers(spans: Spans, layer_of: np.ndarray) -> Spans:
    """Where spans of one layer overlap, the higher score wins."""
    shifts = layer_of[spans.labels] * spans.ends.max(initial=0)  # which lays the layers end to end
    apart = spans._replace(starts=spans.starts + shifts, ends=spans.ends + shifts)
    return spans.select(apart.without_overlaps(np.argsort(-spans.scores, kind="stable")))


class Assembly:
    """Opinions that each know some of the labels. `own_labels[opinion, label]` is its number for the label, or -1.

    `voters`, [labels, opinions], says whose word counts on a label. As it is, this serves for the layers of one model.
    """

    def __init__(self, opinions: Sequence[Opinion], voters: np.ndarray, own_labels: np.ndarray) -> None:
        self._opinions, self._voters, self._own_labels = opinions, voters, own_labels

    def best_spans(self) -> Spans:
        return join_spans(self._found())

    def probabilities(self, spans: np.ndarray) -> np.ndarray:
        """The mean over the voters on each span's type, whether they chose the span or not."""
        totals = np.zeros(spans.shape[1])
        voters = self._voters[spans[2]]
        for opinion, own_labels, asked in zip(self._opinions, self._own_labels, voters.T, strict=True):
            own = spans.compress(asked, 1)
            own[2] = own_labels[own[2]]
            totals[asked] += opinion.probabilities(own)
        return totals / voters.sum(1)

    def _found(self) -> list[Spans]:
        found = []
        for opinion, own_labels in zip(self._opinions, self._own_labels, strict=True):
            starts, ends, labels, scores = opinion.best_spans()
            shared_labels = own_labels.argsort()[np.count_nonzero(own_labels < 0) :]
            found.append(Spans(starts, ends, shared_labels[labels], scores))
        return found


class Vote(Assembly):
    """Keeps what more than half of a type's voters find.

    With `averaging`, it keeps what any member finds if the voters' mean probability for it is above `min_mean`.
    """

    def __init__(
        self,
        opinions: Sequence[Opinion],
        voters: np.ndarray,
        own_labels: np.ndarray,
        layer_of: np.ndarray,
        averaging: bool = False,
        min_mean: float = 0.5,
    ) -> None:
        super().__init__(opinions, voters, own_labels)
        self._layer_of, self._averaging, self._min_mean = layer_of, averaging, min_mean

    def best_spans(self) -> Spans:
        spans, votes = tally(self._found())
        spans = spans._replace(scores=self.probabilities(np.array(spans[:3])))
        if self._averaging:  # noqa: SIM108
            kept = spans.scores > self._min_mean
        else:
            kept = has_majority(votes, self._voters[spans.labels])
        return flat_in_layers(spans.select(kept), self._layer_of)

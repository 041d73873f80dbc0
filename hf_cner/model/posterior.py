"""What one layer's CRF believes about some sentences. It needs NumPy only, so every back end shares it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from .chains import expected_counts, mark_reach, relative_scores, span_probabilities, sweep
from .spans import Spans
from .tags import legal_moves, tags_of
from .viterbi import best_moves, leads_over_outside, trace_back

# Emissions further than this below a character's best are raised to it, so that their weights stay within float32.
_EMISSION_RANGE = 80.0

_legal_moves = cache(legal_moves)


class Layer:
    """The part of a CRF that some labels use. `scores` are the whole CRF's opening, transition and closing scores."""

    def __init__(self, scores: Sequence[np.ndarray], labels: np.ndarray, temperature: float = 1.0) -> None:
        self.labels, self.tags, self.temperature = labels, tags_of(labels), temperature
        own = scores[0][self.tags], scores[1][self.tags[:, None], self.tags], scores[2][self.tags]
        opening, moves, closing = (
            np.where(legal, part.astype(np.float64), -np.inf)
            for part, legal in zip(own, _legal_moves(len(labels)), strict=True)
        )
        self.viterbi_scores = opening, moves, leads_over_outside(moves), closing
        self.opening, self.moves, self.closing = (np.exp(part / temperature) for part in (opening, moves, closing))
        self.reversed_moves = self.moves.T.copy()


class Posterior:
    """`emissions` are [characters, all tags]. Labels count within the layer.

    With `allowed`, [characters, the layer's tags], sums and probabilities leave the other paths out.
    """

    def __init__(
        self, layer: Layer, emissions: np.ndarray, sentences: np.ndarray, allowed: np.ndarray | None = None
    ) -> None:
        self._layer, self._emissions, self._sentences = layer, emissions, sentences
        self._starts, self._ends = sentences[:-1], sentences[1:]
        self._weights = np.empty((len(emissions), len(layer.tags)), np.float32)
        relative_scores(emissions, layer.tags, 1 / layer.temperature, -_EMISSION_RANGE, self._weights)
        np.exp(self._weights, out=self._weights)
        if allowed is not None:
            self._weights *= allowed

    def best_path(self) -> np.ndarray:
        """The spans of the Viterbi path, as rows of starts, ends and labels."""
        layer, (size, tag_count) = self._layer, self._weights.shape
        rows, sources = np.empty((2, tag_count)), np.empty((size, tag_count), np.int16)
        last_tags = np.empty(len(self._starts), np.int16)
        best_moves(self._emissions, layer.tags, self._sentences, *layer.viterbi_scores, rows, sources, last_tags)
        found = np.empty((3, size), np.int64)
        first = trace_back(self._sentences, sources, last_tags, found)
        return found[:, first:].copy()

    def best_spans(self) -> Spans:
        found = self.best_path()
        return Spans(found[0], found[1], found[2], self.probabilities(found))

    def probabilities(self, spans: np.ndarray) -> np.ndarray:
        probabilities = np.empty(spans.shape[1])
        if len(probabilities):
            ahead_ends, behind_starts = self._starts.copy(), self._ends.copy()
            mark_reach(spans, self._sentences, ahead_ends, behind_starts)
            forward, scales = self._sweep(self._starts, ahead_ends)
            backward, _ = self._sweep(behind_starts, self._ends, backward=True)
            span_probabilities(spans, self._weights, self._layer.moves, forward, scales, backward, probabilities)
        return probabilities

    def log_total_and_counts(self) -> tuple[float, list[np.ndarray]]:
        """The log of all paths' weight, and its gradients: for the emissions, opening, moves and closing."""
        layer, firsts, lasts = self._layer, self._starts, self._ends - 1
        forward, scales = self._sweep(self._starts, self._ends)
        backward, _ = self._sweep(self._starts, self._ends, backward=True)
        marginals, pairs = np.empty_like(forward), np.zeros_like(layer.moves)
        expected_counts(self._weights, self._sentences, forward, scales, backward, marginals, pairs)
        scales[lasts] = 1 / (forward[lasts] * self._weights[lasts] * layer.closing).sum(1)  # a path must also close
        counts = [marginals[:-1], marginals[firsts].sum(0), pairs * layer.moves, marginals[lasts].sum(0)]
        return -np.log(scales).sum(), counts

    def _sweep(self, starts: np.ndarray, ends: np.ndarray, backward: bool = False) -> tuple[np.ndarray, np.ndarray]:
        layer, (size, tag_count) = self._layer, self._weights.shape
        opening, moves = (layer.closing, layer.reversed_moves) if backward else (layer.opening, layer.moves)
        arriving, scales = np.empty((size + 1, tag_count)), np.empty(size)
        sweep(self._weights, starts, ends, opening, moves, backward, arriving, scales)
        return arriving, scales

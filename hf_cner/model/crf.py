"""A BIOES-constrained CRF with a fast loss, Viterbi and span probabilities."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torchcrf import CRF

from .chains import Chain, span_probabilities, sweep, viterbi
from .spans import Spans
from .tags import bioes_to_spans, legal_moves, tag_count

# Emissions further than this below a character's best are raised to it, so that products stay within float64.
_EMISSION_RANGE = 100.0


class BioesCrf(CRF):
    """pytorch-crf's parameters, used on sentences laid end to end, with illegal moves left out."""

    def __init__(self, label_count: int) -> None:
        super().__init__(tag_count(label_count), batch_first=True)

    def posterior(self, emissions: torch.Tensor, sentences: np.ndarray) -> "Posterior":
        return Posterior(sentences, emissions, self.start_transitions, self.transitions, self.end_transitions)

    def loss(self, emissions: torch.Tensor, tags: np.ndarray, sentences: np.ndarray) -> torch.Tensor:
        """The summed negative log-likelihood. Emissions are [characters, tags]."""
        parameters = (self.start_transitions, self.transitions, self.end_transitions)
        return _NegativeLogLikelihood.apply(tags, sentences, emissions, *parameters)


@cache
def _topology(label_count: int) -> tuple[tuple[np.ndarray, ...], list[tuple[np.ndarray, ...]]]:
    """Penalties for illegal moves, and the legal ones as (bounds, sources, targets), forward and reversed."""
    legal = legal_moves(label_count)
    directions: list[tuple[np.ndarray, ...]] = []
    for allowed in (legal[1], legal[1].T):
        targets, sources = np.nonzero(allowed.T)
        bounds = np.searchsorted(targets, np.arange(len(allowed) + 1))
        directions.append((bounds.astype(np.uint64), sources.astype(np.uint64), targets))
    return tuple(np.where(allowed, 0.0, -np.inf) for allowed in legal), directions


def _to_numpy(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()


class Posterior:
    """What the CRF believes about some sentences."""

    def __init__(self, sentences: np.ndarray, emissions: torch.Tensor, *parameters: torch.Tensor) -> None:
        self.sentences = sentences
        penalties, (ahead, behind) = _topology(emissions.shape[1] // 4)
        self.opening, self.transitions, self.closing = (
            _to_numpy(scores) + penalty for scores, penalty in zip(parameters, penalties, strict=True)
        )
        emissions = emissions.detach().float()
        self.emissions = _to_numpy((emissions - emissions.amax(1, keepdim=True)).clamp_(min=-_EMISSION_RANGE))
        self._weights, self._moves = np.exp(self.emissions), np.exp(self.transitions)

        self._scores = Chain(ahead[0], ahead[1], self.transitions[ahead[1:]], self.opening, self.closing)
        opening, closing = np.exp(self.opening), np.exp(self.closing)
        chain = Chain(ahead[0], ahead[1], self._moves[ahead[1:]], opening, closing)
        reversed_chain = Chain(behind[0], behind[1], self._moves.T[behind[1:]], closing, opening)
        self._forward, self._scales = sweep(self._weights, sentences, chain, False)
        self._backward, _ = sweep(self._weights, sentences, reversed_chain, True)

    def best_spans(self) -> Spans:
        """The entities of the Viterbi path."""
        starts, ends, labels = bioes_to_spans(viterbi(self.emissions, self.sentences, self._scores))
        return Spans(starts, ends, labels, self.probabilities(starts, ends, labels))

    def probabilities(self, starts: np.ndarray, ends: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return span_probabilities(
            starts, ends, labels, self._weights, self._moves, self._forward, self._scales, self._backward
        )

    def loss_and_gradients(self, tags: np.ndarray) -> tuple[float, list[np.ndarray]]:
        """Each gradient is an expected count less the count in `tags`. They come in the constructor's order."""
        firsts, lasts = self.sentences[:-1], self.sentences[1:] - 1
        inner = np.delete(np.arange(len(tags)), lasts)
        characters, moves = np.arange(len(tags)), (tags[inner], tags[inner + 1])
        path_score = (
            self.emissions[characters, tags].sum()
            + self.opening[tags[firsts]].sum()
            + self.transitions[moves].sum()
            + self.closing[tags[lasts]].sum()
        )
        leaving = self._forward * self._weights
        totals = (leaving * self._backward).sum(1, keepdims=True)
        entering = self._weights * self._backward / totals
        for_emissions = self._forward * entering
        for_emissions[characters, tags] -= 1
        # Through torch, so that NumPy's own thread pool never wakes beside torch's.
        pairs = torch.from_numpy((leaving * self._scales[:, None])[inner]).T @ torch.from_numpy(entering[inner + 1])
        for_transitions = self._moves * pairs.numpy()
        np.subtract.at(for_transitions, moves, 1)
        gradients = [for_emissions, for_emissions[firsts].sum(0), for_transitions, for_emissions[lasts].sum(0)]
        return -np.log(self._scales).sum() - path_score, gradients


class _NegativeLogLikelihood(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, tags: np.ndarray, sentences: np.ndarray, *scores: torch.Tensor) -> torch.Tensor:
        loss, gradients = Posterior(sentences, *scores).loss_and_gradients(tags)
        # Tiny gradients would become subnormal numbers, on which every later product crawls.
        gradients[0][np.abs(gradients[0]) < 1e-12] = 0
        context.save_for_backward(*(torch.from_numpy(g).to(like) for g, like in zip(gradients, scores, strict=True)))
        return torch.tensor(loss, dtype=torch.float32, device=scores[0].device)

    @staticmethod
    def backward(context: Any, *upstream: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, None, *(upstream[0] * gradient for gradient in context.saved_tensors)

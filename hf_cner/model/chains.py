"""The CRF's dynamic programmes, compiled. They walk the legal moves only, over sentences laid end to end.

Sums run on probabilities that are rescaled at each step, which costs no logarithm.
Fastmath would turn these short sums into slow gathers, and could overflow the product along a long span.
"""

from typing import NamedTuple

import numpy as np

from .compiling import compiled
from .features import mark_positions


class Chain(NamedTuple):
    """Legal moves, grouped by the tag that they reach: those into tag t are `bounds[t]:bounds[t + 1]`."""

    bounds: np.ndarray  # unsigned, as are the sources, which spares a check on each index
    sources: np.ndarray
    moves: np.ndarray  # a score or a weight for each
    opening: np.ndarray  # [tags]
    closing: np.ndarray  # [tags]


@compiled
def viterbi(emissions: np.ndarray, sentences: np.ndarray, chain: Chain) -> np.ndarray:
    bounds, sources, moves, opening, closing = chain
    size, tag_count = emissions.shape
    path = np.empty(size, np.int64)
    for sentence in range(len(sentences) - 1):
        start, length = sentences[sentence], sentences[sentence + 1] - sentences[sentence]
        best = np.empty((length, tag_count))
        best[0] = opening + emissions[start]
        for step in range(1, length):
            for tag in range(tag_count):
                top = -np.inf
                for move in range(bounds[tag], bounds[tag + 1]):
                    top = max(top, best[step - 1, sources[move]] + moves[move])
                best[step, tag] = top + emissions[start + step, tag]
        # Finding the best move again, for the path's own tags, is cheaper than noting it for every tag.
        last = np.argmax(best[length - 1] + closing)
        path[start + length - 1] = last
        for step in range(length - 2, -1, -1):
            top, previous = -np.inf, last
            for move in range(bounds[last], bounds[last + 1]):
                if best[step, sources[move]] + moves[move] > top:
                    top, previous = best[step, sources[move]] + moves[move], np.int64(sources[move])
            last = path[start + step] = previous
    return path


@compiled
def sweep(weights: np.ndarray, sentences: np.ndarray, chain: Chain, backward: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each character and tag, the weight of all ways to arrive there, before the tag's own emission.

    Also gives the factor that each row is scaled by on leaving it. Going backward takes the reversed chain.
    """
    bounds, sources, moves, opening, closing = chain
    size, tag_count = weights.shape
    arriving = np.empty((size, tag_count))
    scales = np.empty(size)
    leaving = np.empty(tag_count)
    for sentence in range(len(sentences) - 1):
        start, length = sentences[sentence], sentences[sentence + 1] - sentences[sentence]
        scale = 1.0
        for step in range(length):
            index = np.uint64(start + length - 1 - step if backward else start + step)
            for tag in range(tag_count):
                total = 0.0
                if step:
                    for move in range(bounds[tag], bounds[tag + 1]):
                        total += leaving[sources[move]] * moves[move]
                arriving[index, tag] = total * scale if step else opening[tag]
            total = 0.0
            for tag in range(tag_count):
                leaving[tag] = arriving[index, tag] * weights[index, tag]
                total += leaving[tag] * closing[tag] if step == length - 1 else leaving[tag]
            scale = scales[index] = 1 / total
    return arriving, scales


@compiled
def span_probabilities(
    starts: np.ndarray,
    ends: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    transitions: np.ndarray,
    forward: np.ndarray,
    scales: np.ndarray,
    backward: np.ndarray,
) -> np.ndarray:
    """The share of all paths that tag exactly this span with this label."""
    probabilities = np.empty(len(starts))
    tags = np.empty(len(weights), np.int64)
    for span in range(len(starts)):
        start, last = starts[span], ends[span] - 1
        mark_positions(tags, start, last + 1, 4 * labels[span])
        share = forward[start, tags[start]] * weights[start, tags[start]]
        for index in range(start, last):
            share *= scales[index] * transitions[tags[index], tags[index + 1]] * weights[index + 1, tags[index + 1]]
        total = 0.0
        for tag in range(weights.shape[1]):
            total += forward[last, tag] * weights[last, tag] * backward[last, tag]
        probabilities[span] = min(share * backward[last, tags[last]] / total, 1.0)
    return probabilities

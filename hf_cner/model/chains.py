"""The CRF's sums over all paths, compiled, over sentences laid end to end.

They run on weights, the exponentials of scores, and rescale at each step, which costs no logarithm. An illegal move
has the weight 0. Indices are unsigned where it matters, which spares a check on each.
"""

import numpy as np

from .compiling import compiled
from .features import BEGIN, END, INSIDE, SINGLE

_U = np.uint64


@compiled
def relative_scores(emissions: np.ndarray, tags: np.ndarray, factor: float, floor: float, scores: np.ndarray) -> None:
    """The emissions of `tags`, less the best of each character, times `factor`, and no lower than `floor`."""
    for index in range(len(emissions)):
        best = emissions[index, 0]
        for tag in range(len(tags)):
            score = scores[index, tag] = emissions[index, _U(tags[tag])]
            best = score if score > best else best
        for tag in range(len(tags)):
            score = (scores[index, tag] - best) * factor
            scores[index, tag] = score if score > floor else floor


@compiled
def sweep(
    weights: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    opening: np.ndarray,
    moves: np.ndarray,
    backward: bool,
    arriving: np.ndarray,
    scales: np.ndarray,
) -> None:
    """For each character and tag, the weight of all ways to arrive there, before the tag's own emission.

    `scales` gets the factor that each row is scaled by on leaving it.
    Going backward takes the reversed chain, in which a span starts at its END.
    """
    # f, i, e and s below are a label's first, inside, last and single tags.
    first, last = (_U(END), _U(BEGIN)) if backward else (_U(BEGIN), _U(END))
    inside, single, tag_count = _U(INSIDE), _U(SINGLE), _U(weights.shape[1])
    label_count = tag_count // _U(4)
    leaving = arriving[len(weights)]  # a spare row
    for sentence in range(len(starts)):
        start, length = starts[sentence], ends[sentence] - starts[sentence]
        scale = 1.0
        for step in range(length):
            index = _U(start + length - 1 - step if backward else start + step)
            if step == 0:
                for tag in range(tag_count):
                    arriving[index, tag] = opening[tag]
            else:
                # Outside and the starts of spans are reached from outside and from the ends of spans.
                to_outside = leaving[0] * moves[0, 0]
                for label in range(label_count):
                    own = _U(4) * label
                    f, i, e, s = own + first, own + inside, own + last, own + single
                    to_outside += leaving[e] * moves[e, 0] + leaving[s] * moves[s, 0]
                    to_first, to_single = leaving[0] * moves[0, f], leaving[0] * moves[0, s]
                    for source in range(label_count):
                        ended, alone = _U(4) * source + last, _U(4) * source + single
                        one, other = leaving[ended], leaving[alone]
                        to_first += one * moves[ended, f] + other * moves[alone, f]
                        to_single += one * moves[ended, s] + other * moves[alone, s]
                    arriving[index, f], arriving[index, s] = scale * to_first, scale * to_single
                    # The rest of a span is reached from within it.
                    one, other = leaving[f], leaving[i]
                    arriving[index, i] = scale * (one * moves[f, i] + other * moves[i, i])
                    arriving[index, e] = scale * (one * moves[f, e] + other * moves[i, e])
                arriving[index, 0] = scale * to_outside
            total = 0.0
            for tag in range(tag_count):
                leaving[tag] = arriving[index, tag] * weights[index, tag]
                total += leaving[tag]
            scale = scales[index] = 1 / total


@compiled
def mark_reach(spans: np.ndarray, sentences: np.ndarray, ahead_ends: np.ndarray, behind_starts: np.ndarray) -> None:
    """How far each sentence must be swept, each way, to meet at the last character of every span in it."""
    sentence = 0
    for span in range(spans.shape[1]):
        while spans[0, span] < sentences[sentence]:
            sentence -= 1
        while spans[0, span] >= sentences[sentence + 1]:
            sentence += 1
        end = spans[1, span]
        if end > ahead_ends[sentence]:
            ahead_ends[sentence] = end
        if end - 1 < behind_starts[sentence]:
            behind_starts[sentence] = end - 1


@compiled
def span_probabilities(
    spans: np.ndarray,
    weights: np.ndarray,
    moves: np.ndarray,
    forward: np.ndarray,
    scales: np.ndarray,
    backward: np.ndarray,
    probabilities: np.ndarray,
) -> None:
    """The share of all paths that tag exactly this span with this label. `spans` is starts, ends and labels."""
    for span in range(spans.shape[1]):
        start, last, own = spans[0, span], spans[1, span] - 1, 4 * spans[2, span]
        tag = own + (BEGIN if last > start else SINGLE)
        share = forward[start, tag] * weights[start, tag]
        for index in range(start + 1, last + 1):
            following = own + (INSIDE if index < last else END)
            share *= scales[index - 1] * moves[tag, following] * weights[index, following]
            tag = following
        total = 0.0
        for other in range(weights.shape[1]):
            total += forward[last, other] * weights[last, other] * backward[last, other]
        share *= backward[last, tag] / total
        probabilities[span] = share if share < 1 else 1.0


@compiled
def expected_counts(
    weights: np.ndarray,
    sentences: np.ndarray,
    forward: np.ndarray,
    scales: np.ndarray,
    backward: np.ndarray,
    marginals: np.ndarray,
    pairs: np.ndarray,
) -> None:
    """Fill in each tag's probability at each character, and add to `pairs` each move's count over its weight."""
    tag_count = weights.shape[1]
    entering = marginals[len(weights)]  # a spare row
    for sentence in range(len(sentences) - 1):
        for index in range(_U(sentences[sentence]), _U(sentences[sentence + 1])):
            total = 0.0
            for tag in range(tag_count):
                entering[tag] = weights[index, tag] * backward[index, tag]
                total += forward[index, tag] * entering[tag]
            for tag in range(tag_count):
                marginals[index, tag] = forward[index, tag] * entering[tag] * (1 / total)
            if index > sentences[sentence]:
                before = index - _U(1)
                for source in range(tag_count):
                    if marginals[before, source] > 1e-9:  # most tags are far less likely, and add nothing
                        leaving = forward[before, source] * weights[before, source] * scales[before] / total
                        for tag in range(tag_count):
                            pairs[source, tag] += leaving * entering[tag]

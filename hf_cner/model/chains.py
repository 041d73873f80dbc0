"""The CRF's dynamic programmes, compiled, over sentences laid end to end.

They run on weights, the exponentials of scores, and rescale at each step, which costs no logarithm. An illegal move
has the weight 0. Indices are unsigned where it matters, which spares a check on each.
"""

import numpy as np

from .compiling import compiled, compiled_part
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
    best_only: bool,
    arriving: np.ndarray,
    scales: np.ndarray,
) -> None:
    """For each character and tag, the weight of all ways to arrive there, before the tag's own emission.

    With `best_only` it is that of the best way. `scales` gets the factor that each row is scaled by on leaving it.
    Going backward takes the reversed chain, in which a span starts at its END.
    """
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
                    to_outside = _join(to_outside, leaving[e] * moves[e, 0], leaving[s] * moves[s, 0], best_only)
                    to_first, to_single = leaving[0] * moves[0, f], leaving[0] * moves[0, s]
                    for source in range(label_count):
                        ended, alone = _U(4) * source + last, _U(4) * source + single
                        one, other = leaving[ended], leaving[alone]
                        to_first = _join(to_first, one * moves[ended, f], other * moves[alone, f], best_only)
                        to_single = _join(to_single, one * moves[ended, s], other * moves[alone, s], best_only)
                    arriving[index, f], arriving[index, s] = scale * to_first, scale * to_single
                    # The rest of a span is reached from within it.
                    one, other = leaving[f], leaving[i]
                    arriving[index, i] = scale * _join(0.0, one * moves[f, i], other * moves[i, i], best_only)
                    arriving[index, e] = scale * _join(0.0, one * moves[f, e], other * moves[i, e], best_only)
                arriving[index, 0] = scale * to_outside
            total = 0.0
            for tag in range(tag_count):
                leaving[tag] = arriving[index, tag] * weights[index, tag]
                total += leaving[tag]
            scale = scales[index] = 1 / total


@compiled_part
def _join(so_far: float, one: float, other: float, best_only: bool) -> float:
    if best_only:
        better = one if one > other else other
        return so_far if so_far > better else better
    return so_far + (one + other)


@compiled
def trace_back(
    weights: np.ndarray,
    sentences: np.ndarray,
    moves: np.ndarray,
    closing: np.ndarray,
    best: np.ndarray,
    found: np.ndarray,
) -> int:
    """Follow the best path from its end. Fills the last columns of `found` with start, end and label; gives the first.

    Finding the best move again, for the path's own tags, is cheaper than noting it for every tag.
    """
    column = found.shape[1]
    for sentence in range(len(sentences) - 1, 0, -1):
        following = -1
        for index in range(sentences[sentence] - 1, sentences[sentence - 1] - 1, -1):
            top, chosen = -1.0, 0
            for tag in range(weights.shape[1]):
                move = closing[tag] if following < 0 else moves[tag, _U(following)]
                weight = best[_U(index), tag] * weights[_U(index), tag] * move
                if weight > top:
                    top, chosen = weight, tag
            following = chosen
            if chosen:
                position = (chosen - 1) % 4 + 1
                if position >= END:
                    column -= 1
                    found[1, column], found[2, column] = index + 1, (chosen - 1) // 4
                found[0, column] = index
    return column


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

"""The best path through a CRF, compiled, over sentences laid end to end.

It runs on scores, and an illegal move scores minus infinity. Unsigned indices spare a check on each.
"""

from typing import Any

import numpy as np

from .compiling import compiled
from .features import BEGIN, END, INSIDE, SINGLE

_U = np.uint64


def leads_over_outside(moves: np.ndarray) -> np.ndarray:
    """For each tag that ends a span, the most that a move from it can score above the same move from outside."""
    follows_outside = np.isfinite(moves[0])
    return (moves[:, follows_outside] - moves[0, follows_outside]).max(1)


@compiled
def best_moves(
    emissions: np.ndarray,
    tags: np.ndarray,
    sentences: np.ndarray,
    opening: np.ndarray,
    moves: np.ndarray,
    leads: np.ndarray,
    closing: np.ndarray,
    rows: np.ndarray,
    sources: np.ndarray,
    last_tags: np.ndarray,
) -> None:
    """Fill in `sources`, the best tag to come from for each character and tag, and each sentence's best last tag.

    `tags` are the columns of `emissions` that count. `rows` is room for two rows of scores.
    """
    tag: Any  # always unsigned, though `range` hides that from a type checker
    tag_count = _U(len(tags))
    arriving, leaving = rows[0], rows[1]  # the best path's score without this character's emission, and with it
    for sentence in range(len(sentences) - 1):
        start, end = _U(sentences[sentence]), _U(sentences[sentence + 1])
        for tag in range(tag_count):
            leaving[tag] = opening[tag] + emissions[start, _U(tags[tag])]
        for index in range(start + _U(1), end):
            outside = leaving[0]
            arriving[0], sources[index, 0] = outside + moves[0, 0], 0
            for label in range(tag_count // _U(4)):
                own = _U(4) * label
                begin, inside = own + _U(BEGIN), own + _U(INSIDE)
                for tag in (begin, own + _U(SINGLE)):
                    arriving[tag], sources[index, tag] = outside + moves[0, tag], 0
                for tag in (inside, own + _U(END)):
                    from_begin, from_inside = leaving[begin] + moves[begin, tag], leaving[inside] + moves[inside, tag]
                    arriving[tag] = from_begin if from_begin >= from_inside else from_inside
                    sources[index, tag] = begin if from_begin >= from_inside else inside
            # The end of a span leads where outside does, and is seldom near enough to beat it.
            for source in range(tag_count):
                if leaving[source] + leads[source] > outside:
                    for tag in range(tag_count):
                        score = leaving[source] + moves[source, tag]
                        if score > arriving[tag]:
                            arriving[tag], sources[index, tag] = score, source
            for tag in range(tag_count):
                leaving[tag] = arriving[tag] + emissions[index, _U(tags[tag])]

        best = _U(0)
        for tag in range(tag_count):
            if leaving[tag] + closing[tag] > leaving[best] + closing[best]:
                best = tag
        last_tags[sentence] = best


@compiled
def trace_back(sentences: np.ndarray, sources: np.ndarray, last_tags: np.ndarray, found: np.ndarray) -> int:
    """Follow each path from its end. Fills the last columns of `found` with start, end and label; gives the first."""
    column = found.shape[1]
    for sentence in range(len(last_tags) - 1, -1, -1):
        tag = last_tags[sentence]
        for index in range(sentences[sentence + 1] - 1, sentences[sentence] - 1, -1):
            if tag:
                label, position = (tag - 1) // 4, (tag - 1) % 4 + 1
                if position >= END:
                    column -= 1
                    found[1, column], found[2, column] = index + 1, label
                found[0, column] = index
            tag = sources[index, tag]
    return column

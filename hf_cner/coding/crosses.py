"""A linear model over pairs of things, such as a word that a name lacks and a word that it has instead.

Each pair is hashed to a slot of one array of weights, so the model holds no words.
"""

from typing import NamedTuple

import numpy as np

from hf_cner.coding.alignment import Alignments, Names
from hf_cner.coding.name_index import Query
from hf_cner.model.compiling import compiled, compiled_part

SLOT_BITS = 21

# What a slot's two keys are.
_CODE_AND_GRAM, _FAMILY_AND_WORD, _NAME_WORD, _MENTION_WORD, _MISSING_AND_WORD, _EXTRA_AND_WORD, _MEASURE = range(7)


class Crosses(NamedTuple):
    """Candidate i has slots[starts[i] : starts[i + 1]]."""

    starts: np.ndarray
    slots: np.ndarray

    def scores(self, weights: np.ndarray) -> np.ndarray:
        return np.add.reduceat(weights.take(self.slots, axis=0), self.starts[:-1])


def cross(query: Query, names: Names, aligned: Alignments, families: np.ndarray, levels: np.ndarray) -> Crosses:
    """`levels` is [candidate, measure]: numbers, cut into a few whole steps."""
    count, mention_length = aligned.echoed.shape
    most = len(query.grams) + levels.shape[1] + (aligned.found.shape[1] + 4) * (2 * mention_length + 2)
    starts, slots = np.zeros(count + 1, np.int64), np.empty(count * most, np.int32)
    _fill(query.mention.words, query.grams, names, aligned, families, levels, starts, slots)
    return Crosses(starts, slots[: starts[-1]])


@compiled_part
def _slot(kind: int, first: int, second: int) -> int:
    mixed = (first * 16 + kind) * 0x2545F4914F6CDD1D
    mixed = ((mixed ^ (mixed >> 32)) + second) * 0x5851F42D4C957F2D
    return (mixed >> 40) & ((1 << SLOT_BITS) - 1)


@compiled
def _fill(
    words: np.ndarray,
    grams: np.ndarray,
    names: Names,
    aligned: Alignments,
    families: np.ndarray,
    levels: np.ndarray,
    starts: np.ndarray,
    slots: np.ndarray,
) -> None:
    echoed, found, name_words = aligned.echoed, aligned.found, names.words
    used = 0
    for row in range(len(aligned.names)):
        name = aligned.names[row]
        code, first, end = names.codes[name], names.starts[name], names.starts[name + 1]
        for measure in range(levels.shape[1]):
            slots[used] = _slot(_MEASURE, measure, levels[row, measure])
            used += 1
        for gram in grams:
            slots[used] = _slot(_CODE_AND_GRAM, code, gram)
            used += 1
        for place in range(len(words)):
            slots[used] = _slot(_FAMILY_AND_WORD, families[code], words[place, 0])
            slots[used + 1] = _slot(_MENTION_WORD, words[place, 0], int(10 * echoed[row, place]))
            used += 2
        for word in range(end - first):
            key, is_missing = name_words[first + word], found[row, word] == 0
            slots[used] = _slot(_NAME_WORD, key, int(10 * found[row, word]))
            used += 1
            for place in range(len(words)):
                if is_missing:
                    slots[used] = _slot(_MISSING_AND_WORD, key, words[place, 0])
                    used += 1
                if echoed[row, place] == 0:
                    slots[used] = _slot(_EXTRA_AND_WORD, words[place, 0], key)
                    used += 1
        starts[row + 1] = used

"""Dictionary matching over folded code points: a trie whose edges lie in one open-addressed table."""

from collections.abc import Sequence

import numpy as np

from .compiling import compiled, compiled_part
from .folding import FOLD, code_points, is_accent

Matches = tuple[np.ndarray, np.ndarray, np.ndarray]  # starts, exclusive ends, indices into the terms


class Matcher:
    """Finds terms whatever their script, width, case and accents. Of terms that fold alike, the last one counts."""

    def __init__(self, terms: Sequence[str], folding: np.ndarray = FOLD) -> None:
        codes = folding.take(code_points("".join(terms)))
        # A row is (parent and character, the term that ends here). A node is named by its row, from 1.
        self._edges = np.full((1 << (2 * len(codes) + 1).bit_length(), 2), -1, np.int64)
        read = np.flatnonzero(~is_accent(codes))  # as in a `TextBatch`
        _build(self._edges, codes[read], read.searchsorted(np.cumsum([0, *map(len, terms)])))

    def find_all(self, codes: np.ndarray, offsets: np.ndarray) -> Matches:
        """Every match that crosses none of `offsets`, ordered by start and then by end."""
        found = np.empty((3, len(codes)), np.int64)
        count = _find_all(self._edges, codes, offsets, found)
        if count > len(codes):
            found = np.empty((3, count), np.int64)
            _find_all(self._edges, codes, offsets, found)
        return found[0, :count], found[1, :count], found[2, :count]

    def find_longest(self, codes: np.ndarray, offsets: np.ndarray) -> Matches:
        """Matches that do not overlap: from the left, the longest at each start."""
        starts, ends, terms = self.find_all(codes, offsets)
        kept = leftmost_longest(starts, ends)
        return starts[kept], ends[kept], terms[kept]


@compiled_part
def _slot(edges: np.ndarray, key: int | np.int64) -> int:
    mask = len(edges) - 1
    slot = (key * 0x2545F4914F6CDD1D >> 32) & mask
    while edges[slot, 0] != key and edges[slot, 0] != -1:
        slot = (slot + 1) & mask
    return int(slot)


@compiled
def _build(edges: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> None:
    for term in range(len(offsets) - 1):
        node = 0
        for position in range(offsets[term], offsets[term + 1]):
            key = node << 21 | np.int64(codes[position])
            node = _slot(edges, key) + 1
            edges[node - 1, 0] = key
        if node:
            edges[node - 1, 1] = term


@compiled
def _find_all(edges: np.ndarray, codes: np.ndarray, offsets: np.ndarray, found: np.ndarray) -> int:
    """Counts all matches, and notes as many as `found` has room for."""
    count = 0
    for text in range(len(offsets) - 1):
        for start in range(offsets[text], offsets[text + 1]):
            node = 0
            for position in range(start, offsets[text + 1]):
                slot = _slot(edges, node << 21 | np.int64(codes[position]))
                if edges[slot, 0] == -1:
                    break
                if edges[slot, 1] >= 0:
                    if count < found.shape[1]:
                        found[0, count], found[1, count], found[2, count] = start, position + 1, edges[slot, 1]
                    count += 1
                node = slot + 1
    return count


def leftmost_longest(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A mask over matches that are ordered by start and then by end."""
    kept = np.zeros(len(starts), np.bool_)
    _keep_leftmost_longest(starts, ends, kept)
    return kept


@compiled
def _keep_leftmost_longest(starts: np.ndarray, ends: np.ndarray, kept: np.ndarray) -> None:
    covered = 0
    for match in range(len(starts)):
        if starts[match] >= covered and (match + 1 == len(starts) or starts[match + 1] != starts[match]):
            kept[match] = True
            covered = ends[match]

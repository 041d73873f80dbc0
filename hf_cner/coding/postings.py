"""An inverted index: from the keys of words to the rows that hold them."""

from typing import NamedTuple

import numpy as np

from hf_cner.model.compiling import compiled


class Postings(NamedTuple):
    keys: np.ndarray  # sorted
    starts: np.ndarray  # key i owns rows[starts[i] : starts[i + 1]], and the same run of weights
    rows: np.ndarray
    weights: np.ndarray

    @classmethod
    def build(cls, keys: np.ndarray, rows: np.ndarray, weights: np.ndarray) -> "Postings":
        """The weights of a key that comes more than once for a row are added up."""
        pairs, places = np.unique(keys.astype(np.uint64) << 32 | rows.astype(np.uint64), return_inverse=True)
        distinct, starts = np.unique((pairs >> 32).astype(np.int64), return_index=True)
        sums = np.bincount(places, weights).astype(np.float32)
        return cls(distinct, np.append(starts, len(pairs)), pairs.astype(np.uint32), sums)

    def scores(self, keys: np.ndarray, row_count: int) -> np.ndarray:
        """For each row, the sum of its weights for `keys`."""
        totals = np.zeros(row_count, np.float32)
        _add_up(self, keys, self.keys.searchsorted(keys), totals)
        return totals


def best_rows(scores: np.ndarray, count: int) -> np.ndarray:
    """The rows of the highest scores above 0. Of equal scores, the first."""
    rows = np.zeros(count, np.int64)
    return rows[: _keep_best(scores, rows)]


@compiled
def _add_up(postings: Postings, keys: np.ndarray, places: np.ndarray, totals: np.ndarray) -> None:
    known, starts, rows, weights = postings
    for number in range(len(keys)):
        place = places[number]
        if place < len(known) and known[place] == keys[number]:
            for posting in range(np.uint64(starts[place]), np.uint64(starts[place + 1])):
                totals[rows[posting]] += weights[posting]


@compiled
def _keep_best(scores: np.ndarray, best: np.ndarray) -> int:
    """An insertion sort, which few rows get into."""
    found, bar = 0, np.float32(0)
    for row in range(len(scores)):
        if scores[row] <= bar:
            continue
        if found < len(best):
            found += 1
        place = found - 1
        while place > 0 and scores[best[place - 1]] < scores[row]:
            best[place] = best[place - 1]
            place -= 1
        best[place] = row
        if found == len(best):
            bar = scores[best[found - 1]]
    return found

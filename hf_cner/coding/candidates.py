"""The names that a mention may mean, and the chance of each from the table alone."""

import numpy as np

from hf_cner.coding.alignment import HEAVY, Alignments, Fit, Mention, Names, align
from hf_cner.coding.codebook import AFTER_OPERATION, Codebook
from hf_cner.coding.name_index import Query

FINALISTS = 14
SURE_TRUST, GUESS_TRUST = 0.97, 0.84

# The log odds of a name, as a weighted sum of its fit.
_BIAS = -11.0
_STATUS_BONUS = 2.0  # for a name such as 骨折术后 whose every word was found
_WEIGHTS = {
    Fit.NAME_SHARE: 4.0,
    Fit.NAME_SHARE_IN_PART: 1.0,
    Fit.NAME_SHARE_ELSEWHERE: -1.5,
    Fit.MENTION_SHARE: 0.7,
    Fit.PART_SHARE: 2.0,
    Fit.SAME_AS_PART: 1.5,
    Fit.SAME_AS_WHOLE: 1.0,
    Fit.BROADER_SHARE: -2.0,
    Fit.ADJACENT_SHARE: 1.0,
    Fit.FOUND: 0.07,
    Fit.HEAVIEST_MISSING: -0.15,
    Fit.NAME_CHARACTERS: 4.5,
    Fit.MENTION_CHARACTERS: 2.5,
    Fit.SPANS_PARTS: -1.5,
    Fit.DROPPED_CLAIMS: -1.1,
    Fit.PRIOR: 3.5,
}
_WEIGHT_VECTOR = np.array([_WEIGHTS.get(fit, 0.0) for fit in Fit])


def chances_from_table(book: Codebook, query: Query) -> tuple[np.ndarray, np.ndarray]:
    """Numbers of codes, and the chance of each."""
    aligned = shortlist(query.mention, book.index.names, book.index.search(query))
    codes = book.index.names.codes[aligned.names]
    axes, fit = book.axes[codes], aligned.fits.T
    # 骨折术后 says less than 股骨骨折术后, and is right all the same.
    is_status = (axes == AFTER_OPERATION) & (fit[Fit.NAME_SHARE_IN_PART] > 0.99)
    scores = log_odds(aligned.fits) + _STATUS_BONUS * is_status
    chances = chances_among_rivals(scores, overlaps(query.mention, aligned, axes))
    chances *= np.where(is_status & (fit[Fit.ADJACENT_SHARE] == 1), SURE_TRUST, _trust(aligned.fits))
    best = np.argsort(-chances, kind="stable")[:FINALISTS]
    return codes[best], chances[best]


def log_odds(fits: np.ndarray) -> np.ndarray:
    return (fits * _WEIGHT_VECTOR).sum(1) + _BIAS


def shortlist(mention: Mention, names: Names, found: list[np.ndarray]) -> Alignments:
    """The best name of each code that was found, best first, without those that contradict the mention."""
    aligned = align(mention, names, np.array(sorted(set(np.concatenate(found).tolist())), np.int64))
    order = (-log_odds(aligned.fits)).argsort(kind="stable")
    order = order[aligned.fits[order, Fit.CONTRADICTS] == 0]
    best_of_code: dict[int, int] = {}
    for code, row in zip(names.codes[aligned.names[order]].tolist(), order.tolist(), strict=True):
        best_of_code.setdefault(code, row)
    return aligned.select(np.array(list(best_of_code.values()), np.int64))


def overlaps(mention: Mention, aligned: Alignments, axes: np.ndarray) -> np.ndarray:
    """[i, j]: the share of what name i explains in the mention that j explains too. Other axes do not count."""
    is_taken = aligned.taken > 0
    shared = (is_taken * mention.weights) @ is_taken.T + 1e-6
    return shared / shared.diagonal()[:, None] * (axes[:, None] == axes)


def chances_among_rivals(scores: np.ndarray, overlap: np.ndarray) -> np.ndarray:
    """Names that explain the same words share one chance with "none of them". Others may be right together."""
    odds = np.exp(np.minimum(scores, 30))
    return odds / (1 + overlap**2 @ odds)


def _trust(fits: np.ndarray) -> np.ndarray:
    """The best of a table's names may still be wrong. Only one that says just what the mention says is near sure."""
    fit = fits.T
    is_same = (fit[Fit.SAME_AS_PART] > 0) & (fit[Fit.BROADER_SHARE] == 0) & (fit[Fit.MISSING] < 0.1)
    trust = np.where(is_same, SURE_TRUST, GUESS_TRUST)
    trust *= np.where(fit[Fit.HEAVIEST_MISSING] > HEAVY, 0.75, 1)
    trust *= 0.6 + 0.4 * fit[Fit.NAME_CHARACTERS]
    trust *= 0.8 + 0.2 * fit[Fit.ADJACENT_SHARE]
    trust *= 1 - 0.4 * fit[Fit.NAME_SHARE_ELSEWHERE]
    return trust * np.exp(0.4 * fit[Fit.PRIOR])

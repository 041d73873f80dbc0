"""What a coder has learnt from examples, at work: a linear model picks the finalists, and trees judge them together."""

from typing import NamedTuple

import numpy as np

from hf_cner.coding.alignment import Alignments, Fit
from hf_cner.coding.candidates import FINALISTS, chances_among_rivals, log_odds, overlaps, shortlist
from hf_cner.coding.codebook import Codebook
from hf_cner.coding.crosses import Crosses, cross
from hf_cner.coding.forest import Forest
from hf_cner.coding.name_index import Query
from hf_cner.coding.postings import Postings, best_rows

BEST_BY_USAGE = 12

_IS_OTHER, _IS_BETTER = 1 - np.eye(FINALISTS), np.tri(FINALISTS, k=-1)  # [finalist, finalist]


class Usage(NamedTuple):
    """Which words the examples have for each name, summed over the examples."""

    likeness: Postings  # the mean of their TF-IDF vectors
    pointers: Postings  # how surely a word leads to the name
    counts: np.ndarray


class Candidates(NamedTuple):
    query: Query
    aligned: Alignments
    measures: np.ndarray  # [candidate, measure]: the log odds from the table alone, then what `Usage` says

    def crosses(self, book: Codebook) -> Crosses:
        shares = self.aligned.fits[:, [Fit.NAME_SHARE, Fit.MENTION_SHARE, Fit.PART_SHARE, Fit.NAME_CHARACTERS]]
        levels = np.concatenate([shares * 6, self.measures * (0.7, 8, 4, 1.5)], 1).astype(np.int64)
        return cross(self.query, book.index.names, self.aligned, book.families, levels)

    def head_start(self) -> np.ndarray:
        """What the linear model adds to, so that with few examples it ranks as the table alone does."""
        return self.measures[:, 0] * 0.5


class Finalists(NamedTuple):
    codes: np.ndarray
    features: np.ndarray  # the first columns are those of `Fit`
    log_odds: np.ndarray  # which the trees add to


class Ranker(NamedTuple):
    usage: Usage
    weights: np.ndarray
    forest: Forest
    caution: np.ndarray  # one number: the discount on a name that does not say just what the mention says

    def chances(self, book: Codebook, query: Query) -> tuple[np.ndarray, np.ndarray]:
        """Numbers of codes, and the chance of each."""
        found = gather(book, self.usage, query)
        if not len(found.measures):
            return np.zeros(0, np.int64), np.zeros(0)
        final = finalists(book, found, found.head_start() + found.crosses(book).scores(self.weights))
        chances = 1 / (1 + np.exp(-final.log_odds - self.forest.predict(final.features)))
        return final.codes, chances * (1 - self.caution * (1 - final.features[:, Fit.SAME_AS_PART]))


def gather(book: Codebook, usage: Usage, query: Query) -> Candidates:
    size = len(book.index)
    likeness, pointers = usage.likeness.scores(query.grams, size), usage.pointers.scores(query.grams, size)
    found = [*book.index.search(query), best_rows(likeness, BEST_BY_USAGE), best_rows(pointers, BEST_BY_USAGE)]
    aligned = shortlist(query.mention, book.index.names, found)
    rows = aligned.names
    measures = (
        log_odds(aligned.fits),
        likeness[rows] / len(query.grams) ** 0.5,
        np.sqrt(pointers[rows]),
        np.log1p(usage.counts[rows]),
    )
    return Candidates(query, aligned, np.array(measures).T)


def finalists(book: Codebook, found: Candidates, scores: np.ndarray) -> Finalists:
    """The best by `scores`, each described by its own fit and by how it stands among the others."""
    best = (-scores).argsort(kind="stable")[:FINALISTS]
    count, mention, aligned, scores = len(best), found.query.mention, found.aligned.select(best), scores[best]
    codes = book.index.names.codes[aligned.names]
    axes, families, measures = book.axes[codes], book.families[codes], found.measures[best]
    overlap = overlaps(mention, aligned, axes)
    others = overlap * _IS_OTHER[:count, :count]
    chances = np.minimum(np.maximum(chances_among_rivals(scores, overlap), 1e-5), 1 - 1e-5)
    explained = np.maximum.accumulate(aligned.echoed > 0) @ mention.weights
    explained[1:] = explained[1:] - explained[:-1]
    standing = [
        chances,
        np.arange(count),
        others @ chances,  # how much of it likely names explain
        others.T @ chances,  # and how much of them it explains
        (overlap * _IS_BETTER[:count, :count]).max(1),
        (families[:, None] == families) @ chances - chances,
        chances_among_rivals(measures[:, 0], overlap),
        scores - np.where(others > 0.5, scores, -20).max(1),  # its lead over the best rival
        axes,
        explained,  # the weight of the words that it is the first to explain
    ]
    measures = np.concatenate([scores[:, None], measures], 1)
    whole = np.array([[len(mention.words), len(mention.claims), chances.sum(), scores[0]]]).repeat(count, 0)
    features = np.concatenate([aligned.fits, measures, measures - measures.max(0), np.array(standing).T, whole], 1)
    return Finalists(codes, features, np.log(chances / (1 - chances)))

"""What a coder has learnt from examples, at work: a linear model picks the finalists, and trees judge them together."""

from typing import NamedTuple

import numpy as np

from hf_cner.coding.alignment import Alignments, Fit, Mention
from hf_cner.coding.candidates import FINALISTS, chances_among_rivals, log_odds, overlaps, shortlist
from hf_cner.coding.codebook import Codebook
from hf_cner.coding.crosses import Crosses, cross
from hf_cner.coding.forest import Forest
from hf_cner.coding.name_index import Query
from hf_cner.coding.postings import Postings, best_rows

BEST_BY_USAGE = 12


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
        levels = np.hstack([shares * 6, self.measures * (0.7, 8, 4, 1.5)]).astype(np.int64)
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
    return Candidates(query, aligned, np.stack(measures, 1))


def finalists(book: Codebook, found: Candidates, scores: np.ndarray) -> Finalists:
    """The best by `scores`, each described by its own fit and by how it stands among the others."""
    best = np.argsort(-scores, kind="stable")[:FINALISTS]
    mention, aligned, scores = found.query.mention, found.aligned.select(best), scores[best]
    codes = book.index.names.codes[aligned.names]
    overlap = overlaps(mention, aligned, book.axes[codes])
    chances = chances_among_rivals(scores, overlap).clip(1e-5, 1 - 1e-5)
    measures = np.hstack([scores[:, None], found.measures[best]])
    others = overlap * (1 - np.eye(len(best)))
    is_kin = book.families[codes][:, None] == book.families[codes]
    standing = (
        chances,
        np.arange(len(best)),
        others @ chances,  # how much of it likelier names explain
        others.T @ chances,  # and how much of them it explains
        np.tril(others).max(1),
        is_kin @ chances - chances,
        chances_among_rivals(found.measures[best, 0], overlap),
        scores - np.where(others > 0.5, scores, -20).max(1),
        book.axes[codes],
        _unexplained(mention, aligned),
    )
    whole = (len(mention.words), len(mention.claims), chances.sum(), scores[0])
    features = [
        aligned.fits,
        measures,
        measures - measures.max(0),
        np.stack(standing, 1),
        np.tile(whole, (len(best), 1)),
    ]
    return Finalists(codes, np.hstack(features), np.log(chances / (1 - chances)))


def _unexplained(mention: Mention, aligned: Alignments) -> np.ndarray:
    """For each name, the weight of the words that it is the first to explain."""
    explained = np.maximum.accumulate(aligned.echoed > 0) @ mention.weights
    return np.diff(explained, prepend=0)

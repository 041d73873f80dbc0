"""Learning a ranker from coded examples.

Each step is fed what the step before makes of examples that it has not seen, as it will be fed in use.
So the examples are dealt into folds, and the scores that come out are chances.
"""

import logging
import math
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import lightgbm
import numpy as np

from hf_cner.coding.candidates import GUESS_TRUST
from hf_cner.coding.codebook import Codebook
from hf_cner.coding.crosses import SLOT_BITS, Crosses
from hf_cner.coding.forest import DEPTH, Forest
from hf_cner.coding.name_index import Query
from hf_cner.coding.postings import Postings
from hf_cner.coding.ranker import Candidates, Finalists, Ranker, Usage, finalists, gather
from hf_cner.model.compiling import compiled

logger = logging.getLogger(__name__)

FOLDS = 8
EPOCHS = 6
LEARNING_RATE = 0.1
MOST_LESSONS = 20_000  # bounds time and memory; `Usage` is counted over all the examples
UNANSWERABLE_SHARE = 0.05  # of the examples are shown again without their answers, as when the table lacks a term
TREES = 300
_BOOSTING = {
    "objective": "binary",
    "learning_rate": 0.06,
    "max_depth": DEPTH,
    "num_leaves": 2**DEPTH,
    "min_sum_hessian_in_leaf": 5,
    "lambda_l2": 20,
    "feature_fraction": 0.5,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}


class Lesson(NamedTuple):
    query: Query
    codes: list[int]


class _Question(NamedTuple):
    fold: int
    found: Candidates
    is_right: np.ndarray


def learn(book: Codebook, lessons: Sequence[Lesson]) -> Ranker:
    logger.info("learning from %s distinct examples", f"{len(lessons):,}")
    shuffled = random.Random(0).sample(lessons, len(lessons))
    questions = []
    for fold in range(FOLDS):
        usage = _count_usage(book, [lesson for number, lesson in enumerate(shuffled) if number % FOLDS != fold])
        for query, codes in shuffled[fold:MOST_LESSONS:FOLDS]:
            found = gather(book, usage, query)
            if len(found.measures):
                questions.append(_Question(fold, found, np.isin(book.index.names.codes[found.aligned.names], codes)))
    weights = _fit_linear(book, questions)
    # A few examples cannot show how often a guess goes wrong, so it starts with the doubt of the table alone.
    caution = np.array([(1 - GUESS_TRUST) / (1 + len(lessons) / 300)])
    return Ranker(_count_usage(book, lessons), weights.mean(1), _fit_forest(book, questions, weights), caution)


def _count_usage(book: Codebook, lessons: Sequence[Lesson]) -> Usage:
    names_of_code = defaultdict(list)
    for name, code in enumerate(book.index.names.codes.tolist()):
        names_of_code[code].append(name)
    pairs = [(query.grams, name) for query, codes in lessons for code in codes for name in names_of_code[code]]
    names = np.array([name for _, name in pairs], np.int64)
    pair_of = np.repeat(np.arange(len(pairs)), [len(grams) for grams, _ in pairs])
    keys = np.concatenate([np.zeros(0, np.int64), *(grams for grams, _ in pairs)])
    seen = Counter(key for lesson in lessons for key in lesson.query.grams.tolist())
    frequency = np.array([seen[key] for key in keys.tolist()])

    # Words of one example alone could be a patient's name, so they are kept only if the table has them too.
    kept = (frequency > 1) | np.isin(keys, book.index.postings.keys)
    keys, pair_of, frequency = keys[kept], pair_of[kept], frequency[kept]
    rows, rarity = names[pair_of], np.log((len(lessons) + 1) / frequency)
    summed = Postings.build(keys, rows, rarity / np.sqrt(np.bincount(pair_of, rarity**2))[pair_of])
    lengths = np.sqrt(np.bincount(summed.rows, summed.weights**2))
    pointers = Postings.build(keys, rows, 1 / (frequency + 1))
    return Usage(
        summed._replace(weights=(summed.weights / lengths[summed.rows]).astype(np.float32)),
        pointers._replace(weights=pointers.weights**2),
        np.bincount(names, minlength=len(book.index)),
    )


def _fit_linear(book: Codebook, questions: list[_Question]) -> np.ndarray:
    """[slot, fold]: a model for each fold, which learns from all the other folds."""
    weights = np.zeros((1 << SLOT_BITS, FOLDS), np.float32)
    squares = np.full_like(weights, 0.1)
    shuffler = random.Random(0)
    for _ in range(EPOCHS):
        for fold, found, is_right in shuffler.sample(questions, len(questions)):
            crosses = found.crosses(book)
            odds = np.exp((found.head_start()[:, None] + crosses.scores(weights)).clip(-30, 30))
            # Each right name competes with the wrong ones and with "none", which in turn should beat the wrong ones.
            wrong = 1 + odds[~is_right].sum(0)
            totals = odds[is_right] + wrong
            gradients = odds * ((1 / totals).sum(0) + 0.3 / wrong)
            gradients[is_right] = -wrong / totals - 0.3 / (1 + odds[is_right])
            gradients[:, fold] = 0
            _adagrad(crosses, gradients, weights, squares, LEARNING_RATE)
    return weights


@compiled
def _adagrad(crosses: Crosses, gradients: np.ndarray, weights: np.ndarray, squares: np.ndarray, rate: float) -> None:
    starts, slots = crosses
    for row in range(len(gradients)):
        for fold in range(gradients.shape[1]):
            gradient = gradients[row, fold]
            if abs(gradient) > 0.005:
                for place in range(starts[row], starts[row + 1]):
                    slot = slots[place]
                    squares[slot, fold] += gradient * gradient
                    weights[slot, fold] -= rate * gradient / math.sqrt(squares[slot, fold])


def _fit_forest(book: Codebook, questions: list[_Question], weights: np.ndarray) -> Forest:
    rounds: list[Finalists] = []
    answers = []
    chooser = random.Random(0)
    for fold, found, is_right in questions:
        scores = found.head_start() + found.crosses(book).scores(weights)[:, fold]
        right = book.index.names.codes[found.aligned.names[is_right]]
        variants = [scores]
        if chooser.random() < UNANSWERABLE_SHARE and (~is_right).any():
            variants.append(np.where(is_right, -30, scores))
        for variant in variants:
            rounds.append(finalists(book, found, variant))
            answers.append(np.isin(rounds[-1].codes, right) & (variant is scores))
    if not rounds:
        return Forest.from_dump([])
    _, features, log_odds = map(np.concatenate, zip(*rounds, strict=True))
    data = lightgbm.Dataset(features, np.concatenate(answers), init_score=log_odds)
    return Forest.from_dump(lightgbm.train(_BOOSTING, data, TREES).dump_model()["tree_info"])

"""Confidence intervals for the scores, by resampling notes."""

from typing import Any

import numpy as np

from hf_cner.data.notes import EntityLists
from hf_cner.evaluation.scores import GOLD, MATCHINGS, count_matches, labels_of, rates

RESAMPLES = 1000


def intervals(gold: EntityLists, predicted: EntityLists, seed: int = 0) -> dict[str, Any]:
    """95% percentile intervals, laid out like `score`'s result, with a `(low, high)` pair in place of each rate.

    Whole notes are drawn, because the entities of one note tend to be right or wrong together.

    >>> drug = Entity(0, 4, "药物")
    >>> intervals([[drug]] * 10, [[drug]] * 8 + [[], []])["strict"]["recall"]
    (50.0, 100.0)
    """
    labels = labels_of(gold)
    counts = count_matches(gold, predicted, labels)
    random = np.random.default_rng(seed)
    notes = len(counts)
    draws = (np.bincount(random.integers(notes, size=notes), minlength=notes) for _ in range(RESAMPLES))
    resampled = np.stack([np.tensordot(times_drawn, counts, 1) for times_drawn in draws])  # [resample, label, count]
    return {
        **_intervals(resampled.sum(axis=1)),
        "per_label": {label: _intervals(resampled[:, index]) for index, label in enumerate(labels)},
    }


def _intervals(resampled: np.ndarray) -> dict[str, dict[str, tuple[float, float]]]:
    # A draw without gold entities of a rare type says nothing about that type, and must not count as a score of 0.
    informative = resampled[resampled[:, GOLD] > 0]
    return {
        matching: {name: _middle_95(values) for name, values in rates(informative, matching).items()}
        for matching in MATCHINGS
    }


def _middle_95(values: np.ndarray) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5]) if len(values) else (0, 0)
    return float(low), float(high)

"""Strict and relaxed precision, recall and F, micro-averaged and per type."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from hf_cner.data.layering import is_flat, outermost
from hf_cner.data.notes import Entity, EntityLists
from hf_cner.model.errors import CnerError

Span = tuple[int, int]

# The last axis of a table of counts.
GOLD, PREDICTED, EXACT, PREDICTED_OVERLAPPING, GOLD_OVERLAPPED = range(5)
MATCHINGS = {"strict": (EXACT, EXACT), "relaxed": (PREDICTED_OVERLAPPING, GOLD_OVERLAPPED)}


def score(gold: EntityLists, predicted: EntityLists) -> dict[str, Any]:
    """Score one list of predictions per note, in percent.

    Strict needs the same boundaries and type; relaxed the same type and one shared character. A repeated entity counts
    once. Predicted types that the gold never uses are left out, and named under `ignored_labels`.

    >>> scores = score([[Entity(0, 4, "药物")]], [[Entity(0, 3, "药物"), Entity(5, 7, "手术")]])
    >>> scores["strict"]["f1"], scores["relaxed"]["f1"], scores["ignored_labels"]
    (0.0, 100.0, ['手术'])
    """
    labels = labels_of(gold)
    counts = count_matches(gold, predicted, labels).sum(axis=0)
    return {
        **_scores(counts.sum(axis=0)),
        "per_label": {
            label: {**_scores(row), "support": int(row[GOLD])} for label, row in zip(labels, counts, strict=True)
        },
        "ignored_labels": [label for label in labels_of(predicted) if label not in labels],
    }


def comparable(gold: EntityLists, predicted: EntityLists) -> EntityLists:
    """Flat gold cannot hold a span inside another. So against it, only the outermost predictions of its types count.

    >>> comparable([[Entity(0, 2, "诊断"), Entity(5, 6, "部位")]], [[Entity(0, 2, "诊断"), Entity(0, 1, "部位")]])
    [[Entity(start=0, end=2, label='诊断', score=None)]]
    """
    if not is_flat(gold):
        return predicted
    labels = set(labels_of(gold))
    return [
        outermost([entity for entity in entities if entity.label in labels])
        + [entity for entity in entities if entity.label not in labels]
        for entities in predicted
    ]


def labels_of(notes: EntityLists) -> list[str]:
    return sorted({entity.label for entities in notes for entity in entities})


def count_matches(gold: EntityLists, predicted: EntityLists, labels: Sequence[str]) -> np.ndarray:
    """The counts behind every score, as [note, label, GOLD … GOLD_OVERLAPPED]."""
    if len(gold) != len(predicted):
        raise CnerError(f"there are predictions for {len(predicted):,} notes, but gold entities for {len(gold):,}")
    counts = np.zeros((len(gold), len(labels), 5), dtype=np.int64)
    for note, (gold_entities, predicted_entities) in enumerate(zip(gold, predicted, strict=True)):
        gold_spans, predicted_spans = _by_label(gold_entities), _by_label(predicted_entities)
        for index, label in enumerate(labels):
            wanted, found = gold_spans[label], predicted_spans[label]
            counts[note, index] = (
                len(wanted),
                len(found),
                len(wanted & found),
                len(overlapping(found, wanted)),
                len(overlapping(wanted, found)),
            )
    return counts


def overlapping(spans: Iterable[Span], others: Iterable[Span]) -> set[Span]:
    """Those of `spans` that share a character with one of `others`, which may overlap each other."""
    ordered = sorted(others)
    starts = [start for start, _ in ordered]
    furthest = [0, *accumulate((end for _, end in ordered), max)]  # the furthest end among the first n
    return {(start, end) for start, end in spans if furthest[bisect_left(starts, end)] > start}


def rates(counts: np.ndarray, matching: str) -> dict[str, np.ndarray]:
    """Precision, recall and F in percent, over the last axis of `counts`. An empty denominator gives 0."""
    right, recalled = MATCHINGS[matching]
    precision = 100 * counts[..., right] / np.maximum(counts[..., PREDICTED], 1)
    recall = 100 * counts[..., recalled] / np.maximum(counts[..., GOLD], 1)
    total = precision + recall
    return {"precision": precision, "recall": recall, "f1": 2 * precision * recall / np.where(total > 0, total, 1)}


def _scores(counts: np.ndarray) -> dict[str, dict[str, float]]:
    return {matching: {name: float(rate) for name, rate in rates(counts, matching).items()} for matching in MATCHINGS}


def _by_label(entities: Iterable[Entity]) -> defaultdict[str, set[Span]]:
    spans = defaultdict(set)
    for entity in entities:
        spans[entity.label].add((entity.start, entity.end))
    return spans

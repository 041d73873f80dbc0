"""Choosing, on the development notes, which members vote on each entity type."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from hf_cner.data.notes import Entity
from hf_cner.model.voting import has_majority

Tagging = Sequence[Sequence[Entity]]

MIN_ENTITIES = 100  # with fewer, a choice would follow noise


def choose_voters(gold: Tagging, predictions: Sequence[Tagging], labels: Sequence[str]) -> dict[str, list[int]]:
    """The combination with the best strict F for each type that is frequent enough. A tie goes to more members."""
    members = range(len(predictions))
    subsets = [list(subset) for size in reversed(members) for subset in combinations(members, size + 1)]
    voters = {}
    for label in labels:
        wanted = _spans(gold, label)
        if len(wanted) < MIN_ENTITIES:
            continue
        found = [_spans(tagging, label) for tagging in predictions]
        candidates = list(set().union(*found))
        votes = np.array([[span in own for own in found] for span in candidates], np.bool_).reshape(-1, len(found))
        right = np.array([span in wanted for span in candidates], np.bool_)
        kept = [has_majority(votes, np.isin(members, subset)) for subset in subsets]
        voters[label] = subsets[np.argmax([(mask & right).sum() / (mask.sum() + len(wanted)) for mask in kept])]
    return voters


def _spans(tagging: Tagging, label: str) -> set[tuple[int, int, int]]:
    return {(note, e.start, e.end) for note, entities in enumerate(tagging) for e in entities if e.label == label}

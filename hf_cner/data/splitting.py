"""The development split."""

import random

from hf_cner.data.notes import Note
from hf_cner.model.errors import CnerError


def split_development(notes: list[Note], fraction: float = 0.2, seed: int = 0) -> tuple[list[Note], list[Note]]:
    """Hold out about `fraction` of the notes, and return (train, development), each in the original order.

    Notes of one group, and notes with the same text, stay on one side. Development is empty only if `fraction` is 0
    or the notes cannot be parted.
    """
    if not 0 <= fraction < 1:
        raise CnerError(f"the development fraction must be at least 0 and below 1, not {fraction}")
    clusters = _clusters(notes)
    if len(clusters) < 2 or fraction == 0:
        return list(notes), []
    random.Random(seed).shuffle(clusters)
    wanted = min(max(1, round(fraction * len(notes))), len(notes) - 1)
    held: set[int] = set()
    for cluster in clusters:
        if len(held) + len(cluster) <= wanted:
            held.update(cluster)
    if not held:
        held.update(sorted(clusters, key=len)[0])
    return [note for index, note in enumerate(notes) if index not in held], [notes[index] for index in sorted(held)]


def _clusters(notes: list[Note]) -> list[list[int]]:
    parents = list(range(len(notes)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_with: dict[tuple[str, str | None], int] = {}
    for index, note in enumerate(notes):
        for key in (("text", note.text.strip()), ("group", note.group)):
            if key[1] is not None:
                parents[root(index)] = root(first_with.setdefault(key, index))
    clusters: dict[int, list[int]] = {}
    for index in range(len(notes)):
        clusters.setdefault(root(index), []).append(index)
    return list(clusters.values())

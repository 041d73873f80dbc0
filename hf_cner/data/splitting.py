"""The development split."""

import logging
import random
import re

from hf_cner.data.notes import Note
from hf_cner.io.cells import as_text
from hf_cner.io.plain.column_names import simplified
from hf_cner.model.errors import CnerError

logger = logging.getLogger(__name__)

_PATIENT_COLUMN = re.compile("patient(id|no)?|subjectid|mrn|(患者|病人)(id|号|编号)|住院号|病案号|病历号")


def split_development(notes: list[Note], fraction: float = 0.2, seed: int = 0) -> tuple[list[Note], list[Note]]:
    """Hold out about `fraction` of the notes, and return (train, development), each in the original order.

    Notes of one group or patient, and notes with the same text, stay on one side. Development is empty only if
    `fraction` is 0 or the notes cannot be parted.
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
        smallest = min(clusters, key=len)
        held.update(smallest)
    return [note for index, note in enumerate(notes) if index not in held], [notes[index] for index in sorted(held)]


def _groups(notes: list[Note]) -> list[str | None]:
    """Each note's group. If none has any, a column that tells patients apart serves."""
    groups = [note.group for note in notes]
    if any(groups):
        return groups
    for column in dict.fromkeys(column for note in notes for column in note.columns):
        if _PATIENT_COLUMN.fullmatch(simplified(column)):
            patients = [as_text(note.columns.get(column)) or None for note in notes]
            if len(set(patients) - {None}) > 1:
                logger.info('notes with the same "%s" stay on one side of the development split', column)
                return patients
    return groups


def _clusters(notes: list[Note]) -> list[list[int]]:
    """The places of the notes that a shared text or group links, found by union-find."""
    parents = list(range(len(notes)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    first_with: dict[tuple[str, str], int] = {}
    for index, (note, group) in enumerate(zip(notes, _groups(notes), strict=True)):
        for kind, value in (("text", note.text.strip()), ("group", group)):
            if value is not None:
                first = first_with.setdefault((kind, value), index)
                parents[root(index)] = root(first)
    clusters: dict[int, list[int]] = {}
    for index in range(len(notes)):
        clusters.setdefault(root(index), []).append(index)
    return list(clusters.values())

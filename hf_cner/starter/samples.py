"""The sample data under examples/, which the documentation's commands read."""

import csv
from dataclasses import replace
from pathlib import Path

from hf_cner.data.layering import outermost
from hf_cner.data.notes import Note
from hf_cner.io.files import replacing
from hf_cner.io.writers.labelled import write_notes
from hf_cner.starter.generator import CCKS_LABELS, generate_notes

_EXAMINATIONS = {"影像检查", "其他检查"}


def write_samples(folder: Path) -> None:
    """Their seeds are not the starter's, so these notes are new to it."""
    with_examinations = _admissions(30, seed=2, labels=CCKS_LABELS | _EXAMINATIONS)
    labelled = {
        "notes.jsonl": _admissions(60, seed=1, labels=CCKS_LABELS),
        "new_hospital.jsonl": [_as_another_hospital_labels(note) for note in with_examinations],
    }
    for name, notes in labelled.items():
        with replacing(folder / name) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
            write_notes(notes, stream, "jsonl")

    unlabelled = _admissions(10, seed=3, labels=frozenset())
    rows = [(number + 1, f"P{number // 2 + 1:03}", note.text) for number, note in enumerate(unlabelled)]
    with replacing(folder / "unlabelled.csv") as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([("id", "patient", "text"), *rows])


def _admissions(count: int, seed: int, labels: frozenset[str]) -> list[Note]:
    return generate_notes(count, seed, rule="admission", labels=labels, noisy=False)


def _as_another_hospital_labels(note: Note) -> Note:
    """Flat, and with one type, 检查, for both kinds of examination."""
    entities = [replace(each, label="检查") if each.label in _EXAMINATIONS else each for each in note.entities]
    return replace(note, entities=outermost(entities))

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
    labelled = {
        "notes.jsonl": _admissions(60, 1, CCKS_LABELS),
        "new_hospital.jsonl": list(map(_as_another_hospital_labels, _admissions(30, 2, CCKS_LABELS | _EXAMINATIONS))),
    }
    for name, notes in labelled.items():
        with replacing(folder / name) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
            write_notes(notes, stream, "jsonl")

    unlabelled = _admissions(10, 3, frozenset())
    rows = [(number + 1, f"P{number // 2 + 1:03}", note.text) for number, note in enumerate(unlabelled)]
    with replacing(folder / "unlabelled.csv") as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([("id", "patient", "text"), *rows])


def _admissions(count: int, seed: int, labels: frozenset[str]) -> list[Note]:
    return generate_notes(count, seed, rule="admission", labels=labels, noisy=False)


def _as_another_hospital_labels(note: Note) -> Note:
    """Flat, and with one type, 检查, for both kinds of examination."""
    entities = [replace(each, label="检查") if each.label in _EXAMINATIONS else each for each in note.entities]
    return replace(note, entities=outermost(entities))

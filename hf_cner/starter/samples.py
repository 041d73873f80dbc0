"""The sample data under examples/, which the documentation's commands read."""

import csv
from pathlib import Path

from hf_cner.io.files import replacing
from hf_cner.io.writers.labelled import write_notes
from hf_cner.starter.expansion import EXAMINATION
from hf_cner.starter.generator import CCKS_LABELS, generate_notes


def write_samples(folder: Path) -> None:
    """Their seeds are not the starter's, so these notes are new to it."""
    labelled = {
        "notes.jsonl": generate_notes(60, seed=1, noisy=False),
        "new_hospital.jsonl": generate_notes(30, seed=2, labels=CCKS_LABELS | {EXAMINATION}, noisy=False),
    }
    for name, notes in labelled.items():
        with replacing(folder / name) as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
            write_notes(notes, stream, "jsonl")

    unlabelled = generate_notes(10, seed=3, noisy=False)
    rows = [(number + 1, f"P{number // 2 + 1:03}", note.text) for number, note in enumerate(unlabelled)]
    with replacing(folder / "unlabelled.csv") as temporary, temporary.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([("id", "patient", "text"), *rows])

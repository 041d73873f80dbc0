"""What the old types lose when a model is fine-tuned on 50 notes that label only one new type.

The source model learns `--data` without that type and without those notes. Scores are on the development split.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import results

import hf_cner
from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import Note
from hf_cner.data.splitting import split_development

NOTES = 50


def only(notes: list[Note], labels: Collection[str]) -> list[Note]:
    return [replace(note, entities=[e for e in note.entities if e.label in labels]) for note in notes]


def main(data: str, label: str, runs: Path) -> None:
    pool, development = split_development(read_splits(data, ("train",))["train"])
    old = {entity.label for note in pool for entity in note.entities} - {label}
    random.Random(0).shuffle(pool)
    source = runs / f"without-{label}"
    if not source.exists():
        hf_cner.train(only(pool[3 * NOTES :], old), source, resume=True)

    def f1(model: Path, labels: Collection[str]) -> float:
        return hf_cner.evaluate(only(development, labels), model=model)["strict"]["f1"]

    rows = []
    for seed in range(3):
        with tempfile.TemporaryDirectory() as folder:
            output, started = Path(folder, "model"), time.perf_counter()
            hf_cner.train(only(pool[seed * NOTES :][:NOTES], {label}), output, from_model=source, seed=seed)
            seconds = time.perf_counter() - started
            rows.append([f1(source, old), f1(output, old), f1(output, {label}), seconds])
    header = ["old types before", "old types after", "new type", "seconds"]
    results.save("forgetting", {"label": label, "runs": [dict(zip(header, row, strict=True)) for row in rows]})
    results.print_table(header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--label", default="手术")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    main(**vars(parser.parse_args()))

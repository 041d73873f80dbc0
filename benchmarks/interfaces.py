"""Seconds for each command, from start to exit, and each Python call: on a sentence, 400 and 4,000 notes."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import cycle
from pathlib import Path

import results
import transformers

import hf_cner
from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import Entity, Note
from hf_cner.hub.locating import STARTER
from hf_cner.io.writers.labelled import write_notes

SENTENCE = Note("1", "患者上腹部疼痛，无恶心呕吐。", [Entity(2, 5, "解剖部位")])
COMMAND = Path(sys.executable).with_name("hf-cner")
COMMANDS = [
    "tag --input NOTES",
    *(f"tag --input NOTES --output findings.{suffix}" for suffix in ("csv", "parquet", "xlsx", "html")),
    "evaluate --data NOTES --model starter",
    "evaluate --data NOTES --predictions NOTES --report errors.html",
    "check --data NOTES",
    "convert NOTES notes.conll",
]


def seconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def run(*command: object, **environment: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "env": os.environ | environment, "capture_output": True, "check": True}
        return seconds(partial(subprocess.run, command, **options))


def main(data: str, folder: Path) -> None:
    source = read_splits(data, ("train",))["train"]
    sizes = [[SENTENCE]]
    sizes += [[replace(note, id=str(at)) for at, note in zip(range(size), cycle(source))] for size in (400, 4000)]
    files = [folder / f"{len(notes)}.jsonl" for notes in sizes]
    for notes, file in zip(sizes, files, strict=True):
        with file.open("w", encoding="utf-8") as stream:
            write_notes(notes, stream, "jsonl")

    tag = partial(run, COMMAND, "tag", SENTENCE.text, NUMBA_CACHE_DIR=str(folder))
    start_up = {
        "hf-cner tag, the first time ever": tag(),
        "hf-cner tag": min(tag() for _ in range(3)),
        "from transformers import pipeline": min(
            run(sys.executable, "-c", "from transformers import pipeline") for _ in range(3)
        ),
        "hf-cner --help": run(COMMAND, "--help"),
    }
    results.print_table(["start-up", "seconds"], start_up.items())

    rows = {
        f"hf-cner {line}": [run(COMMAND, *line.replace("NOTES", str(file)).split()) for file in files]
        for line in COMMANDS
    }
    ours, stock = (
        hf_cner.pipeline(),
        transformers.pipeline("token-classification", str(STARTER), aggregation_strategy="simple"),
    )
    calls = {
        "hf_cner.pipeline(), a list": lambda texts, _: ours(texts),
        "hf_cner.pipeline(), note by note": lambda texts, _: list(map(ours, texts)),
        "the stock pipeline": lambda texts, _: stock(texts),
        "hf_cner.evaluate": lambda _, file: hf_cner.evaluate(file, model="starter"),
        "hf_cner.load_dataset": lambda _, file: hf_cner.load_dataset(file),
    }
    inputs = [([note.text for note in notes], file) for notes, file in zip(sizes, files, strict=True)]
    for name, call in calls.items():
        call(*inputs[0])
        rows[name] = [seconds(partial(call, *own)) for own in inputs]
    header = [f"{len(texts):,} ({sum(map(len, texts)):,} characters)" for texts, _ in inputs]
    results.print_table(["notes", *header], ([name, *(f"{taken:.3g}" for taken in own)] for name, own in rows.items()))
    results.save("interfaces", {"start_up": start_up, "notes": header, "seconds": rows})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args().data, Path(temporary))

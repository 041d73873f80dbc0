"""Time `hf-cner tag` with one worker and with two, and compare its peak memory on 10,000 and 100,000 notes.

    python benchmarks/bulk.py --data ccks2018/ --model runs/student

The input repeats the training notes of `--data`. Each process has one thread. It needs an idle machine with two cores.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import psutil

from hf_cner.data.corpus import read_splits

COMMAND = [Path(sys.executable).with_name("hf-cner"), "tag"]


class Run(NamedTuple):
    characters: int
    seconds: float
    peak_bytes: int


def resident_bytes(process: psutil.Process) -> int:
    try:
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def run(texts: list[str], notes: int, model: str, workers: int) -> Run:
    """Tag `notes` notes through the command, from its start to its exit, and check that all of them came out."""
    with tempfile.TemporaryDirectory() as folder:
        source, output, characters = Path(folder, "notes.jsonl"), Path(folder, "tagged.jsonl"), 0
        with source.open("w", encoding="utf-8") as file:
            for number, text in zip(range(notes), itertools.cycle(texts)):
                file.write(json.dumps({"id": str(number), "text": text}, ensure_ascii=False) + "\n")
                characters += len(text)
        options = ["--input", source, "--output", output, "--model", model, "--workers", str(workers)]
        started, peak = time.perf_counter(), 0
        process = psutil.Popen([*COMMAND, *options], env={**os.environ, "OMP_NUM_THREADS": "1"}, stderr=subprocess.PIPE)
        while True:
            peak = max(peak, resident_bytes(process))
            try:
                messages = process.communicate(timeout=0.25)[1]
                break
            except subprocess.TimeoutExpired:
                continue
        seconds = time.perf_counter() - started
        if process.returncode:
            sys.exit(messages.decode())
        with output.open("rb") as rows:
            if sum(1 for _ in rows) != notes:
                sys.exit("the output does not have a row per note")
    return Run(characters, seconds, peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", required=True, help="labelled notes")
    parser.add_argument("--model", default="starter")
    parser.add_argument(
        "--notes", type=int, default=10_000, help="the small input; the large one has ten times as many"
    )
    arguments = parser.parse_args()
    texts = [note.text for note in read_splits(arguments.data, ("train",))["train"]]
    small, large = arguments.notes, 10 * arguments.notes

    run(texts, 1, arguments.model, 1)  # fills Numba's cache
    print("| workers | notes | seconds | characters a second | peak memory of all processes, MB |")
    print("|---|---|---|---|---|")
    runs = {}
    for workers, notes in itertools.product((1, 2), (small, large)):
        characters, seconds, peak = runs[workers, notes] = run(texts, notes, arguments.model, workers)
        print(
            f"| {workers} | {notes:,} | {seconds:.1f} | {characters / seconds:,.0f} | {peak / 1e6:,.0f} |", flush=True
        )

    print(f"\nTwo workers against one on {large:,} notes: {runs[1, large].seconds / runs[2, large].seconds:.2f}x")
    one, two = (runs[workers, large].seconds - runs[workers, small].seconds for workers in (1, 2))
    print(f"The same without start-up (the large run's time less the small one's): {one / two:.2f}x")
    for workers in (1, 2):
        growth = runs[workers, large].peak_bytes / runs[workers, small].peak_bytes - 1
        print(f"Peak memory on {large:,} notes against {small:,}, with --workers {workers}: {growth:+.1%}")


if __name__ == "__main__":
    main()

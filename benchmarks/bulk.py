"""Time `hf-cner tag` against the pipeline on a list, with one worker and with two, and watch its memory.

    python benchmarks/bulk.py --data ccks2018/ --model runs/ccks2018/student

The input repeats the training notes of `--data`. Each process has one thread. It needs an idle machine with two cores.
`--notes 20000` makes it a matter of seconds, but start-up then weighs more.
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

import hf_cner
from hf_cner.data.corpus import read_splits

COMMAND = [Path(sys.executable).with_name("hf-cner"), "tag"]


class Run(NamedTuple):
    characters: int
    seconds: float
    peak_bytes: int  # of the largest process


def resident_bytes(process: psutil.Process) -> int:
    try:
        return max(each.memory_info().rss for each in (process, *process.children(recursive=True)))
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


def list_speed(texts: list[str], model: str) -> float:
    """Characters a second, the best of five calls on a pipeline that is warm."""
    ner, seconds = hf_cner.pipeline(model, threads=1), []
    for _ in range(5):
        started = time.perf_counter()
        ner(texts)
        seconds.append(time.perf_counter() - started)
    return sum(map(len, texts)) / min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", required=True, help="labelled notes")
    parser.add_argument("--model", default="starter")
    parser.add_argument("--notes", type=int, default=100_000, help="a first run has a tenth as many")
    arguments = parser.parse_args()
    texts = [note.text for note in read_splits(arguments.data, ("train",))["train"]]

    on_a_list = list_speed(texts, arguments.model)  # this also fills Numba's cache
    print(f"The pipeline on a list: {on_a_list:,.0f} characters a second\n")
    print("| workers | notes | seconds | characters a second | against the list | largest process, MB |")
    print("|---|---|---|---|---|---|")
    for workers, notes in ((1, arguments.notes // 10), (1, arguments.notes), (2, arguments.notes)):
        characters, seconds, peak = run(texts, notes, arguments.model, workers)
        speed = characters / seconds
        cells = f"{seconds:.1f} | {speed:,.0f} | {speed / on_a_list:.0%} | {peak / 1e6:,.0f}"
        print(f"| {workers} | {notes:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()

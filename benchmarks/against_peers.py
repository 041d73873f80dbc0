"""Accuracy and speed beside CRFsuite, spaCy and BERT: one run, one thread, the same test notes.

`--runs` must hold our recipes, as accuracy.py trained and scored them. Peers that it lacks are trained first, on all
the training notes. A peer that is left out keeps its saved figures in the chart.
"""

import argparse
import math
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path

import matplotlib.pyplot as plt
import results
import torch
import transformers
from threadpoolctl import threadpool_limits

import hf_cner
from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import Entity
from hf_cner.evaluation.scores import comparable, score

PEERS = {"BERT": "bert", "spaCy": "spacy_ner", "CRFsuite": "crfsuite"}
FIELDS = ["assertion", "cue", "site"]  # the starter is timed with every field
RECIPES = ("student", "quick", "paper", "best", "large")
ROUNDS = 4
SECONDS_A_ROUND = 2.0  # slower systems are timed on as many of the first notes as fit
CHART = Path(__file__).parents[1] / "docs" / "accuracy-against-speed.png"


def as_entities(found: list) -> list[Entity]:
    return [e if isinstance(e, Entity) else Entity(e["start"], e["end"], e["entity_group"]) for e in found]


def seconds(tag: Callable, texts: list[str]) -> float:
    started = time.perf_counter()
    tag(texts)
    return time.perf_counter() - started


def draw(rows: dict[str, dict]) -> None:
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for name, row in rows.items():
        if "f1" in row:
            colour = "tab:red" if name not in PEERS else "tab:gray"
            axes.scatter(row["speed"], row["f1"], color=colour)
            placing = {"textcoords": "offset points", "ha": "right", "va": "center"}
            axes.annotate(name, (row["speed"], row["f1"]), (-7, 0), c=colour, **placing)
    axes.set(xscale="log", xlabel="characters a second, one core", ylabel="strict F, CCKS-2018 test")
    axes.set_title("hf_cner (red) and its peers")
    axes.margins(0.13)
    axes.grid(alpha=0.25)
    figure.savefig(CHART, dpi=110)


def main(data: str, runs: Path, peers: list[str]) -> None:
    splits = read_splits(data, ("train", "test"))
    texts, gold = [note.text for note in splits["test"]], [note.entities for note in splits["test"]]
    (runs / "peers").mkdir(exist_ok=True)
    systems = {"starter": hf_cner.pipeline(threads=1)}
    systems |= {name: hf_cner.pipeline(runs / name, fields=FIELDS, threads=1) for name in RECIPES}
    for name in peers:
        peer, path = import_module(f"peers.{PEERS[name]}"), runs / "peers" / name.lower()
        if not path.exists():
            peer.train(splits["train"], path)
        systems[name] = peer.load(path)
    rows = {}
    for name, tag in systems.items():
        if name in RECIPES:
            scores = results.load(f"ccks2018_{name}")["test"]
        else:
            scores = score(gold, comparable(gold, list(map(as_entities, tag(texts)))))
        rows[name] = {"f1": scores["strict"]["f1"]}
    stock = transformers.pipeline(
        "token-classification", str(runs / "student"), aggregation_strategy="simple", device="cpu"
    )
    systems["student, stock pipeline"] = partial(stock, batch_size=8)

    torch.set_num_threads(1)
    with threadpool_limits(1):
        samples = {}
        for name, tag in systems.items():
            tag(texts[:4])
            samples[name] = texts[: max(4, math.ceil(4 * SECONDS_A_ROUND / seconds(tag, texts[:4])))]
        ways = {
            "speed": lambda tag, sample: seconds(tag, sample),
            "speed_singly": lambda tag, sample: sum(seconds(tag, [text]) for text in sample),
        }
        for key, way in ways.items():
            # The systems take turns, so that a slow spell of the machine falls on all of them.
            rounds = [{name: way(tag, samples[name]) for name, tag in systems.items()} for _ in range(ROUNDS)]
            for name, sample in samples.items():
                speed = sum(map(len, sample)) / min(own[name] for own in rounds)
                rows.setdefault(name, {})[key] = round(speed)

    results.print_table(
        ["system", "strict F", "characters a second, on a list", "a note at a time"],
        ([name, row.get("f1", ""), f"{row['speed']:,}", f"{row['speed_singly']:,}"] for name, row in rows.items()),
    )
    rows = {name: row for name, row in results.load("peers").items() if name in PEERS} | rows
    results.save("peers", rows)
    draw(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs/ccks2018"))
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    main(**vars(parser.parse_args()))

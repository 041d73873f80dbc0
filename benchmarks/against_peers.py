"""Accuracy and speed beside BERT, spaCy and CRFsuite: one run, one thread, the same test notes.

Peers that `--runs` lacks are trained first, on all the training notes. It must hold our four recipes.
"""

import argparse
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import results
import torch
import transformers
from peers import bert, crfsuite, spacy_ner
from threadpoolctl import threadpool_limits

import hf_cner
from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import Entity
from hf_cner.evaluation.scores import score

PEERS = {"BERT": bert, "spaCy": spacy_ner, "CRFsuite": crfsuite}
OURS = ("starter", "student", "quick", "paper", "best")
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
            colour = "tab:red" if name in OURS else "tab:gray"
            axes.scatter(row["speed"], row["f1"], color=colour)
            label = f"hf_cner {name}" if name in OURS else name
            placing = {"textcoords": "offset points", "ha": "right", "va": "center"}
            axes.annotate(label, (row["speed"], row["f1"]), (-7, 0), c=colour, **placing)
    axes.set(xscale="log", xlabel="characters a second, one core", ylabel="strict F, CCKS-2018 test")
    axes.margins(0.13)
    axes.grid(alpha=0.25)
    figure.savefig(CHART, dpi=110)


def main(data: str, runs: Path) -> None:
    splits = read_splits(data, ("train", "test"))
    texts, gold = [note.text for note in splits["test"]], [note.entities for note in splits["test"]]
    (runs / "peers").mkdir(exist_ok=True)
    paths = {name: runs / "peers" / name.lower() for name in PEERS}
    for name, peer in PEERS.items():
        if not paths[name].exists():
            peer.train(splits["train"], paths[name])

    systems = {name: hf_cner.pipeline(name if name == "starter" else runs / name, device="cpu") for name in OURS}
    systems |= {name: peer.load(paths[name]) for name, peer in PEERS.items()}
    scores = {name: score(gold, list(map(as_entities, tag(texts)))) for name, tag in systems.items()}
    rows = {
        name: {"f1": own["strict"]["f1"], "per_type": {k: v["strict"]["f1"] for k, v in own["per_label"].items()}}
        for name, own in scores.items()
    }
    stock = transformers.pipeline(
        "token-classification", str(runs / "student"), aggregation_strategy="simple", device="cpu"
    )
    systems["student, stock pipeline"] = partial(stock, batch_size=8)
    systems["quick, bfloat16"] = hf_cner.pipeline(runs / "quick", device="cpu")
    systems["quick, bfloat16"].model.bfloat16()
    systems["BERT, bfloat16"] = bert.load(paths["BERT"], torch.bfloat16)

    torch.set_num_threads(1)
    with threadpool_limits(1):
        samples = {}
        for name, tag in systems.items():
            tag(texts[:1])
            samples[name] = texts[: max(2, math.ceil(2 * SECONDS_A_ROUND / seconds(tag, texts[:2])))]
        # The systems take turns, so that a slow spell of the machine falls on all of them.
        rounds = [{name: seconds(tag, samples[name]) for name, tag in systems.items()} for _ in range(ROUNDS)]
        note = ["".join(texts)[:400]]
        for name, tag in systems.items():
            row = rows.setdefault(name, {})
            row["speed"] = round(sum(map(len, samples[name])) / min(own[name] for own in rounds))
            row["notes_timed"] = len(samples[name])
            repeats = sorted(seconds(tag, note) for _ in range(3 if "BERT" in name else 51))
            row["one_note_ms"] = 1000 * repeats[len(repeats) // 2]

    results.save("peers", rows)
    results.print_table(
        ["system", "strict F", "characters a second", "notes timed", "one 400-character note, ms"],
        (
            [name, row.get("f1", ""), f"{row['speed']:,}", row["notes_timed"], row["one_note_ms"]]
            for name, row in rows.items()
        ),
    )
    draw(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    main(**vars(parser.parse_args()))

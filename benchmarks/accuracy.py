"""Train a built-in recipe and score it on the test split, with a bootstrap interval.

The model goes to RUNS/CORPUS/RECIPE, where CORPUS names the data's folder. One that is there is scored as it is.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import results

import hf_cner
from hf_cner.backends.loading import load_model
from hf_cner.data.corpus import read_splits
from hf_cner.evaluation.bootstrap import intervals
from hf_cner.evaluation.evaluating import tag_notes
from hf_cner.evaluation.scores import comparable, score
from hf_cner.training.predicting import score_model


def measure(recipe: str, data: str, unlabelled: str | None, runs: Path) -> dict[str, Any]:
    corpus = Path(data).name
    folder = runs / corpus / recipe
    if not folder.exists():
        started = time.perf_counter()
        hf_cner.train(data, folder, recipe=recipe, unlabelled=unlabelled, resume=True)
        print(f"{recipe} trained in {time.perf_counter() - started:.0f} s")
    notes = read_splits(data, ("test",))["test"]
    gold = [note.entities for note in notes]
    predicted = comparable(gold, tag_notes(folder, notes))
    measured = {
        "config": json.loads((folder / "config.json").read_bytes()),
        "record": json.loads((folder / "training.json").read_bytes()),
        "test": score(gold, predicted),
        "intervals": intervals(gold, predicted),
    }
    if "plain_vote" in measured["record"]:
        model, tokenizer = load_model(folder)
        measured["test_members"] = [score_model(member, tokenizer, notes) for member in model.members]
        model.config.voters = {}
        measured["test_plain_vote"] = score_model(model, tokenizer, notes)
    results.save(f"{corpus}_{recipe}", measured)
    return measured


def print_scores(measured: dict[str, Any]) -> None:
    parts = measured["test"]["per_label"] | {"all": measured["test"]}
    results.print_table(
        ["test", "precision", "recall", "strict F", "relaxed F"],
        ([label, *own["strict"].values(), own["relaxed"]["f1"]] for label, own in parts.items()),
    )
    print(json.dumps(measured["intervals"], ensure_ascii=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recipe", required=True)
    parser.add_argument("--data", required=True)
    parser.add_argument("--unlabelled")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    print_scores(measure(**vars(parser.parse_args())))

"""What each part of the best recipe adds, on held-out training notes that are unlike the rest."""

import argparse
import re
import statistics
from collections import Counter
from itertools import pairwise
from pathlib import Path

import results

import hf_cner
from hf_cner.backends.loading import load_model
from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import Note
from hf_cner.evaluation.analysis import mentions, score_by_novelty
from hf_cner.evaluation.scores import score
from hf_cner.training.predicting import predict

HELD_OUT = 200
PLAIN, SWAPPED = "[[members]]\n" * 2, "[[members]]\ntraining = { replacement = 0.2 }\n" * 2


def hard_split(notes: list[Note]) -> dict[str, list[Note]]:
    """Hold out the even-numbered notes with the most rare bigrams. The generator was tuned on the odd ones."""
    counts = Counter(bigram for note in notes for bigram in set(pairwise(note.text)))
    even = [note for note in notes if re.search("[02468]$", note.id)]
    even.sort(key=lambda note: -statistics.mean(counts[bigram] <= 2 for bigram in pairwise(note.text)))
    held_out = even[:HELD_OUT]
    return {"train": [note for note in notes if note not in held_out], "validation": held_out}


def measure(models: list, tokenizer: object, splits: dict[str, list[Note]]) -> dict[str, list[float]]:
    notes, seen = splits["validation"], mentions(splits["train"])
    found = [predict(model, tokenizer, notes) for model in models]
    return {
        "f1": [score([note.entities for note in notes], own)["strict"]["f1"] for own in found],
        "unseen_f1": [score_by_novelty(notes, own, seen)["unseen"]["f1"] for own in found],
    }


def main(data: str, unlabelled: str, runs: Path) -> None:
    splits = hard_split(read_splits(data, ("train",))["train"])

    def train(name: str, recipe: str | Path, unlabelled: str | None) -> tuple:
        if not (runs / name).exists():
            hf_cner.train(splits, runs / name, recipe=recipe, unlabelled=unlabelled, refit=False, resume=True)
        return load_model(runs / name)

    def bilstms(name: str, members: str, unlabelled: str | None) -> tuple:
        (runs / f"{name}.toml").write_text("cw2vec_epochs = 5\n" + members)
        return train(name, runs / f"{name}.toml", unlabelled)

    rows = {}
    model, tokenizer = bilstms("levers-plain", PLAIN, None)
    rows["a BiLSTM-CRF with all four features"] = measure(model.members, tokenizer, splits)
    model, tokenizer = bilstms("levers-unlabelled", PLAIN + SWAPPED, unlabelled)
    rows["+ unlabelled text for cw2vec"] = measure(model.members[:2], tokenizer, splits)
    rows["+ swapped mentions"] = measure(model.members[2:], tokenizer, splits)
    model, tokenizer = train("levers-best", "best", unlabelled)
    pretrained = [member for member in model.members if member.config.model_type == "cner-bilstm"]
    rows["+ synthetic pre-training"] = measure(pretrained, tokenizer, splits)
    for name, averaging in (("+ a vote of all members", False), ("+ averaging, in place of the vote", True)):
        model.config.averaging = averaging
        rows[name] = measure([model], tokenizer, splits)

    results.save("levers", rows)
    results.print_table(
        ["model", "strict F, each seed", "on unseen mentions"],
        ([name, *(", ".join(f"{f1:.2f}" for f1 in own) for own in row.values())] for name, row in rows.items()),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--unlabelled", required=True)
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    main(**vars(parser.parse_args()))

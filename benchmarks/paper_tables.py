"""The paper's tables: the feature ablation, each variant, the vote and the per-type ensemble."""

import argparse
import json
import statistics
from pathlib import Path

import accuracy
import results

import hf_cner
from hf_cner.training.recipe import RECIPES

ABLATION = [
    ("basic", "model = { stroke_size = 0, dictionary_size = 0, word_size = 0 }"),
    ("+ stroke", "model = { dictionary_size = 0, word_size = 0 }"),
    ("+ dictionary", "model = { stroke_size = 0, word_size = 0 }"),
    ("+ word", "model = { stroke_size = 0, dictionary_size = 0 }"),
    ("all, without swapped mentions", "training = { replacement = 0 }"),
    *[("all", "")] * 2,  # members differ in their seeds
]


def ablate(data: str, unlabelled: str | None, runs: Path) -> list[tuple[str, dict]]:
    """BiLSTM-CRFs with the paper recipe's settings. As members of one run, they share their cw2vec vectors."""
    folder, recipe = runs / "ablation", runs / "ablation.toml"
    if not folder.exists():
        shared = (RECIPES / "paper.toml").read_text().split("[[members]]")[0]
        recipe.write_text(shared + "".join(f"[[members]]\n{settings}\n" for _, settings in ABLATION))
        hf_cner.train(data, folder, recipe=recipe, unlabelled=unlabelled, refit=False, resume=True)
    scores = json.loads((folder / "training.json").read_bytes())["members"]
    return [(name, own["strict"]) for (name, _), own in zip(ABLATION, scores, strict=True)]


def main(data: str, unlabelled: str | None, runs: Path) -> None:
    paper = accuracy.measure("paper", data, unlabelled, runs)
    record = paper["record"]
    names = [member["variant"] for member in record["recipe"]["members"]] + ["vote", "per-type ensemble"]
    development = [*record["members"], record["plain_vote"], record["development"]]
    test = [*paper["test_members"], paper["test_plain_vote"], paper["test"]]
    results.print_table(
        ["model", "development F", "test F", "test F, relaxed"],
        (
            [name, own["strict"]["f1"], tested["strict"]["f1"], tested["relaxed"]["f1"]]
            for name, own, tested in zip(names, development, test, strict=True)
        ),
    )
    accuracy.print_scores(paper)

    rows = [*ablate(data, unlabelled, runs), ("all", development[names.index("bilstm")]["strict"])]
    results.save("ablation", {"development": rows})
    results.print_table(["features", "precision", "recall", "development F"], ([n, *own.values()] for n, own in rows))
    print(f"standard deviation between seeds: {statistics.stdev(own['f1'] for name, own in rows if name == 'all'):.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--unlabelled")
    parser.add_argument("--runs", type=Path, default=Path("runs"))
    main(**vars(parser.parse_args()))

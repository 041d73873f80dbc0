"""Training from scratch against fine-tuning, on 10 to 200 notes of `--data`, scored on its development split.

Runs that benchmarks/results already holds under `--name` are not repeated.
"""

import argparse
import random
import statistics
import tempfile
from itertools import product
from pathlib import Path

import results

import hf_cner
from hf_cner.data.corpus import read_splits
from hf_cner.data.splitting import split_development

SIZES = (10, 20, 50, 200)
SEEDS = range(3)


def main(data: str, source: str, name: str) -> None:
    pool, development = split_development(read_splits(data, ("train",))["train"])
    ways = {"from scratch": None, "fine-tuned": source}
    measured = results.load(name)
    for seed, size, way in product(SEEDS, SIZES, ways):
        scores = measured.setdefault(way, {}).setdefault(str(size), [])
        if len(scores) <= seed:
            with tempfile.TemporaryDirectory() as folder:
                output = Path(folder, "model")
                hf_cner.train(random.Random(seed).sample(pool, size), output, from_model=ways[way], seed=seed)
                scores.append(hf_cner.evaluate(development, model=output)["strict"]["f1"])
            results.save(name, measured)

    measured["source"] = hf_cner.evaluate(development, model=source)["strict"]["f1"]
    results.save(name, measured)
    print(f"the source model, as it is: {measured['source']:.1f}")

    def summary(scores: list[float]) -> str:
        return f"{statistics.mean(scores):.1f} ± {statistics.stdev(scores):.1f}"

    results.print_table(
        ["notes", *ways], ([size, *(summary(measured[way][str(size)]) for way in ways)] for size in SIZES)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True)
    parser.add_argument("--source", required=True, help="the model to fine-tune")
    parser.add_argument("--name", required=True, help="of the results file")
    main(**vars(parser.parse_args()))

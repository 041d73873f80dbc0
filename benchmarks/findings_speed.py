"""The time that assertion, site, name and a 200,000-term dictionary add to tagging, on one thread."""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial

import hf_cner
from hf_cner.data.corpus import read_evaluation_notes

TERMS = 200_000
ROUNDS = 7


def generate_dictionary(texts: list[str], labels: list[str]) -> list[tuple[str, str]]:
    """Terms that begin like a piece of the notes, so that the matcher has to follow them. About 1 in 100 occurs."""
    generator = random.Random(0)
    joined = "".join("".join(texts).split())
    terms: dict[str, str] = {}
    while len(terms) < TERMS:
        start = generator.randrange(len(joined))
        if generator.random() > 0.01:
            ending = "".join(chr(generator.randrange(0x4E00, 0x9FA6)) for _ in range(generator.randint(1, 4)))
            term = joined[start : start + generator.randint(1, 4)] + ending
        else:
            term = joined[start : start + generator.randint(4, 8)]
        terms[term] = generator.choice(labels)
    return list(terms.items())


def best_seconds(taggers: dict[str, Callable], texts: list[str]) -> dict[str, float]:
    """The taggers take turns, so that a slow spell of the machine falls on all of them. The first round warms up."""
    seconds: dict[str, list[float]] = {name: [] for name in taggers}
    for _ in range(1 + ROUNDS):
        for name, tagger in taggers.items():
            started = time.perf_counter()
            tagger(texts)
            seconds[name].append(time.perf_counter() - started)
    return {name: min(times[1:]) for name, times in seconds.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a model's folder; by default the starter")
    parser.add_argument("--data", required=True, help="labelled notes; the test split is used when there is one")
    arguments = parser.parse_args()
    texts = [note.text for note in read_evaluation_notes(arguments.data)]

    build = partial(hf_cner.pipeline, arguments.model, threads=1)
    fields = ["assertion", "cue", "site"]
    dictionary = generate_dictionary(texts, build(fields=[]).labels)
    taggers = {
        "entities only": build(fields=[]),
        "with assertion and site": build(fields=fields),
        "and name": build(fields=[*fields, "name"]),
        f"and {TERMS:,} terms": build(fields=[*fields, "name"], dictionary=dictionary),
    }
    seconds = best_seconds(taggers, texts)

    characters = sum(map(len, texts))
    print(f"{len(texts):,} notes, {characters:,} characters, one thread, best of {ROUNDS}\n")
    print("| tagger | characters a second | µs a character | time added to the row above |\n|---|---|---|---|")
    above = None
    for name, taken in seconds.items():
        added = f"{taken / above - 1:+.1%}" if above else ""
        print(f"| {name} | {characters / taken:,.0f} | {1e6 * taken / characters:.2f} | {added} |")
        above = taken


if __name__ == "__main__":
    main()

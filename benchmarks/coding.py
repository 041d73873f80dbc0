"""The coder's accuracy and speed, from the table alone and with examples, beside character TF-IDF.

Pairs are `mention TAB name`, with ## between several names. Without --test, every fifth example is held out.
"""

import argparse
import tempfile
import time
from pathlib import Path

from results import print_table
from sklearn.feature_extraction.text import TfidfVectorizer

import hf_cner
from hf_cner.coding.code_table import read_table
from hf_cner.coding.coder import MIN_SCORE

Pairs = list[tuple[str, set[str]]]


def read_pairs(path: Path) -> Pairs:
    rows = [line.split("\t") for line in path.read_text("utf-8").splitlines()]
    return [(mention, set(names.split("##"))) for mention, names in rows]


def scores(answers: list[set[str]], pairs: Pairs) -> list[float]:
    """Accuracy, which gives a mention the share of its names that are right; then all or nothing; then micro F."""
    both = [(given, gold) for given, (_, gold) in zip(answers, pairs, strict=True)]
    accuracy = sum(len(given & gold) / max(len(given), len(gold)) for given, gold in both) / len(both)
    exact = sum(given == gold for given, gold in both) / len(both)
    f_score = 2 * sum(len(given & gold) for given, gold in both) / sum(len(given) + len(gold) for given, gold in both)
    return [100 * accuracy, 100 * exact, 100 * f_score]


def tf_idf_answers(names: list[str], pairs: Pairs) -> list[set[str]]:
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 2))
    vectors = vectorizer.fit_transform(names)
    likeness = vectorizer.transform([mention for mention, _ in pairs]) @ vectors.T
    return [{names[best]} for best in likeness.argmax(1).A1]


def measure(table: Path, examples: Path | None, pairs: Pairs, folder: Path) -> list[float]:
    started = time.process_time()
    hf_cner.coder(table, examples, min_score=0).save(folder, overwrite=True)
    built = time.process_time()
    coder = hf_cner.coder(folder)
    loaded = time.process_time()
    coder("胃癌")  # which compiles, the first time
    mentions = [mention for mention, _ in pairs]
    ready = time.process_time()
    answers = [{code["name"] for code in codes} for codes in coder(mentions)]
    rate = len(set(mentions)) / (time.process_time() - ready)

    coder.min_score = MIN_SCORE
    sure = coder(mentions)
    right = [code["name"] in gold for codes, (_, gold) in zip(sure, pairs, strict=True) for code in codes]
    at_default = [100 * sum(right) / max(len(right), 1), 100 * sum(map(bool, sure)) / len(sure)]
    return [*scores(answers, pairs), *at_default, built - started, loaded - built, round(rate)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, required=True)
    parser.add_argument("--examples", type=Path, required=True)
    parser.add_argument("--test", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        examples = arguments.examples
        if arguments.test:
            pairs = read_pairs(arguments.test)
        else:
            pairs, lines = read_pairs(examples)[::5], examples.read_text("utf-8").splitlines(keepends=True)
            examples = Path(folder, "examples.tsv")
            examples.write_text("".join(line for number, line in enumerate(lines) if number % 5), "utf-8")
        names = [entry.name for entry in read_table(arguments.table)]
        rows = [
            ["TF-IDF", *scores(tf_idf_answers(names, pairs), pairs), *[""] * 5],
            ["table alone", *measure(arguments.table, None, pairs, Path(folder, "coder"))],
            ["with examples", *measure(arguments.table, examples, pairs, Path(folder, "coder"))],
        ]
    at_default = [f"right at {MIN_SCORE}", f"coded at {MIN_SCORE}"]
    print_table(["", "accuracy", "exact", "F", *at_default, "build s", "load s", "mentions/s"], rows)


if __name__ == "__main__":
    main()

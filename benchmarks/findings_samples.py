"""Precision of `family` and `hypothetical`, on the model-labelled findings in findings_labels.tsv.

A row names a finding that the rules once gave that assertion, and says whether it was right. Rows whose span the model
no longer finds are left out, and findings that have no row are not judged.
"""

import argparse
import csv
import json
from collections import Counter
from functools import cache
from pathlib import Path

from results import print_table

import hf_cner

LABEL_FILE = Path(__file__).with_name("findings_labels.tsv")


@cache
def read_rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path, help="the folder that holds the labels' files")
    folder = parser.parse_args().data
    ner = hf_cner.pipeline(fields=["assertion"])

    counts: dict[tuple[str, str], Counter[str]] = {}
    with LABEL_FILE.open(encoding="utf-8", newline="") as stream:
        for label in csv.DictReader(stream, delimiter="\t"):
            text = read_rows(folder / label["file"])[int(label["line"]) - 1][label["key"]]
            [findings] = ner.rows([text], [label["key"]])
            span = int(label["start"]), int(label["end"])
            given = {finding["assertion"] for finding in findings if (finding["start"], finding["end"]) == span}
            source = "textbook" if label["file"].startswith("cmeee") else "notes"
            count = counts.setdefault((label["assertion"], source), Counter())
            is_right = label["is_right"] == "yes"
            if label["assertion"] in given:
                count["right" if is_right else "wrong"] += 1
            elif given:
                count["lost" if is_right else "mended"] += 1

    columns = ["right", "wrong", "lost", "mended"]
    rows = [[*kind, *(count[column] for column in columns)] for kind, count in counts.items()]
    print_table(["assertion", "in", *columns], rows)


if __name__ == "__main__":
    main()

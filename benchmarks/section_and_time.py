"""Accuracy of `section`, `time` and `historical` on the starter's findings in whole cardiology records.

A record is a JSON object with a key for each section. Its key is the right section of a finding. The right `time` and
`historical` are in section_and_time_labels.tsv, a model-labelled random sample of the test records' findings.
"""

import argparse
import csv
import json
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from hf_cner.tagger import Tagger

LABEL_FILE = Path(__file__).with_name("section_and_time_labels.tsv")
USUAL_NAMES = {"婚姻史": "婚育史"}


def parts(record: dict[str, str], separator: str = "\n") -> dict[str, str]:
    return {heading: f"{heading}：{text}{separator}" for heading, text in record.items() if text}


def share(outcomes: list[bool]) -> str:
    return f"{100 * sum(outcomes) / len(outcomes):.1f}% ({sum(outcomes)}/{len(outcomes)})" if outcomes else "–"


def score_sections(ner: Tagger, records: list[dict[str, str]], separator: str) -> list[bool]:
    outcomes = []
    for record in records:
        texts = parts(record, separator)
        names = [USUAL_NAMES.get(heading, heading) for heading in texts]
        ends = list(accumulate(map(len, texts.values())))
        outcomes += [
            found["section"] == names[bisect_right(ends, found["start"])] for found in ner("".join(texts.values()))
        ]
    return outcomes


def labelled_findings(ner: Tagger, records: list[dict[str, str]]) -> list[tuple[dict, dict]]:
    """Each label with its finding. A span that today's starter does not find is added to those that it does."""
    with LABEL_FILE.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    pairs = []
    for number, record in enumerate(records):
        text = "".join(parts(record).values())
        own = {(int(row["start"]), int(row["end"]), row["label"]): row for row in rows if int(row["record"]) == number}
        spans = list(dict.fromkeys([*own, *((one["start"], one["end"], one["entity_group"]) for one in ner(text))]))
        findings = ner.annotate(text, [{"start": start, "end": end, "label": label} for start, end, label in spans])
        pairs += zip(own.values(), findings[: len(own)], strict=True)
    return pairs


def has_right_time(row: dict, time: dict | None) -> bool:
    """The labelled place must lie in the time's span, and the date and the days must be the labelled ones."""
    if time is None or not row["time_at"]:
        return time is None and not row["time_at"]
    days = float(row["days"]) if row["days"] else None
    is_same_place = time["start"] <= int(row["time_at"]) < time["end"]
    return is_same_place and time["days"] == days and len(time["date"] or "") == int(row["date_length"] or 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path, help="the cardiology test records, as JSON lines")
    parser.add_argument("--sections-only", action="store_true", help="for other records, which have no labels")
    options = parser.parse_args()
    records = [json.loads(line) for line in options.data.read_text(encoding="utf-8").splitlines()]
    ner = Tagger(fields=["section", "time", "historical"])

    print("| field | findings | right |\n|---|---|---|")
    print(f"| section | a heading on each line | {share(score_sections(ner, records, chr(10)))} |")
    print(f"| section | no line breaks | {share(score_sections(ner, records, ''))} |")
    if options.sections_only:
        return
    pairs = labelled_findings(ner, records)
    for field, is_right, is_labelled in (
        ("time", has_right_time, lambda row: bool(row["time_at"])),
        (
            "historical",
            lambda row, is_past: is_past == (row["historical"] == "1"),
            lambda row: row["historical"] == "1",
        ),
    ):
        outcomes = [(is_right(row, found[field]), is_labelled(row), bool(found[field])) for row, found in pairs]
        print(f"| {field} | all | {share([right for right, _, _ in outcomes])} |")
        print(f"| {field} | that should have it | {share([right for right, labelled, _ in outcomes if labelled])} |")
        print(f"| {field} | that were given it | {share([right for right, _, given in outcomes if given])} |")


if __name__ == "__main__":
    main()

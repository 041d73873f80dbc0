"""Accuracy of `value` and `dose`, from text to finding. docs/fields.md has the method.

The labels are model-written. A row gives a place in a cardiology test record, and the right answer there. `not_for`
is the end of a finding that must not have that value.
"""

import argparse
import csv
import json
import re
from collections import defaultdict
from pathlib import Path

import hf_cner

LABEL_FILE = Path(__file__).with_name("values_labels.tsv")
REFERENCE = re.compile(r"[（(](?:<|(\d+(?:\.\d+)?)[-—~]+)(\d+(?:\.\d+)?)[）)]")
DRUG_REACH = 24  # characters from a drug's name to its order, for the rest of the name and a maker's


def read_rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def value_at(findings: list[dict], offset: int) -> dict | None:
    values = (finding["value"] for finding in findings if finding["value"])
    return next((value for value in values if value["start"] <= offset < value["end"]), None)


def dose_at(findings: list[dict], offset: int) -> dict | None:
    drugs = [
        found for found in findings if found["entity_group"] == "药物" and offset - DRUG_REACH <= found["end"] <= offset
    ]
    return drugs[-1]["dose"] if drugs else None


def outcome(label: dict, findings: list[dict]) -> bool | None:
    """None if the label is for a value that this model does not give."""
    offset, unit = int(label["offset"]), label["unit"] or None
    numbers = [float(number) for number in label["numbers"].split()]
    if label["sample"] == "discharge orders":
        dose = dose_at(findings, offset)
        wanted = (numbers[0] if numbers else None, unit, float(label["per_day"]) if label["per_day"] else None)
        return dose is not None and (dose["amount"], dose["unit"], dose["per_day"]) == wanted
    value = value_at(findings, offset)
    if value is None:
        return None if label["sample"] == "values given" else False
    if any(finding["value"] and str(finding["end"]) == label["not_for"] for finding in findings):
        return False
    return (value["numbers"], value["unit"]) == (numbers, unit)


def arrows_agree(text: str, findings: list[dict]) -> list[bool]:
    """For each value with an arrow and a printed range: whether the number is on that side of the range."""
    agreements = []
    for value in (finding["value"] for finding in findings if finding["value"]):
        limits = REFERENCE.match(text, value["end"])
        if limits and value["numbers"] and value["flag"] in ("high", "low"):
            number, low, high = value["numbers"][0], float(limits[1] or 0), float(limits[2])
            agreements.append(number >= high if value["flag"] == "high" else number <= low)
    return agreements


def sizes_found(report: dict, findings: list[dict]) -> list[bool]:
    """For each size that people labelled: whether a finding's value has its numbers, at a place where it stands."""
    found = []
    for size in report["sizes"]:
        numbers = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", size)]
        places = [match.end() - 1 for match in re.finditer(re.escape(size), report["text"])]
        values = [value_at(findings, place) for place in places]
        found.append(any(value and value["numbers"] == numbers for value in values))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=Path, required=True, help="the cardiology test records, a key per section")
    parser.add_argument("--sizes", type=Path, required=True, help="imaging reports, with `text` and `sizes`")
    parser.add_argument("--model", default="starter")
    options = parser.parse_args()
    ner = hf_cner.pipeline(options.model, fields=["value", "dose"])

    records = [[text or "" for text in record.values()] for record in read_rows(options.records)]
    findings = [ner(sections) for sections in records]
    outcomes = defaultdict(list)
    with LABEL_FILE.open(encoding="utf-8", newline="") as stream:
        for label in csv.DictReader(stream, delimiter="\t"):
            is_right = outcome(label, findings[int(label["record"])][int(label["section"])])
            if is_right is not None:
                outcomes[label["sample"]].append(is_right)
    for sections, found in zip(records, findings, strict=True):
        for text, own in zip(sections, found, strict=True):
            outcomes["arrows that agree with their range"] += arrows_agree(text, own)
    reports = read_rows(options.sizes)
    for number, report in enumerate(reports):
        half = "first" if number < len(reports) // 2 else "second"
        outcomes[f"tumour sizes, {half} half"] += sizes_found(report, ner(report["text"]))

    for name, results in outcomes.items():
        print(f"{name}: {sum(results) / max(len(results), 1):.1%} ({sum(results)}/{len(results)})")


if __name__ == "__main__":
    main()

"""The starter's figures on real notes. docs/starter.md has the method.

`--data` holds the folders ccks2018, ccks2019, cdee and cardiology, each with its test split.
"""

import argparse
import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import results

import hf_cner
from hf_cner.data.corpus import read_evaluation_notes
from hf_cner.data.notes import Entity, Note
from hf_cner.evaluation.scores import comparable, labels_of, score

CARDIOLOGY_LABELS = Path(__file__).with_name("cardiology_labels.tsv")
KINDS = {"疾病和诊断": "diagnosis", "影像检查": "test", "实验室检验": "test", "其他检查": "test", "药物": "drug"}
# CDEE has three assertions. What is planned or a relative's is no finding of the patient's.
AS_IN_CDEE = {"present": "present", "allergy": "present", "absent": "absent", "uncertain": "uncertain"}


def find(model: str, texts: Iterable[str]) -> list[list[Entity]]:
    tagged = hf_cner.pipeline(model, fields=["assertion"])(list(texts))
    return [
        [Entity(each["start"], each["end"], each["entity_group"], each["score"], attributes=each) for each in findings]
        for findings in tagged
    ]


def overlapping(entity: Entity, others: Sequence[Entity]) -> list[Entity]:
    return [other for other in others if other.start < entity.end and entity.start < other.end]


def calibration_error(scores: np.ndarray, is_right: np.ndarray) -> float:
    """The gap between mean score and precision in each tenth of the scale, weighted by its entities, in points."""
    tenths = np.minimum(scores * 10, 9).astype(int)
    return 100 * np.abs(np.bincount(tenths, scores - is_right)).sum() / len(scores)


def report_ccks(name: str, notes: list[Note], model: str) -> None:
    gold = [note.entities for note in notes]
    predicted = comparable(gold, find(model, (note.text for note in notes)))
    scores = score(gold, predicted)
    parts = scores["per_label"] | {"all": scores | {"support": sum(map(len, gold))}}
    results.print_table(
        [name, "entities", "strict precision", "strict recall", "strict F", "relaxed F"],
        ([label, own["support"], *own["strict"].values(), own["relaxed"]["f1"]] for label, own in parts.items()),
    )
    labels = labels_of(gold)
    outcomes = [
        (entity.score, Entity(entity.start, entity.end, entity.label) in wanted)
        for wanted, found in zip(gold, predicted, strict=True)
        for entity in found
        if entity.label in labels
    ]
    sureness, is_right = np.array(outcomes).T
    print(f"mean score {100 * sureness.mean():.1f}, calibration error {calibration_error(sureness, is_right):.1f}")


def report_cdee(notes: list[Note], model: str) -> None:
    outcomes = []
    for note, found in zip(notes, find(model, (note.text for note in notes)), strict=True):
        findings = [entity for entity in found if entity.label != "解剖部位"]
        for entity in note.entities:
            assertions = [AS_IN_CDEE.get(hit.attributes["assertion"]) for hit in overlapping(entity, findings)]
            outcomes.append((bool(assertions), entity.attributes["assertion"] in assertions))
    is_found, is_right = 100 * np.mean(outcomes, 0)
    print(f"\nCDEE: of {len(outcomes):,} findings {is_found:.1f}% are found, {is_right:.1f}% with the right assertion")


def report_cardiology(path: Path, model: str) -> None:
    records = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    gold: dict[tuple[int, str], list[Entity]] = {}
    with CARDIOLOGY_LABELS.open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            spans = [span.split("-") for span in row["spans"].split()]
            own = gold.setdefault((int(row["record"]), row["section"]), [])
            own += [Entity(int(start), int(end), row["kind"]) for start, end in spans]
    places = [(record, section) for record in sorted({record for record, _ in gold}) for section in records[record]]
    found = find(model, (records[record][section] for record, section in places))

    rows = []
    for kinds in (["diagnosis"], ["test"], ["drug"], ["diagnosis", "test", "drug"]):
        recalled, right = [], []
        for place, entities in zip(places, found, strict=True):
            for kind in kinds:
                wanted = [entity for entity in gold.get(place, []) if entity.label == kind]
                given = [entity for entity in entities if KINDS.get(entity.label) == kind]
                recalled += [bool(overlapping(entity, given)) for entity in wanted]
                right += [bool(overlapping(entity, wanted)) for entity in given]
        rows.append([", ".join(kinds), len(recalled), 100 * np.mean(recalled), 100 * np.mean(right)])
    results.print_table(["cardiology", "entities", "found", "right"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", default="starter")
    arguments = parser.parse_args()
    data, model = arguments.data, arguments.model
    report_ccks("CCKS-2019", read_evaluation_notes(data / "ccks2019" / "test"), model)
    report_ccks("CCKS-2018", read_evaluation_notes(data / "ccks2018" / "test"), model)
    report_cdee(read_evaluation_notes(data / "cdee" / "test.jsonl"), model)
    report_cardiology(data / "cardiology" / "test.jsonl", model)


if __name__ == "__main__":
    main()

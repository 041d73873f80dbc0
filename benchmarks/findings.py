"""Accuracy of assertion and site on model-labelled entities of the CCKS-2018 training notes.

The rules are given the gold entities, so the figures leave out the tagger's errors. docs/findings.md has the method.
"""

import argparse
import csv
import re
from pathlib import Path

import numpy as np

from hf_cner.clinical.cues import ASSERTIONS
from hf_cner.clinical.findings import DESCRIBED_LABELS, FindingRules
from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import Note
from hf_cner.io.labelled.ccks import file_number
from hf_cner.model.folding import fold
from hf_cner.model.spans import Spans
from hf_cner.model.text import TextBatch

LABEL_FILE = Path(__file__).with_name("findings_labels.tsv")
CLAUSE_END = re.compile("[,。;!?\n]")


def findings_by_span(rules: FindingRules, note: Note) -> dict[tuple[int, int], dict]:
    rows = sorted((entity.start, entity.end, rules.labels.index(entity.label)) for entity in note.entities)
    starts, ends, labels = np.array(rows, np.int64).reshape(-1, 3).T.copy()
    [findings] = rules(TextBatch([note.text]), Spans(starts, ends, labels, np.ones(len(rows))))
    return {(finding["start"], finding["end"]): finding for finding in findings}


def baseline(text: str, start: int, end: int) -> str:
    """Absent if the clause holds 无."""
    text = fold(text)
    clause = CLAUSE_END.split(text[:start])[-1] + text[start:end] + CLAUSE_END.split(text[end:])[0]
    return "absent" if "无" in clause else "present"


def share(outcomes: np.ndarray) -> str:
    return f"{100 * outcomes.mean():.1f}% ({outcomes.sum()}/{len(outcomes)})" if len(outcomes) else "–"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the CCKS-2018 folder, or its training folder")
    notes = {file_number(note.id): note for note in read_splits(parser.parse_args().data, ("train",))["train"]}
    rules = FindingRules(sorted({entity.label for note in notes.values() for entity in note.entities}))

    outcomes = []
    with LABEL_FILE.open(encoding="utf-8", newline="") as stream:
        for row in csv.DictReader(stream, delimiter="\t"):
            note, span = notes.get(row["note"]), (int(row["start"]), int(row["end"]))
            if note is None or not (finding := findings_by_span(rules, note).get(span)):
                parser.error(f"note {row['note']} has no entity at {span}: --data must be the CCKS-2018 training notes")
            site = " ".join(f"{site['start']}-{site['end']}" for site in finding["site"]) or "-"
            assertions = row["assertion"], finding["assertion"], baseline(note.text, *span)
            outcomes.append((*assertions, site == row["site"], finding["entity_group"] in DESCRIBED_LABELS))
    gold, ours, theirs, site_is_right, is_description = map(np.array, zip(*outcomes, strict=True))

    print("| assertion | support | rules: recall | rules: precision | baseline: recall | baseline: precision |")
    print("|---|---|---|---|---|---|")
    for name in ASSERTIONS:
        cells = [share((guess == gold)[among == name]) for guess in (ours, theirs) for among in (gold, guess)]
        print(f"| {name} | {(gold == name).sum()} | {' | '.join(cells)} |")
    print("\n| accuracy | rules | baseline |\n|---|---|---|")
    print(f"| assertion | {share(ours == gold)} | {share(theirs == gold)} |")
    print(f"| site, all entities | {share(site_is_right)} | |")
    print(f"| site, symptom descriptions | {share(site_is_right[is_description])} | |")


if __name__ == "__main__":
    main()

"""Assertion and site against the labels that people gave the findings of CHIP-CDEE.

The rules are given the labelled spans, so the tagger's misses are left out. docs/fields.md has the method.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import hf_cner
from hf_cner.tagger import Tagger


def assertions(ner: Tagger, passage: dict) -> list[str]:
    """The spans keep the corpus's one label, so the rules cannot tell a symptom from a diagnosis."""
    return [finding["assertion"] for finding in ner.annotate(passage["text"], passage["entities"])]


def sites(ner: Tagger, passage: dict) -> list[list[str]]:
    """The corpus does not mark body parts in the text, so they come from the starter, as does what is a symptom."""
    found = ner(passage["text"])
    body_parts = [entity for entity in found if entity["entity_group"] == "解剖部位"]
    symptoms = [entity for entity in found if entity["entity_group"] in ("症状描述", "独立症状")]
    spans = []
    for span in passage["entities"]:
        labels = [own["entity_group"] for own in symptoms if own["start"] < span["end"] and span["start"] < own["end"]]
        spans.append(span | {"label": labels[-1] if labels else "异常所见"})
    findings = ner.annotate(passage["text"], spans + body_parts)[: len(spans)]
    return [[site["text"] for site in finding["site"]] for finding in findings]


def is_among(site: str, others: list[str]) -> bool:
    """The labels are cut loosely, so 右肺 and 右肺上叶 agree."""
    return any(site in other or other in site for other in others)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=Path, help="JSON lines whose entities have assertion and sites")
    passages = [json.loads(line) for line in parser.parse_args().data.read_text(encoding="utf-8").splitlines()]
    ner = hf_cner.pipeline(fields=["assertion", "site"])

    given, labelled, given_right, labelled_found = (Counter[str]() for _ in range(4))
    for passage in passages:
        for gold, assertion, own in zip(
            passage["entities"], assertions(ner, passage), sites(ner, passage), strict=True
        ):
            given[assertion] += 1
            labelled[gold["assertion"]] += 1
            given_right[assertion] += assertion == gold["assertion"]
            labelled_found[assertion] += assertion == gold["assertion"]
            # The corpus also gives 耳 for 耳鸣. Only sites outside the finding's own words count.
            ours, theirs = ([site for site in each if site not in gold["text"]] for each in (own, gold["sites"]))
            given["site"] += len(ours)
            labelled["site"] += len(theirs)
            given_right["site"] += sum(is_among(site, gold["sites"]) for site in ours)
            labelled_found["site"] += sum(is_among(site, own) for site in theirs)

    print("| | labelled | precision | recall | F |\n|---|---|---|---|---|")
    for name in ("absent", "uncertain", "site"):
        precision, recall = 100 * given_right[name] / given[name], 100 * labelled_found[name] / labelled[name]
        f_score = 2 * precision * recall / (precision + recall)
        print(f"| `{name}` | {labelled[name]:,} | {precision:.1f} | {recall:.1f} | {f_score:.2f} |")


if __name__ == "__main__":
    main()

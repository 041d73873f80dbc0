"""Findings as a clinician reads them: each under its name, with its body parts folded in, and in its sentence."""

import re
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hf_cner.io.writers.rows import Finding
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.wording import one_line
from hf_cner.model.text import TextBatch

SENTENCE = re.compile("[^。!?;\r\n]+")  # in folded text, which has half-width signs and no hard wraps
CONTEXT = 36  # characters at most on each side of a finding
# The headings under which findings are listed, each with the roles that belong there.
KINDS = {
    "诊断": ("diagnosis",),
    "症状与体征": ("symptom", "sign", "described"),
    "检查与检验": ("test", "examination"),
    "用药": ("drug",),
    "手术": ("operation",),
}


class Quotation(NamedTuple):
    before: str
    middle: str
    after: str


def named_findings(findings: list[Finding], schema: Schema) -> list[Finding]:
    """Copies that all have a `name`. Of findings that overlap and have the same name and assertion, the first stays.

    A body part is left out: it is in the name of the finding that it belongs to, and says nothing by itself. It stays
    only if the chosen fields and types leave no name to hold it.
    """
    body_parts = schema.roles.get("site", ())
    can_fold = schema.has("name") or schema.has("site")
    named: list[Finding] = []
    ends: dict[tuple[str, str | None], int] = {}
    covered_to = 0
    for finding in findings:
        if finding["label"] not in body_parts:
            covered_to = max(covered_to, finding["end"])
        elif finding["end"] <= covered_to or (can_fold and not schema.only_body_parts):
            continue
        name = finding.get("name") or _name_from_site(finding)
        key = name, finding.get("assertion")
        if ends.get(key, 0) <= finding["start"]:
            named.append(finding | {"name": name})
            ends[key] = finding["end"]
    return named


def kinds_of_labels(schema: Schema) -> dict[str, str]:
    """A label that could be of two kinds, as 治疗 is a drug or an operation, has none."""
    kinds = defaultdict(set)
    for kind, roles in KINDS.items():
        for role in roles:
            for label in schema.roles.get(role, ()):
                kinds[label].add(kind)
    return {label: own.pop() for label, own in kinds.items() if len(own) == 1}


def start_with_site(finding: Finding) -> int:
    """Where to begin highlighting: at the 腹 of 腹痛."""
    adjoining = [site["start"] for site in finding.get("site", ()) if site["end"] == finding["start"]]
    return min(adjoining, default=finding["start"])


def _name_from_site(finding: Finding) -> str:
    sites = [site["text"] for site in finding.get("site", ()) if site["text"] not in finding["text"]]
    return re.sub("[\r\n]", "", "、".join(sites) + finding["text"])


class Sentences:
    def __init__(self, text: str) -> None:
        batch = TextBatch([text])
        spans = np.array([match.span() for match in SENTENCE.finditer(batch.text)], np.int64).reshape(-1, 2)
        starts, ends, _ = batch.locate(spans[:, 0], spans[:, 1])
        self._text, self._starts, self._ends = text, [0, *starts], [*ends, len(text)]

    def around(self, start: int, end: int) -> Quotation:
        """The sentence of a span, on one line, and cut short if it is long."""
        first = self._starts[bisect_right(self._starts, start) - 1]
        last = self._ends[bisect_right(self._ends, end - 1)]
        before = self._text[first:start] if start - first <= CONTEXT else f"…{self._text[start - CONTEXT : start]}"
        after = self._text[end:last] if last - end <= CONTEXT else f"{self._text[end : end + CONTEXT]}…"
        before, middle, after = (re.sub("[\r\n]", "", part) for part in (before, self._text[start:end], after))
        return Quotation(before.lstrip(), one_line(middle), after.rstrip())

"""The page of findings: each note highlighted, beside its findings by name, with search and filters."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from hf_cner.io.writers.named import named_findings
from hf_cner.io.writers.rendering import Mark, write_page
from hf_cner.io.writers.rows import Finding, Tagged
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.wording import ASSERTION_WORDS, brief_fields

SCRIPT = Path(__file__).with_name("templates") / "findings.js"


class Entry(NamedTuple):
    """One item of a note's list. Mentions that say the same share it."""

    name: str
    label: str
    assertion: str  # empty if that field was not asked for
    details: str


def write_findings_page(path: Path, tagged: Iterable[Tagged], schema: Schema) -> None:
    """Write notes and their findings, one note in memory at a time."""
    script = SCRIPT.read_text(encoding="utf-8")
    write_page(
        path,
        "findings.html",
        notes=((note, *_marks_and_groups(findings, schema)) for note, findings in tagged),
        assertion_words=ASSERTION_WORDS,
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),  # the page allows no other script
    )


def _marks_and_groups(findings: list[Finding], schema: Schema) -> tuple[list[Mark], dict[str, dict[int, Entry]]]:
    """The numbered entries are grouped: what is present by its type, and the rest by its assertion."""
    detail_fields = [field for field in schema.further_fields if field.name not in ("name", "section")]
    numbers: dict[Entry, int] = {}
    marks, site_entries = [], {}
    for finding in named_findings(findings, schema):
        details = " · ".join(brief_fields(detail_fields, finding, chinese=True).values())
        entry = Entry(finding["name"], finding["label"], finding.get("assertion", ""), details)
        number = numbers.setdefault(entry, len(numbers))
        marks.append(Mark(finding["start"], finding["end"], entry.label, entry.assertion, _hint(finding), number))
        site_entries |= {(site["start"], site["end"]): number for site in finding.get("site", ())}

    shown = {(mark.start, mark.end, mark.label) for mark in marks}
    for finding in findings:
        start, end, label = finding["start"], finding["end"], finding["label"]
        if label in schema.roles.get("site", ()) and (start, end, label) not in shown:
            marks.append(Mark(start, end, label, "part", "", site_entries.get((start, end))))

    groups: dict[str, dict[int, Entry]] = {}
    ranks = {assertion: rank for rank, assertion in enumerate(ASSERTION_WORDS)}
    for entry in sorted(numbers, key=lambda entry: ranks.get(entry.assertion, 0)):
        is_present = entry.assertion in ("present", "")
        heading = entry.label if is_present else ASSERTION_WORDS.get(entry.assertion, entry.assertion)
        groups.setdefault(heading, {})[numbers[entry]] = entry
    return marks, groups


def _hint(finding: Finding) -> str:
    assertion = ASSERTION_WORDS.get(finding.get("assertion", ""))
    cue = finding.get("cue") and f"提示词“{finding['cue']}”"
    score = f"置信度 {finding['score']:.2f}"
    return " · ".join(filter(None, (finding["name"], assertion, cue, finding.get("section"), score)))

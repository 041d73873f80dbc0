"""The page of findings: each note highlighted, beside its findings by name, with search and filters."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from hf_cner.io.writers.named import KINDS, kinds_of_labels, named_findings, start_with_site
from hf_cner.io.writers.rendering import Mark, inline_script, write_page
from hf_cner.io.writers.rows import Finding, Tagged
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.wording import ASSERTION_WORDS, KEPT_HEADINGS, brief_fields

SCRIPT = Path(__file__).with_name("templates") / "findings.js"


class Entry(NamedTuple):
    """One item of a note's list. Mentions that say the same share it."""

    name: str
    label: str
    assertion: str  # empty if that field was not asked for
    details: str


def write_findings_page(path: Path, tagged: Iterable[Tagged], schema: Schema) -> None:
    """Write notes and their findings, one note in memory at a time."""
    write_page(
        path,
        "findings.html",
        notes=((note, *_marks_and_entries(findings, schema)) for note, findings in tagged),
        grouped=partial(_grouped, kinds=kinds_of_labels(schema)),
        assertion_words=ASSERTION_WORDS,
        kept_headings=KEPT_HEADINGS,
        **inline_script(SCRIPT),
    )


def _marks_and_entries(findings: list[Finding], schema: Schema) -> tuple[list[Mark], dict[Entry, int]]:
    """The marks in a note's text, and its entries with their numbers."""
    detail_fields = [field for field in schema.further_fields if field.name not in ("name", "section")]
    entries: dict[Entry, int] = {}
    marks: list[Mark] = []
    marked: set[int] = set()
    entry_of_site: dict[int, int] = {}
    for finding in named_findings(findings, schema):
        assertion = finding.get("assertion", "")
        details = [] if assertion == "absent" else brief_fields(detail_fields, finding, chinese=True)
        entry = Entry(finding["name"], finding["label"], assertion, " · ".join(details))
        number = entries.setdefault(entry, len(entries))
        start, end = start_with_site(finding), finding["end"]
        marks.append(Mark(start, end, entry.label, entry.assertion, _hint(finding), number))
        marked.update(range(start, end))
        for site in finding.get("site", ()):
            entry_of_site.setdefault(site["start"], number)
    for finding in findings:
        start, end = finding["start"], finding["end"]
        if not marked.issuperset(range(start, end)):  # a body part that stands apart
            marks.append(Mark(start, end, finding["label"], "part", "", entry_of_site.get(start)))
    return marks, entries


def _grouped(entries: Iterable[Entry], kinds: dict[str, str]) -> dict[str, list[Entry]]:
    """What is present by its kind, or else its type, and after that the rest by its assertion."""
    present: dict[str, list[Entry]] = {kind: [] for kind in KINDS}
    others: dict[str, list[Entry]] = {word: [] for word in ASSERTION_WORDS.values()}
    for entry in entries:
        if entry.assertion in ("present", ""):
            present.setdefault(kinds.get(entry.label, entry.label), []).append(entry)
        else:
            others.setdefault(ASSERTION_WORDS.get(entry.assertion, entry.assertion), []).append(entry)
    return {heading: group for heading, group in (*present.items(), *others.items()) if group}


def _hint(finding: Finding) -> str:
    assertion = ASSERTION_WORDS.get(finding.get("assertion", ""))
    cue = finding.get("cue") and f"提示词“{finding['cue']}”"
    score = f"置信度 {finding['score']:.2f}"
    name = f"{finding['label']}：{finding['name']}"
    return " · ".join(filter(None, (name, assertion, cue, finding.get("section"), score)))

"""The page of findings: each note highlighted, with its findings listed by assertion."""

from collections.abc import Iterable
from pathlib import Path

from hf_cner.io.writers.rendering import Mark, write_page
from hf_cner.io.writers.rows import Finding, Tagged
from hf_cner.io.writers.schema import Schema


def write_findings_page(path: Path, tagged: Iterable[Tagged], schema: Schema) -> None:
    """Write notes and their findings, one note in memory at a time."""
    completed = ((note, [{"assertion": "present", "site": []} | each for each in found]) for note, found in tagged)
    write_page(path, "findings.html", notes=((note, findings, map(_mark, findings)) for note, findings in completed))


def _mark(finding: Finding) -> Mark:
    cue = f" ({finding['cue']})" if finding.get("cue") else ""
    hint = f"{finding['start']}–{finding['end']} · {finding['assertion']}{cue} · score {finding['score']:.2f}"
    return Mark(finding["start"], finding["end"], finding["label"], finding["assertion"], hint)

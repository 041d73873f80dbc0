"""The page of findings: each note highlighted, with its findings listed by assertion."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hf_cner.data.notes import Note
from hf_cner.io.writers.rendering import Mark, write_page


def write_findings_page(path: str | Path, tagged: Iterable[tuple[Note, list[dict[str, Any]]]]) -> None:
    """Write notes and the pipeline's findings for them, one note in memory at a time."""
    write_page(path, "findings.html", notes=((note, findings, map(_mark, findings)) for note, findings in tagged))


def _mark(finding: dict[str, Any]) -> Mark:
    cue = f" ({finding['cue']})" if finding["cue"] else ""
    hint = f"{finding['start']}–{finding['end']} · {finding['assertion']}{cue} · score {finding['score']:.2f}"
    return Mark(finding["start"], finding["end"], finding["entity_group"], finding["assertion"], hint)

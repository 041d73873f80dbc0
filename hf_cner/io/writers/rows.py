"""A tagged note as one row of the native JSON Lines format, and back."""

import json
from collections.abc import Container
from typing import Any

from hf_cner.data.notes import Entity, Note

Finding = dict[str, Any]  # as the pipeline gives it
Tagged = tuple[Note, list[Finding]]

ROW_KEYS = ("id", "text", "entities")
_to_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str).encode


def kept_name(name: str, taken: Container[str]) -> str:
    """The name of a kept input column in an output that may have a column of that name itself."""
    return f"input_{name}" if name in taken else name


def encode_row(note: Note, findings: list[Finding]) -> bytes:
    row: dict[str, Any] = {"id": note.id}
    for name, value in note.columns.items():
        row[kept_name(name, ROW_KEYS)] = value
    row["text"] = note.text
    row["entities"] = [
        {
            "start": finding["start"],
            "end": finding["end"],
            "label": finding["entity_group"],
            "text": finding["word"],
            "score": round(finding["score"], 4),
            "assertion": finding["assertion"],
            "cue": finding["cue"],
            "site": finding["site"],
        }
        for finding in findings
    ]
    return (_to_json(row) + "\n").encode("utf-8", "backslashreplace")  # a lone surrogate becomes its JSON escape


def decode_row(line: bytes) -> Tagged:
    row = json.loads(line)
    note_id, text, findings = (row.pop(key) for key in ROW_KEYS)
    for finding in findings:
        finding["entity_group"], finding["word"] = finding.pop("label"), finding.pop("text")
    entities = [Entity(each["start"], each["end"], each["entity_group"], each["score"]) for each in findings]
    return Note(note_id, text, entities, columns=row), findings

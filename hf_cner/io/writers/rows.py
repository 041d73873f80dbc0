"""A note and its entities as one row of the native JSON Lines format, and back."""

import json
from collections.abc import Container
from typing import Any

import orjson

from hf_cner.data.notes import Entity, Note

Finding = dict[str, Any]  # an entity as a JSON row has it: start, end, label, text, score, and then its fields
Tagged = tuple[Note, list[Finding]]

_SPAN_KEYS = ("start", "end", "label", "text", "score")
_AS_JSON_DOES = orjson.OPT_NON_STR_KEYS | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_SERIALIZE_NUMPY


def to_json(value: Any) -> bytes:
    try:
        return orjson.dumps(value, default=str, option=_AS_JSON_DOES)
    except orjson.JSONEncodeError:  # it refuses a lone surrogate, and an integer of more than 64 bits
        text = json.dumps(value, default=str, ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-8", "backslashreplace")  # which gives the surrogate its JSON escape


def kept_name(name: str, taken: Container[str]) -> str:
    """The name of a kept input column in an output that may have a column of that name itself."""
    while name in taken:
        name = f"input_{name}"
    return name


def note_columns(note: Note, taken: tuple[str, ...]) -> dict[str, Any]:
    """The id, the group and the kept columns, none under a name that the format has `taken`."""
    columns: dict[str, Any] = {"id": note.id}
    if note.group is not None:
        columns["group"] = note.group
    for name, value in note.columns.items():
        if name in columns or name in taken:
            name = kept_name(name, {*taken, *columns, *note.columns})
        columns[name] = value
    return columns


def note_row(note: Note, findings: list[Finding]) -> dict[str, Any]:
    row = note_columns(note, ("text", "entities"))
    row["text"] = note.text
    row["entities"] = findings
    return row


def encode_row(note: Note, findings: list[Finding]) -> bytes:
    return to_json(note_row(note, findings)) + b"\n"


def decode_row(line: bytes) -> Tagged:
    """The note comes without entities of its own, and with its group among the columns."""
    try:
        row = orjson.loads(line)
    except orjson.JSONDecodeError:  # a lone surrogate again
        row = json.loads(line)
    note_id, text, findings = row.pop("id"), row.pop("text"), row.pop("entities")
    return Note(note_id, text, columns=row), findings


def entity_row(entity: Entity, text: str) -> dict[str, Any]:
    return {"start": entity.start, "end": entity.end, "label": entity.label, "text": text[entity.start : entity.end]}


def as_finding(entity: Entity, text: str) -> Finding:
    finding = entity_row(entity, text)
    if entity.score is not None:
        finding["score"] = float(entity.score)
    for key, value in (entity.attributes or {}).items():
        finding.setdefault(key, value)
    return finding


def as_entity(finding: Finding) -> Entity:
    fields = {key: value for key, value in finding.items() if key not in _SPAN_KEYS}
    return Entity(finding["start"], finding["end"], finding["label"], finding["score"], fields)

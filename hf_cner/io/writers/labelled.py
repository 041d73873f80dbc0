"""Writing labelled notes as JSON Lines, CoNLL, doccano or Label Studio."""

import json
import math
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable
from typing import Any, TextIO

from hf_cner.data.flattening import flat_entities
from hf_cner.data.notes import Entity, Note
from hf_cner.io.labelled.conll import escape
from hf_cner.io.labelled.drafts import ASTRAL
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

_to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def write_notes(notes: Iterable[Note], stream: TextIO, format: str) -> None:
    """Write notes as they come. Whatever the format has no place for is counted in a warning."""
    check_format(format)
    with Tally() as tally:
        _WRITERS[format](notes, stream, tally)


def check_format(format: str) -> None:
    if format not in _WRITERS:
        raise CnerError(f"cannot write {format}; the formats are {', '.join(FORMATS)}")


def least_confident_first(notes: Iterable[Note]) -> list[Note]:
    """Sort by each note's lowest score. Notes without a score come last, and ties keep their order."""
    return sorted(
        notes,
        key=lambda note: min((entity.score for entity in note.entities if entity.score is not None), default=math.inf),
    )


def _columns(note: Note, taken: Container[str], tally: Tally) -> dict[str, Any]:
    """The id, the group and the carried columns, none under a name that the format uses itself."""
    columns: dict[str, Any] = {"id": note.id} if note.group is None else {"id": note.id, "group": note.group}
    for name, value in note.columns.items():
        if name in columns or name in taken:
            tally.add("columns whose name the format uses itself, written with the prefix input_", note.place())
            name = f"input_{name}"
        columns[name] = value
    return columns


def _count_lost_details(note: Note, tally: Tally, *, scores: bool) -> None:
    if lost := sum(bool(entity.attributes) for entity in note.entities):
        tally.add("spans whose extra keys, such as the assertion, this format cannot hold", note.place(), lost)
    if scores and (lost := sum(entity.score is not None for entity in note.entities)):
        tally.add("scores that this format cannot hold", note.place(), lost)


def _score(entity: Entity) -> dict[str, float]:
    return {} if entity.score is None else {"score": float(entity.score)}


def entity_row(entity: Entity, text: str) -> dict[str, Any]:
    return {"start": entity.start, "end": entity.end, "label": entity.label, "text": text[entity.start : entity.end]}


def _write_jsonl(notes: Iterable[Note], stream: TextIO, tally: Tally) -> None:
    for note in notes:
        entities = []
        for entity in note.entities:
            row = entity_row(entity, note.text) | _score(entity)
            entities.append(row | (entity.attributes or {}) | row)
        row = _columns(note, ("text", "entities"), tally) | {"text": note.text, "entities": entities}
        stream.write(_to_json(row) + "\n")


def _write_doccano(notes: Iterable[Note], stream: TextIO, tally: Tally) -> None:
    for note in notes:
        _count_lost_details(note, tally, scores=True)
        wide = [match.start() for match in ASTRAL.finditer(note.text)]  # doccano counts each of these as two
        spans = [
            [entity.start + bisect_left(wide, entity.start), entity.end + bisect_left(wide, entity.end), entity.label]
            for entity in note.entities
        ]
        row = _columns(note, ("text", "label", "entities"), tally) | {"text": note.text, "label": spans}
        stream.write(_to_json(row) + "\n")


def _write_label_studio(notes: Iterable[Note], stream: TextIO, tally: Tally) -> None:
    stream.write("[")
    for index, note in enumerate(notes):
        _count_lost_details(note, tally, scores=False)
        regions = []
        for number, entity in enumerate(note.entities):
            value = entity_row(entity, note.text)
            value["labels"] = [value.pop("label")]
            region = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
            regions.append(region | _score(entity))
        task: dict[str, Any] = {"data": _columns(note, ("text",), tally) | {"text": note.text}}
        scores = [float(entity.score) for entity in note.entities if entity.score is not None]
        if scores or not regions:  # a model's spans are still to be reviewed
            task["predictions"] = [{"result": regions} | ({"score": min(scores)} if scores else {})]
        else:
            task["annotations"] = [{"result": regions}]
        stream.write(("," if index else "") + "\n" + _to_json(task))
    stream.write("\n]\n")


def _write_conll(notes: Iterable[Note], stream: TextIO, tally: Tally) -> None:
    written = 0
    for note in notes:
        if not note.text:
            tally.add("empty notes, which CoNLL cannot hold", note.place())
            continue
        written += 1
        _count_lost_details(note, tally, scores=True)
        if note.id != str(written) or note.group is not None or note.columns:
            tally.add("notes whose id or other columns CoNLL cannot hold", note.place())
        tags = ["O"] * len(note.text)
        for entity in flat_entities(note, tally):
            if not entity.label.isprintable():
                raise CnerError(f"{note.place()}: a label holds a tab or another character that CoNLL cannot")
            inside = [f"I-{entity.label}"] * (entity.end - entity.start - 1)
            tags[entity.start : entity.end] = [f"B-{entity.label}", *inside]
        stream.writelines(f"{escape(character)}\t{tag}\n" for character, tag in zip(note.text, tags, strict=True))
        stream.write("\n")


_WRITERS: dict[str, Callable[[Iterable[Note], TextIO, Tally], None]] = {
    "jsonl": _write_jsonl,
    "conll": _write_conll,
    "doccano": _write_doccano,
    "label-studio": _write_label_studio,
}
FORMATS = tuple(_WRITERS)

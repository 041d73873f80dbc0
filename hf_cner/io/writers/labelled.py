"""Writing labelled notes as JSON Lines, JSON, CoNLL, doccano or Label Studio."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

from hf_cner.data.layering import outermost
from hf_cner.data.notes import Entity, Note
from hf_cner.io.labelled.conll import escape
from hf_cner.io.labelled.offsets import ASTRAL
from hf_cner.io.tally import Tally
from hf_cner.io.writers.rows import as_finding, entity_row, note_columns, note_row, to_json
from hf_cner.model.errors import CnerError

Row = dict[str, Any]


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
    return sorted(notes, key=lambda note: lowest_score(entity.score for entity in note.entities))


def lowest_score(scores: Iterable[float | None]) -> float:
    return min((score for score in scores if score is not None), default=math.inf)


def _count_renamed_columns(note: Note, row: Row, tally: Tally) -> None:
    if any(f"input_{name}" in row and f"input_{name}" not in note.columns for name in note.columns):
        tally.add("notes with a column whose name the format uses itself, written with the prefix input_", note.place())


def _count_lost_details(note: Note, tally: Tally, *, scores: bool) -> None:
    if lost := sum(bool(entity.attributes) for entity in note.entities):
        tally.add("spans whose extra keys, such as the assertion, this format cannot hold", note.place(), lost)
    if scores and (lost := sum(entity.score is not None for entity in note.entities)):
        tally.add("scores that this format cannot hold", note.place(), lost)


def _native_rows(notes: Iterable[Note], tally: Tally) -> Iterator[Row]:
    for note in notes:
        row = note_row(note, [as_finding(entity, note.text) for entity in note.entities])
        _count_renamed_columns(note, row, tally)
        yield row


def _doccano_rows(notes: Iterable[Note], tally: Tally) -> Iterator[Row]:
    for note in notes:
        row = note_columns(note, ("text", "label", "entities"))
        _count_renamed_columns(note, row, tally)
        _count_lost_details(note, tally, scores=True)
        wide = [match.start() for match in ASTRAL.finditer(note.text)]  # doccano counts each of these as two
        spans = [
            [entity.start + bisect_left(wide, entity.start), entity.end + bisect_left(wide, entity.end), entity.label]
            for entity in note.entities
        ]
        yield row | {"text": note.text, "label": spans}


def _label_studio_tasks(notes: Iterable[Note], tally: Tally) -> Iterator[Row]:
    for note in notes:
        data = note_columns(note, ("text",))
        _count_renamed_columns(note, data, tally)
        _count_lost_details(note, tally, scores=False)
        regions = [_label_studio_region(entity, number, note.text) for number, entity in enumerate(note.entities)]
        task: Row = {"data": data | {"text": note.text}}
        if scores := [region["score"] for region in regions if "score" in region]:  # a model's, still to be reviewed
            task["predictions"] = [{"result": regions, "score": min(scores)}]
        elif regions:
            task["annotations"] = [{"result": regions}]
        else:
            task["predictions"] = [{"result": []}]
        yield task


def _label_studio_region(entity: Entity, number: int, text: str) -> Row:
    value = entity_row(entity, text)
    value["labels"] = [value.pop("label")]
    region: Row = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    if entity.score is not None:
        region["score"] = float(entity.score)
    return region


def _write_lines(rows: Iterable[Row], stream: TextIO) -> None:
    stream.writelines(to_json(row).decode() + "\n" for row in rows)


def _write_array(rows: Iterable[Row], stream: TextIO) -> None:
    stream.write("[")
    for index, row in enumerate(rows):
        stream.write((",\n" if index else "\n") + to_json(row).decode())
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
        flat = outermost(note.entities)
        if lost := len(note.entities) - len(flat):
            tally.add("overlapping spans left out in favour of a longer or earlier one", note.place(), lost)
        for entity in flat:
            if not entity.label.isprintable():
                raise CnerError(f"{note.place()}: a label holds a tab or another character that CoNLL cannot")
            inside = [f"I-{entity.label}"] * (entity.end - entity.start - 1)
            tags[entity.start : entity.end] = [f"B-{entity.label}", *inside]
        stream.writelines(f"{escape(character)}\t{tag}\n" for character, tag in zip(note.text, tags, strict=True))
        stream.write("\n")


_WRITERS: dict[str, Callable[[Iterable[Note], TextIO, Tally], None]] = {
    "jsonl": lambda notes, stream, tally: _write_lines(_native_rows(notes, tally), stream),
    "json": lambda notes, stream, tally: _write_array(_native_rows(notes, tally), stream),
    "conll": _write_conll,
    "doccano": lambda notes, stream, tally: _write_lines(_doccano_rows(notes, tally), stream),
    "label-studio": lambda notes, stream, tally: _write_array(_label_studio_tasks(notes, tally), stream),
}
FORMATS = tuple(_WRITERS)

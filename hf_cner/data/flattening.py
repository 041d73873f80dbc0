"""Removing overlaps, which a flat tagger cannot learn and CoNLL cannot hold."""

from collections.abc import Iterable
from dataclasses import replace

from hf_cner.data.notes import Entity, Note
from hf_cner.io.tally import Tally


def flatten(notes: Iterable[Note]) -> list[Note]:
    """Copies of the notes without overlapping spans. The longer span wins, then the earlier, then the first listed."""
    with Tally() as tally:
        return [replace(note, entities=flat_entities(note, tally)) for note in notes]


def flat_entities(note: Note, tally: Tally) -> list[Entity]:
    taken = bytearray(len(note.text))
    kept = []
    for entity in sorted(note.entities, key=lambda entity: (entity.start - entity.end, entity.start)):
        if taken.find(1, entity.start, entity.end) < 0:
            taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            kept.append(entity)
        else:
            tally.add("overlapping spans left out in favour of a longer or earlier one", note.place(entity))
    return sorted(kept, key=lambda entity: entity.start)

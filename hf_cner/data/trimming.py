"""Blanks that an annotator's mouse caught at the ends of a span, which a model should not learn."""

from collections.abc import Iterable
from dataclasses import replace

from hf_cner.data.notes import Note
from hf_cner.io.tally import Tally


def trimmed(notes: Iterable[Note]) -> list[Note]:
    """Copies of the notes in which no span begins or ends with a blank. A warning counts the changes."""
    with Tally() as tally:
        return [_trimmed(note, tally) for note in notes]


def _trimmed(note: Note, tally: Tally) -> Note:
    entities = []
    for entity in note.entities:
        mention = note.text[entity.start : entity.end]
        word = mention.strip()
        if word == mention:
            entities.append(entity)
        elif word:
            start = entity.start + mention.index(word)
            entities.append(replace(entity, start=start, end=start + len(word)))
            tally.add("spans that begin or end with a blank, trimmed for training", note.place(entity))
        else:
            tally.add("spans that hold only blanks, not learnt", note.place(entity))
    return replace(note, entities=list(dict.fromkeys(entities)))

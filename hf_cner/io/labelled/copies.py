"""One note in several files. doccano exports a file for each member of a team, and each has every note."""

from collections.abc import Iterable, Iterator

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.tally import Tally


def without_copies(files: Iterable[Iterable[Note | BadRow]], tally: Tally) -> Iterator[Note | BadRow]:
    """The notes of all the files. Of copies, which have one id and one text, the labelled one is kept."""
    copies: dict[tuple[str, str, int], list[Note]] = {}
    for items in files:
        repeats: dict[tuple[str, str], int] = {}  # a repeat within one file is a note of its own
        for item in items:
            if isinstance(item, BadRow):
                yield item
                continue
            key = item.id, item.text
            repeats[key] = repeats.get(key, 0) + 1
            copies.setdefault((*key, repeats[key]), []).append(item)
    for notes in copies.values():
        yield notes[0] if len(notes) == 1 else _labelled_copy(notes, tally)


def _labelled_copy(notes: list[Note], tally: Tally) -> Note | BadRow:
    def spans(note: Note) -> set[tuple[int, int, str]]:
        return {(entity.start, entity.end, entity.label) for entity in note.entities}

    labelled = [note for note in notes if note.entities]
    if not labelled:
        tally.add("notes that no copy labels, each read once as a note without entities", notes[0].source)
        return notes[0]
    first = labelled[0]
    for other in labelled:
        if spans(other) != spans(first):
            return BadRow(other.source, f"the same note as {first.source}, with other labels; keep one of them")
    tally.add("notes with empty or equal copies in other files, each read once", first.source)
    return first

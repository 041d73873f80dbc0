"""Labelled notes from any source, or one clear error."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.cells import as_text
from hf_cner.io.labelled.drafts import BadSpan
from hf_cner.io.labelled.sources import Source, open_splits
from hf_cner.io.layout import SPLITS
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

_SKIP_HINT = "; --skip-bad-rows goes on without the faulty rows and spans"


def read_splits(
    source: Source,
    splits: Sequence[str] = SPLITS,
    *,
    group_column: str | None = None,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
) -> dict[str, list[Note]]:
    """Read the named splits of a path, a Hub id, a dataset or a list of notes. No other split is opened.

    A source without splits is "train", and "dev" is "validation". A split without notes is left out.
    With `skip_bad_rows`, a bad row or span is counted and left out, where it would be an error.
    """
    with Tally() as tally:
        readers = open_splits(source, tally, encoding)
        found = {split: good_notes(readers.get(split, ()), skip_bad_rows, tally) for split in splits}
    found = {split: notes for split, notes in found.items() if notes}
    if not found and set(readers) <= set(splits):  # else the notes may be in a split that was not asked for
        raise no_notes(source)
    if group_column is not None:
        found = {split: _grouped(notes, group_column) for split, notes in found.items()}
    return found


def read_evaluation_notes(source: Source, *, encoding: str | None = None, skip_bad_rows: bool = False) -> list[Note]:
    """The test split if it has labels, or else the validation split, or else every note."""
    with Tally() as tally:
        readers = open_splits(source, tally, encoding)
        for split in reversed(SPLITS):
            notes = good_notes(readers.get(split, ()), skip_bad_rows, tally)
            if notes and split == "test" and len(readers) > 1 and not any(note.entities for note in notes):
                # Competitions publish their test notes without the answers.
                tally.add("notes of a test split that has no labels, not scored", notes[0].source, len(notes))
            elif notes:
                return notes
    raise no_notes(source)


def good_notes(items: Iterable[Note | BadRow], skip_bad_rows: bool, tally: Tally) -> list[Note]:
    """A bad row is an error, unless it may be skipped and some note remains."""
    items = list(items)
    notes = [item for item in items if isinstance(item, Note)]
    bad = [item for item in items if isinstance(item, BadRow)]
    if bad and not (skip_bad_rows and notes):
        more = f" (and {len(bad) - 1:,} more, which `hf-cner check` lists)" if len(bad) > 1 else ""
        raise CnerError(f"{bad[0]}{more}{_SKIP_HINT if notes else ''}")
    for row in bad:
        tally.add(f"bad {'spans' if isinstance(row, BadSpan) else 'rows'}, left out", row.source)
    return notes


def no_notes(source: Source) -> CnerError:
    return CnerError(f"{source if isinstance(source, str | os.PathLike) else 'the data'}: no labelled notes found")


def _grouped(notes: list[Note], column: str) -> list[Note]:
    rows = [{"id": note.id, "group": note.group, **note.columns} for note in notes]
    groups = [as_text(row.get(column)) or None for row in rows]
    if not any(groups):
        raise CnerError(f'{notes[0].source}: the notes have no column "{column}" to group them by')
    with Tally() as tally:
        for note, group in zip(notes, groups, strict=True):
            if group is None:
                tally.add(f'notes without a value for "{column}", each a group of its own', note.source)
    return [replace(note, group=group) for note, group in zip(notes, groups, strict=True)]

"""Knowing whether a model has learnt from the notes that it is scored on.

A model's record holds a digest of each whole set of notes that it learnt from. Only someone who has every note of a set
can recognise it, so no single note is identified.
"""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from hf_cner.data.notes import Note
from hf_cner.model.errors import CnerError
from hf_cner.model.stored_format import RECORD, read_json


def digest(notes: Iterable[Note]) -> str | None:
    """The same in any order, and whatever the labels and white space. A single note has none."""
    texts = sorted({"".join(note.text.split()) for note in notes} - {""})
    return hashlib.sha256(ascii(texts).encode()).hexdigest()[:16] if len(texts) > 1 else None


def read_record(folder: Path) -> dict[str, Any]:
    """Empty for a model that lacks one, or whose record is damaged."""
    try:
        return read_json(folder / RECORD)
    except CnerError:
        return {}


def has_learnt(record: dict[str, Any], notes: Iterable[Note]) -> bool:
    return digest(notes) in record.get("learnt_sets", ())


def earlier_exposure(record: dict[str, Any], notes: Sequence[Note], development: Sequence[Note]) -> str:
    """Whether a source model or a teacher knows the development notes: "none", "possible" or "certain"."""
    own = digest(development)
    if own is not None and own == record.get("held_out_set"):
        return "none"
    return "certain" if has_learnt(record, development) or has_learnt(record, [*notes, *development]) else "possible"


def describe_sets(
    notes: Sequence[Note], development: Sequence[Note], refit: bool, earlier: dict[str, Any], exposure: str
) -> dict[str, Any]:
    """The record's entries. What a source model or a teacher learnt, the new model has learnt too."""
    learnt = [digest(notes), digest([*notes, *development]), *earlier.get("learnt_sets", ())]
    if refit or exposure == "certain":
        learnt.append(digest(development))
    return {
        "learnt_sets": sorted(set(filter(None, learnt))),
        "held_out_set": digest(development) if exposure == "none" and not refit else None,
        "earlier_exposure": exposure,
    }

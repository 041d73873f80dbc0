"""A text file that is one note."""

from pathlib import Path

from hf_cner.data.notes import Note
from hf_cner.io.text_files import NOT_TEXT, is_damaged, open_text
from hf_cner.model.errors import CnerError
from hf_cner.model.text import MAX_NOTE_LENGTH


def read_note_file(path: Path, note_id: str, encoding: str | None) -> Note:
    with open_text(path, encoding) as stream:
        text = stream.read(MAX_NOTE_LENGTH + 1)
    if is_damaged(text):
        raise CnerError(f"{path}: {NOT_TEXT}")
    if len(text) > MAX_NOTE_LENGTH:
        raise CnerError(
            f"{path}: the file is read as one note, and is past the limit of {MAX_NOTE_LENGTH:,} characters"
        )
    return Note(note_id, text, source=f"{path}:1")

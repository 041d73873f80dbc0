"""Choosing an output's format, and writing tagged notes in it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TextIO

from hf_cner.io.protection import protect_inputs
from hf_cner.io.writers.labelled import FORMATS as TEXT_FORMATS
from hf_cner.io.writers.labelled import write_notes
from hf_cner.io.writers.pages import write_findings_page
from hf_cner.io.writers.rows import Tagged, as_entity
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.tables import write_csv, write_parquet
from hf_cner.io.writers.workbook import write_workbook
from hf_cner.model.errors import CnerError

FILE_WRITERS: dict[str, Callable[[Path, Iterable[Tagged], Schema], None]] = {
    "csv": write_csv,
    "xlsx": write_workbook,
    "parquet": write_parquet,
    "html": write_findings_page,
}
FORMATS = (*TEXT_FORMATS, *FILE_WRITERS)


def choose_format(output: Path | None, format: str | None) -> str:
    """The format that was asked for, else the one that the suffix names. JSON Lines is the default."""
    if format is None:
        suffix = output.suffix.lower().removeprefix(".") if output else ""
        format = "jsonl" if suffix in ("", "ndjson", "txt") else suffix
    if format not in FORMATS:
        raise CnerError(f"cannot write {format}; choose --format from {', '.join(FORMATS)}")
    if output is None and format not in TEXT_FORMATS:
        raise CnerError(f"{format} can be written only to a file; name one with --output")
    return format


def check_output(output: Path, *inputs: object) -> None:
    """Refuse, before the work starts, an output that cannot be put in place or that would replace an input."""
    if output.exists() and not output.is_file():
        raise CnerError(f"{output} is a folder or a device; the output must be a file")
    protect_inputs(output, *inputs)


def write_text(stream: TextIO, tagged: Iterable[Tagged], format: str) -> None:
    notes = (replace(note, entities=list(map(as_entity, findings))) for note, findings in tagged)
    write_notes(notes, stream, format)


def write_file(path: Path, tagged: Iterable[Tagged], schema: Schema, format: str) -> None:
    """Write straight to `path`. It is for the caller to keep that private, and to move it into place when whole."""
    if format in FILE_WRITERS:
        FILE_WRITERS[format](path, tagged, schema)
    else:
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            write_text(stream, tagged, format)

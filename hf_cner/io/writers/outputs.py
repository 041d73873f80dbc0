"""Choosing an output's format, and writing tagged notes in it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from hf_cner.io.files import replacing
from hf_cner.io.protection import protect_inputs
from hf_cner.io.writers.labelled import FORMATS as TEXT_FORMATS
from hf_cner.io.writers.labelled import least_confident_first, write_notes
from hf_cner.io.writers.pages import write_findings_page
from hf_cner.io.writers.rows import Tagged, encode_row
from hf_cner.io.writers.tables import TABLE_WRITERS, write_table
from hf_cner.model.errors import CnerError

FORMATS = (*TEXT_FORMATS, *TABLE_WRITERS, "html")


def choose_format(output: Path | None, format: str | None) -> str:
    """The format that was asked for, else the one that the suffix names. JSON Lines is the default."""
    if format is None:
        suffix = output.suffix.lower().removeprefix(".") if output else ""
        format = "jsonl" if suffix in ("", "json", "ndjson", "txt") else suffix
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


def by_confidence(tagged: Iterable[Tagged]) -> list[Tagged]:
    pairs = {id(note): (note, findings) for note, findings in tagged}
    return [pairs[id(note)] for note in least_confident_first([note for note, _ in pairs.values()])]


def write_text(stream: TextIO, tagged: Iterable[Tagged], format: str) -> None:
    if format == "jsonl":
        stream.writelines(encode_row(note, findings).decode() for note, findings in tagged)
    else:
        write_notes((note for note, _ in tagged), stream, format)


def write_file(path: Path, tagged: Iterable[Tagged], format: str) -> None:
    if format == "html":
        write_findings_page(path, tagged)
        return
    with replacing(path) as temporary:
        if format in TABLE_WRITERS:
            write_table(temporary, tagged, format)
        else:
            with temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
                write_text(stream, tagged, format)

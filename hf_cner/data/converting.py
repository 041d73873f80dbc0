"""Labelled notes from one format to another."""

from contextlib import ExitStack
from pathlib import Path

from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import Note
from hf_cner.io.files import StrPath, replacing, reporting
from hf_cner.io.labelled.sources import Source
from hf_cner.io.protection import protect_existing, protect_inputs
from hf_cner.io.writers.labelled import FORMATS, check_format, least_confident_first, write_notes
from hf_cner.model.errors import CnerError

_SUFFIXES = {"jsonl": ".jsonl", "json": ".json", "conll": ".conll", "doccano": ".jsonl", "label-studio": ".json"}
_FORMAT_OF_SUFFIX = {
    "": "jsonl",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".txt": "jsonl",
    ".json": "json",
    ".conll": "conll",
    ".bio": "conll",
}


def convert(
    source: Source,
    output: StrPath,
    format: str | None = None,
    *,
    least_confident: bool = False,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
    overwrite: bool = False,
) -> dict[Path, int]:
    """Write the notes of `source` in another format, and return the number of notes in each file written.

    Without `format`, .conll or .bio means CoNLL and .json one JSON array, and the default is JSON Lines. A source with
    several splits needs a folder as `output`. `least_confident` puts the least confident notes first.

    >>> {path.name: notes for path, notes in convert("examples/notes.jsonl", "notes.conll").items()}
    {'notes.conll': 60}
    """
    output = Path(output)
    format = format or _FORMAT_OF_SUFFIX.get(output.suffix.lower())
    if format is None:
        raise CnerError(f"{output}: cannot write {output.suffix}; choose --format from {', '.join(FORMATS)}")
    check_format(format)
    with reporting(output):
        protect_inputs(output, source)
        protect_existing(output, overwrite)
        splits = read_splits(source, encoding=encoding, skip_bad_rows=skip_bad_rows)
        files = _notes_by_file(splits, output, format)
        with ExitStack() as finished:  # no file appears before all are written
            if len(splits) > 1:
                output.mkdir(0o700, parents=True, exist_ok=True)
            for path, notes in files.items():
                temporary = finished.enter_context(replacing(path, private=True))
                with temporary.open("w", encoding="utf-8", newline="") as stream:
                    write_notes(least_confident_first(notes) if least_confident else notes, stream, format)
    return {path: len(notes) for path, notes in files.items()}


def _notes_by_file(splits: dict[str, list[Note]], output: Path, format: str) -> dict[Path, list[Note]]:
    if len(splits) == 1:
        if output.is_dir():
            raise CnerError(f"{output}: a folder, where a file name is needed")
        (notes,) = splits.values()
        return {output: notes}
    if output.suffix or output.is_file():
        raise CnerError(
            f"{output}: the source has the splits {', '.join(splits)}, which one file would mix; "
            "name a new folder, without a suffix, or convert one split"
        )
    return {output / (split + _SUFFIXES[format]): notes for split, notes in splits.items()}

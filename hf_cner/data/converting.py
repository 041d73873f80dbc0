"""Labelled notes from one format to another."""

from pathlib import Path

from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import Note
from hf_cner.io.files import StrPath, replacing, reporting
from hf_cner.io.labelled.sources import Source
from hf_cner.io.protection import protect_inputs
from hf_cner.io.writers.labelled import FORMATS, check_format, least_confident_first, write_notes
from hf_cner.model.errors import CnerError

_SUFFIXES = {"jsonl": ".jsonl", "conll": ".conll", "doccano": ".jsonl", "label-studio": ".json"}
_FORMAT_OF_SUFFIX = {".conll": "conll", ".bio": "conll", **dict.fromkeys((".jsonl", ".json", ".txt", ""), "jsonl")}


def convert(
    source: Source, output: StrPath, format: str | None = None, *, least_confident: bool = False
) -> dict[Path, int]:
    """Write the notes of `source` in another format, and return the number of notes in each file written.

    Without `format`, the suffix .conll or .bio means CoNLL and the default is JSON Lines. A source with several splits
    needs a new folder as `output`, and gets a file for each. `least_confident` puts the least confident notes first.
    """
    output = Path(output)
    format = format or _FORMAT_OF_SUFFIX.get(output.suffix.lower())
    if format is None:
        raise CnerError(f"{output}: cannot write {output.suffix}; choose --format from {', '.join(FORMATS)}")
    check_format(format)
    with reporting(output):
        protect_inputs(output, source)
        splits = read_splits(source)
        if least_confident:
            splits = {split: least_confident_first(notes) for split, notes in splits.items()}
        if len(splits) == 1:
            if output.is_dir():
                raise CnerError(f"{output}: a folder, where a file name is needed")
            (notes,) = splits.values()
            with replacing(output) as temporary:
                _write(notes, temporary, format)
            return {output: len(notes)}
        if output.suffix or (output.exists() and (not output.is_dir() or any(output.iterdir()))):
            raise CnerError(
                f"{output}: the source has the splits {', '.join(splits)}, which one file would mix; "
                "name a new folder, without a suffix, or convert one split"
            )
        names = {split + _SUFFIXES[format]: notes for split, notes in splits.items()}
        with replacing(output) as temporary:
            temporary.mkdir()
            for name, notes in names.items():
                _write(notes, temporary / name, format)
    return {output / name: len(notes) for name, notes in names.items()}


def _write(notes: list[Note], path: Path, format: str) -> None:
    with path.open("w", encoding="utf-8", newline="") as stream:
        write_notes(notes, stream, format)

"""From a source of labelled notes to a lazy reader per split, with each file's format chosen by its content."""

import os
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.files import Readable, StrPath, existing, first_bytes, library_errors, list_files, read_head, visible
from hf_cner.io.json_rows import Row, looks_like_json, read_json_rows
from hf_cner.io.labelled import arrow, ccks
from hf_cner.io.labelled.brat import read_brat
from hf_cner.io.labelled.conll import looks_like_conll, read_conll
from hf_cner.io.labelled.copies import without_copies
from hf_cner.io.labelled.drafts import Draft, settle
from hf_cner.io.labelled.records import is_labelled, read_records
from hf_cner.io.layout import annotation_file, short_names, split_named, with_companions
from hf_cner.io.plain.kinds import ZIP_SIGNATURE
from hf_cner.io.plain.note_files import read_note_file
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError
from hf_cner.model.hub_ids import is_hub_id

Source = Any  # a path, a Hub id, a Dataset, a list of notes, or a mapping from split names to those
Items = Iterator[Note | BadRow]
Drafts = Iterable[Draft | BadRow]

_UNKNOWN_FORMAT = "not labelled notes in a known format (JSON, CCKS, CoNLL, doccano, Label Studio, brat or Parquet)"


def open_splits(source: Source, tally: Tally, encoding: str | None = None) -> dict[str, Items]:
    """A reader for each split. A split's files are not opened until its reader is used."""
    if is_hub_id(source):
        return _open_mapping(arrow.open_hub_dataset(source), source, tally)
    if isinstance(source, str | os.PathLike):
        return _open_path(source, encoding, tally)
    return _open_mapping(source if isinstance(source, Mapping) else {"train": source}, "dataset", tally)


def _open_mapping(splits: Mapping[str, Any], name: str, tally: Tally) -> dict[str, Items]:
    readers: dict[str, Items] = {}
    for key, rows in splits.items():
        split = split_named(str(key)) or ("train" if len(splits) == 1 else None)
        if split is None:
            tally.add("splits that are not train, validation or test, skipped", key)
        else:
            readers[split] = chain(readers.get(split, ()), _read_in_memory(rows, f"{name}[{key}]", tally))
    return readers


def _read_in_memory(rows: Any, name: str, tally: Tally) -> Items:
    if hasattr(rows, "features"):
        yield from _numbered(read_records(arrow.dataset_rows(rows, name), tally), "", tally)
    elif isinstance(rows, list | tuple) and all(isinstance(row, Note) for row in rows):
        yield from rows
    elif isinstance(rows, list | tuple) and all(isinstance(row, dict) for row in rows):
        numbered = ((f"{name}:{number}", row) for number, row in enumerate(rows, 1))
        yield from _numbered(read_records(numbered, tally), "", tally)
    else:
        raise CnerError(
            f"labelled data must be a path, a Hub id, a dataset or a list of notes, not {type(rows).__name__}"
        )


def _numbered(drafts: Drafts, prefix: str, tally: Tally) -> Items:
    """Settle one file's drafts. A note without an id gets its place among them."""
    count = 0
    for item in settle(drafts, tally):
        if isinstance(item, Note):
            count += 1
            item.id = item.id or f"{prefix}{count}"
        yield item


def _open_path(source: StrPath, encoding: str | None, tally: Tally) -> dict[str, Items]:
    path = existing(source)
    if path.is_file() and path.suffix.lower() == ".zip":
        return {"train": _read_archive(path, encoding, tally)}
    if path.is_file():
        return {"train": _read_files(with_companions(path), path.parent, encoding, tally, alone=True)}
    files = list_files(path)
    paired = {file for pair in _pairs(files).items() for file in pair}
    by_split: dict[str | None, list[Path]] = {}
    for file in files:
        # A pair is one note, and its name is not that of a split.
        names = file.relative_to(path).parts[: -1 if file in paired else None]
        by_split.setdefault(next(filter(None, map(split_named, names)), None), []).append(file)
    outside = by_split.pop(None, [])
    if "train" not in by_split:
        by_split["train"] = outside
    else:
        for file in outside:
            if file.name not in ("README.md", "dataset_dict.json"):  # a dataset's own description
                tally.add("files outside the train, validation and test splits, skipped", file)
    return {str(split): _read_files(members, path, encoding, tally) for split, members in by_split.items()}


def _pairs(files: list[Path]) -> dict[Path, Path]:
    present = set(files)
    return {file: spans for file in files if (spans := annotation_file(file)) is not None and spans in present}


def _read_files(files: list[Path], folder: Path, encoding: str | None, tally: Tally, alone: bool = False) -> Items:
    pairs = _pairs(files)
    saved = {parent for parent in {file.parent for file in files} if arrow.is_saved_dataset(parent)}
    annotations = set(pairs.values())
    files = [
        file for file in files if file not in annotations and (file.parent not in saved or file.name == "state.json")
    ]
    names = short_names(files, folder)
    numbers = {file: ccks.file_number(names[file]) for file in pairs if file.name.endswith(ccks.TEXT_SUFFIX)}
    by_patient = max(Counter(numbers.values()).values(), default=0) > 1

    def drafts(file: Path) -> Drafts:
        if file in pairs:
            note = read_note_file(file, names[file], encoding)
            note.group = numbers.get(file) if by_patient else None
            if file in numbers:
                return ccks.read_ccks(note, pairs[file], encoding)
            return read_brat(note, pairs[file], encoding, tally)
        if file.parent in saved:
            return read_records(arrow.dataset_rows(arrow.open_saved_dataset(file.parent), str(file.parent)), tally)
        return _read_by_content(existing(file), encoding, tally, alone=alone, whole_split=len(files) == 1)

    def notes(file: Path) -> Items:
        try:
            yield from _numbered(drafts(file), f"{names[file]}:" if len(files) > 1 else "", tally)
        except CnerError as error:
            yield BadRow.for_file(file, error)

    yield from without_copies(map(notes, files), tally)


def _read_archive(path: Path, encoding: str | None, tally: Tally) -> Items:
    """A zip of files that each stand alone, as doccano's export is. Nothing is unpacked to the disk."""
    with library_errors(path, "a zip archive"), zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and all(map(visible, name.split("/")))]
        has_splits = len({split_named(name) for name in names} - {None}) > 1
        if has_splits or any(name.endswith((".ann", ccks.TEXT_SUFFIX, ".parquet", ".arrow")) for name in names):
            raise CnerError(f"{path}: unpack this archive first, and name the folder")

        def notes(name: str) -> Items:
            drafts = _read_by_content(zipfile.Path(archive, name), encoding, tally, alone=False, whole_split=False)
            return _numbered(drafts, f"{name}:", tally)

        yield from without_copies(map(notes, names), tally)


def _read_by_content(path: Readable, encoding: str | None, tally: Tally, *, alone: bool, whole_split: bool) -> Drafts:
    start = first_bytes(path, 4)
    rows: list[Row | BadRow] = []
    if start == b"PAR1":
        rows += arrow.dataset_rows(arrow.open_parquet(Path(str(path))), str(path))
    elif start != ZIP_SIGNATURE:
        if looks_like_conll(path, encoding):
            return read_conll(path, encoding, tally, whole_split)
        if looks_like_json(read_head(path, encoding)):
            rows += read_json_rows(path, encoding)
        elif alone and start:
            raise CnerError(f"{path}: {_UNKNOWN_FORMAT}")
    elif alone:
        raise CnerError(f"{path}: {_UNKNOWN_FORMAT}")
    # In a folder, sound JSON without labels is some other file. Broken JSON may be the notes, so it is reported.
    if alone or any(isinstance(row, BadRow) or is_labelled(row) for row in rows):
        return read_records(rows, tally)
    tally.add("files that are not labelled notes, skipped", path)
    return []

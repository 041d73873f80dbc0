"""From a source of labelled notes to a lazy reader per split."""

import os
from collections.abc import Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from hf_cner.data.notes import Note
from hf_cner.io.files import StrPath, existing, list_files
from hf_cner.io.labelled import arrow
from hf_cner.io.labelled.folders import (
    Items,
    numbered_notes,
    read_archive,
    read_files,
)
from hf_cner.io.labelled.records import read_records
from hf_cner.io.layout import annotated_pairs, split_named, with_companions
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError
from hf_cner.model.hub_ids import is_hub_id

Source = Any  # a path, a Hub id, a Dataset, a list of notes, or a mapping from split names to those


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
        yield from numbered_notes(read_records(arrow.dataset_rows(rows, name), tally), "", tally)
    elif isinstance(rows, list | tuple) and all(isinstance(row, Note) for row in rows):
        yield from rows
    elif isinstance(rows, list | tuple) and all(isinstance(row, dict) for row in rows):
        numbered = ((f"{name}:{number}", row) for number, row in enumerate(rows, 1))
        yield from numbered_notes(read_records(numbered, tally), "", tally)
    else:
        raise CnerError(
            f"labelled data must be a path, a Hub id, a dataset or a list of notes, not {type(rows).__name__}"
        )


def _open_path(source: StrPath, encoding: str | None, tally: Tally) -> dict[str, Items]:
    path = existing(source)
    if path.is_file() and path.suffix.lower() == ".zip":
        return {"train": read_archive(path, encoding, tally)}
    if path.is_file():
        return {"train": read_files(with_companions(path), path.parent, encoding, tally, alone=True)}
    files = list_files(path)
    paired = {file for pair in annotated_pairs(files).items() for file in pair}
    by_split: dict[str | None, list[Path]] = {}
    for file in files:
        named = file.parent if file in paired else file  # a pair is one note, and its name is not that of a split
        splits = [split for name in named.relative_to(path).parts if (split := split_named(name))]
        by_split.setdefault(splits[0] if splits else None, []).append(file)
    outside = by_split.pop(None, [])
    if "train" not in by_split:
        by_split["train"] = outside
    else:
        for file in outside:
            if file.name not in ("README.md", "dataset_dict.json"):  # a dataset's own description
                tally.add("files outside the train, validation and test splits, skipped", file)
    return {str(split): read_files(members, path, encoding, tally) for split, members in by_split.items()}

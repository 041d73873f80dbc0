"""The labelled notes of some files, or of an archive. Each file's content decides its format."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.files import existing, library_errors, visible
from hf_cner.io.json_rows import Row, looks_like_json, read_json_rows
from hf_cner.io.labelled import arrow
from hf_cner.io.labelled.brat import read_brat
from hf_cner.io.labelled.ccks import read_ccks
from hf_cner.io.labelled.conll import looks_like_conll, read_conll
from hf_cner.io.labelled.copies import without_copies
from hf_cner.io.labelled.drafts import Draft
from hf_cner.io.labelled.records import is_labelled, read_records
from hf_cner.io.labelled.settling import settle
from hf_cner.io.layout import CCKS_SUFFIX, annotated_pairs, file_number, short_names, split_named
from hf_cner.io.plain.kinds import PARQUET_SIGNATURE, ZIP_SIGNATURE
from hf_cner.io.plain.note_files import read_note_file
from hf_cner.io.tally import Tally
from hf_cner.io.text_files import Readable, first_bytes, read_head
from hf_cner.model.errors import CnerError

Items = Iterator[Note | BadRow]
Drafts = Iterable[Draft | BadRow]

_UNKNOWN_FORMAT = "not labelled notes in a known format (JSON, CCKS, CoNLL, doccano, Label Studio, brat or Parquet)"


def numbered_notes(drafts: Drafts, prefix: str, tally: Tally) -> Items:
    """Settle one file's drafts. A note without an id gets its place among them."""
    count = 0
    for item in settle(drafts, tally):
        if isinstance(item, Note):
            count += 1
            item.id = item.id or f"{prefix}{count}"
        yield item


def read_files(files: list[Path], folder: Path, encoding: str | None, tally: Tally, alone: bool = False) -> Items:
    """The files of one split. A note's id comes from its file's name within `folder`, unless it has its own."""
    pairs = annotated_pairs(files)
    saved = {parent for parent in {file.parent for file in files} if arrow.is_saved_dataset(parent)}
    # One file stands for each pair, and one for each saved dataset.
    annotations = set(pairs.values())
    files = [file for file in files if file not in annotations]
    files = [file for file in files if file.parent not in saved or file.name == "state.json"]
    names = short_names(files, folder)
    numbers = {file: file_number(names[file]) for file in pairs if file.name.endswith(CCKS_SUFFIX)}
    by_patient = len(set(numbers.values())) < len(numbers)  # as in CCKS-2017, where a patient's notes share a number

    def drafts(file: Path) -> Drafts:
        if file in pairs:
            note = read_note_file(file, names[file], encoding)
            note.group = numbers.get(file) if by_patient else None
            if file in numbers:
                return read_ccks(note, pairs[file], encoding)
            return read_brat(note, pairs[file], encoding, tally)
        if file.parent in saved:
            return read_records(arrow.dataset_rows(arrow.open_saved_dataset(file.parent), str(file.parent)), tally)
        return _read_by_content(existing(file), encoding, tally, alone=alone, whole_split=len(files) == 1)

    def notes(file: Path) -> Items:
        try:
            yield from numbered_notes(drafts(file), f"{names[file]}:" if len(files) > 1 else "", tally)
        except CnerError as error:
            yield BadRow.for_file(file, error)

    yield from without_copies(map(notes, files), tally)


def read_archive(path: Path, encoding: str | None, tally: Tally) -> Items:
    """A zip of files that each stand alone, as doccano's export is. Nothing is unpacked to the disk."""
    with library_errors(path, "a zip archive"), zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and all(map(visible, name.split("/")))]
        has_splits = len({split_named(name) or "train" for name in names}) > 1
        if has_splits or any(name.endswith((".ann", CCKS_SUFFIX, ".parquet", ".arrow")) for name in names):
            raise CnerError(f"{path}: unpack this archive first, and name the folder")

        def notes(name: str) -> Items:
            drafts = _read_by_content(zipfile.Path(archive, name), encoding, tally, alone=False, whole_split=False)
            return numbered_notes(drafts, f"{name}:", tally)

        yield from without_copies(map(notes, names), tally)


def _read_by_content(path: Readable, encoding: str | None, tally: Tally, *, alone: bool, whole_split: bool) -> Drafts:
    """A file that the user named `alone` must be labelled notes. Among others, it may be something else."""
    start = first_bytes(path, 4)
    is_text = start not in (PARQUET_SIGNATURE, ZIP_SIGNATURE)
    if is_text and looks_like_conll(path, encoding):
        return read_conll(path, encoding, tally, whole_split)
    rows: list[Row | BadRow] = []
    if start == PARQUET_SIGNATURE:
        rows += arrow.dataset_rows(arrow.open_parquet(Path(str(path))), str(path))
    elif is_text and looks_like_json(read_head(path, encoding)):
        rows += read_json_rows(path, encoding)
    elif alone and start:
        raise CnerError(f"{path}: {_UNKNOWN_FORMAT}")
    # In a folder, sound JSON without labels is some other file. Broken JSON may be the notes, so it is reported.
    if alone or any(isinstance(row, BadRow) or is_labelled(row) for row in rows):
        return read_records(rows, tally)
    tally.add("files that are not labelled notes, skipped", path)
    return []

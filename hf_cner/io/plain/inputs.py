"""Unlabelled notes from a file or a folder, streamed."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.cells import note_text
from hf_cner.io.columns import Columns
from hf_cner.io.files import ROW_TOO_LONG, StrPath, existing, first_bytes, list_files, read_lines
from hf_cner.io.labelled.ccks import TEXT_SUFFIX
from hf_cner.io.layout import short_names, split_named
from hf_cner.io.plain.note_files import read_note_file
from hf_cner.io.plain.note_tables import read_csv, read_json, read_parquet, read_xlsx
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

TableReader = Callable[[Path, Columns, str, Tally], Iterator[Note | BadRow]]

_TABLE_READERS: dict[str, TableReader] = {
    **dict.fromkeys((".csv", ".tsv"), read_csv),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
    **dict.fromkeys((".xlsx", ".xlsm"), read_xlsx),
    ".parquet": read_parquet,
}
_SIGNATURES: dict[bytes, TableReader] = {b"PAR1": read_parquet, b"PK\x03\x04": read_xlsx}
_REFUSED_SIGNATURES = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file; save it as .xlsx or .txt, without a password",
    b"%PDF": "a PDF file; save its text as .txt",
    b"\x1f\x8b": "a compressed file; unpack it first",
}


def read_inputs(
    path: StrPath,
    *,
    lines: bool = False,
    text_column: str | None = None,
    id_column: str | None = None,
    keep_columns: Sequence[str] = (),
) -> Iterator[Note | BadRow]:
    """Stream the notes of a text file, a table, or a folder of those, in order.

    A text file is one note, or a note a line if `lines` is set. A row that cannot be read comes as a BadRow, and so
    does a file in a folder. A file named on its own that cannot be read at all raises CnerError.
    """
    path = existing(path)
    columns = Columns(text_column, id_column, [keep_columns] if isinstance(keep_columns, str) else keep_columns)
    with Tally() as tally:
        if path.is_dir():
            yield from _read_folder(path, list_files(path), lines, columns, tally)
        else:
            yield from _read_file(path, short_names([path], path.parent)[path], lines, columns, tally, alone=True)


def read_texts(path: StrPath) -> list[str]:
    """Texts to learn from: the lines of text files and the notes of tables. A folder's test split is not opened."""
    path = existing(path)
    texts = []
    with Tally() as tally:
        if path.is_dir():
            files = []
            for file in list_files(path):
                if "test" in map(split_named, file.relative_to(path).parts):
                    tally.add("files of the test split, not used as unlabelled text", file)
                else:
                    files.append(file)
            items = _read_folder(path, files, True, Columns(), tally)
        else:
            items = _read_file(path, "", True, Columns(), tally, alone=True)
        for item in items:
            if isinstance(item, BadRow):
                tally.add("unlabelled rows that cannot be read, skipped", item)
            elif item.text.strip():
                texts.append(item.text)
    if not texts:
        raise CnerError(f"{path}: no readable text found")
    return texts


def _read_folder(
    folder: Path, files: list[Path], lines: bool, columns: Columns, tally: Tally
) -> Iterator[Note | BadRow]:
    ccks_folders = {file.parent for file in files if file.name.endswith(TEXT_SUFFIX)}
    notes = []
    for file in files:
        suffix = file.suffix.lower()
        if file.parent in ccks_folders and suffix == ".txt" and not file.name.endswith(TEXT_SUFFIX):
            tally.add("annotation and other .txt files beside CCKS notes, skipped", file)
        elif suffix == ".txt" or suffix in _TABLE_READERS:
            notes.append(file)
        else:
            tally.add("files that are neither .txt nor tables, skipped", file)
    for file, name in short_names(notes, folder).items():
        try:
            yield from _read_file(existing(file), name, lines, columns, tally, alone=False)
        except CnerError as error:
            yield BadRow.for_file(file, error)


def _read_file(
    path: Path, name: str, lines: bool, columns: Columns, tally: Tally, alone: bool
) -> Iterator[Note | BadRow]:
    start = first_bytes(path, 4)
    for signature, reason in _REFUSED_SIGNATURES.items():
        if start.startswith(signature):
            raise CnerError(f"{path}: {reason}")
    suffix = Path(path.name.lower().removesuffix(".txt")).suffix  # Notepad saves notes.csv as notes.csv.txt
    reader = _SIGNATURES.get(start) or _TABLE_READERS.get(suffix)
    if reader is None and alone and (columns.text or columns.id or columns.kept):
        reader = read_csv  # Excel saves tab-separated tables as .txt
    prefix = "" if alone else f"{name}:"
    if reader is not None:
        yield from reader(path, columns, prefix, tally)
    elif lines:
        yield from _read_note_lines(path, prefix)
    else:
        yield read_note_file(path, name)


def _read_note_lines(path: Path, prefix: str) -> Iterator[Note | BadRow]:
    name = str(path)
    for number, line in read_lines(path):
        source = f"{name}:{number}"
        if line is None:
            yield BadRow(source, ROW_TOO_LONG)
        elif not line.isspace():
            try:
                yield Note(f"{prefix}{number}", note_text(line.rstrip("\r\n")), [], source)
            except CnerError as error:
                yield BadRow(source, str(error))

"""Unlabelled notes from a file or a folder, streamed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.cells import note_text
from hf_cner.io.files import StrPath, existing, list_files
from hf_cner.io.layout import CCKS_SUFFIX, annotated_pairs, short_names, split_named
from hf_cner.io.plain.columns import Columns
from hf_cner.io.plain.kinds import GRID_SUFFIXES, JSON_SUFFIXES, kind_of, real_suffix
from hf_cner.io.plain.note_files import read_note_file
from hf_cner.io.plain.note_tables import Notes, TableNotes
from hf_cner.io.plain.text_tables import find_table, looks_like_table
from hf_cner.io.tally import Tally
from hf_cner.io.text_files import ROW_TOO_LONG, check_encoding, read_head, read_lines
from hf_cner.model.errors import CnerError

_IDS_REMEMBERED = 200_000  # so that memory does not grow with the input


def read_inputs(
    path: StrPath,
    *,
    lines: bool = False,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    keep_columns: Sequence[str] = (),
    encoding: str | None = None,
) -> Iterator[Note | BadRow]:
    """Stream the notes of a text file, a table, or a folder of those, in order.

    A text file is one note, or a note a line if `lines` is set. With several text columns each cell is a note, with
    its column's name in `columns["text_column"]`. A row that cannot be read comes as a BadRow, and so does a file in a
    folder. A file named on its own that cannot be read at all raises CnerError.

    >>> _ = Path("ward.csv").write_text("id,主诉,现病史\\n9,腹痛,咳嗽\\n", encoding="utf-8")
    >>> [(note.id, note.heading, note.text) for note in read_inputs("ward.csv", text_column=["主诉", "现病史"])]
    [('9', '主诉', '腹痛'), ('9', '现病史', '咳嗽')]
    """
    path = existing(path)
    check_encoding(encoding)
    columns = Columns(_names(text_column), id_column, _names(keep_columns))
    seen: set[int] = set()
    with Tally() as tally:
        reader = _Reader(lines, columns, encoding, tally)
        items = reader.folder(path, list_files(path)) if path.is_dir() else reader.file_alone(path)
        for item in items:
            if isinstance(item, Note):
                key = hash((item.id, item.heading))
                if key in seen:
                    tally.add("notes with the id of an earlier note; --id-column chooses another column", item.source)
                elif len(seen) == _IDS_REMEMBERED:
                    seen.clear()
                seen.add(key)
            yield item


def read_texts(path: StrPath, encoding: str | None = None) -> list[str]:
    """Texts to learn from: the lines of text files and the notes of tables. A folder's test split is not opened."""
    path = existing(path)
    check_encoding(encoding)
    texts = []
    with Tally() as tally:
        reader = _Reader(lines=True, columns=Columns(every_text=True), encoding=encoding, tally=tally)
        if path.is_dir():
            files = []
            for file in list_files(path):
                if "test" in map(split_named, file.relative_to(path).parts):
                    tally.add("files of the test split, not used as unlabelled text", file)
                else:
                    files.append(file)
            items = reader.folder(path, files)
        else:
            items = reader.file_alone(path)
        for item in items:
            if isinstance(item, BadRow):
                tally.add("unlabelled rows that cannot be read, skipped", item)
            elif item.text.strip():
                texts.append(item.text)
    if not texts:
        raise CnerError(f"{path}: no readable text found")
    return texts


def _names(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


@dataclass(frozen=True)
class _Reader:
    lines: bool
    columns: Columns
    encoding: str | None
    tally: Tally

    def file_alone(self, path: Path) -> Notes:
        named_columns = bool(self.columns.texts or self.columns.id or self.columns.kept)
        return self._file(path, short_names([path], path.parent)[path], "", named_columns)

    def folder(self, folder: Path, files: list[Path]) -> Notes:
        ccks_folders = {file.parent for file in files if file.name.endswith(CCKS_SUFFIX)}
        annotations = set(annotated_pairs(files).values())
        notes = []
        for file in files:
            if file in annotations:
                continue
            suffix = file.suffix.lower()
            if file.parent in ccks_folders and suffix == ".txt" and not file.name.endswith(CCKS_SUFFIX):
                self.tally.add("other .txt files beside CCKS notes, skipped", file)
            elif suffix in (".txt", *GRID_SUFFIXES, *JSON_SUFFIXES) or self._has_a_header(file):
                notes.append(file)
            else:
                self.tally.add("files that are neither .txt nor tables, skipped", file)
        for file, name in short_names(notes, folder).items():
            try:
                yield from self._file(existing(file), name, f"{name}:", named_columns=False)
            except CnerError as error:
                yield BadRow.for_file(file, error)

    def _has_a_header(self, path: Path) -> bool:
        try:
            if kind_of(existing(path), self.encoding) != "text":
                return True
            return looks_like_table(read_head(path, self.encoding), self.columns.texts, headless=False)
        except CnerError:
            return False

    def _file(self, path: Path, name: str, prefix: str, named_columns: bool) -> Notes:
        table = TableNotes(path, self.columns, prefix, self.tally)
        match kind_of(path, self.encoding):
            case "parquet":
                return table.from_parquet()
            case "xlsx":
                return table.from_xlsx()
            case "json":
                return table.from_json(self.encoding)
        if named_columns or self._is_table(path):
            return table.from_delimited(*find_table(path, self.encoding, self.columns))
        if self.lines:
            return self._note_lines(path, prefix)
        return iter([read_note_file(path, name, self.encoding)])

    def _is_table(self, path: Path) -> bool:
        if real_suffix(path) in GRID_SUFFIXES:
            return True
        if path.name.endswith(CCKS_SUFFIX):
            return False
        return looks_like_table(read_head(path, self.encoding), self.columns.texts, headless=not self.lines)

    def _note_lines(self, path: Path, prefix: str) -> Notes:
        name = str(path)
        for number, line in read_lines(path, self.encoding):
            source = f"{name}:{number}"
            if line is None:
                yield BadRow(source, ROW_TOO_LONG)
            elif not line.isspace():
                try:
                    yield Note(f"{prefix}{number}", note_text(line.rstrip("\r\n")), [], source)
                except CnerError as error:
                    yield BadRow(source, str(error))

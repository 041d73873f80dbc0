"""Writing terms with their codes: as JSON, or as a table with a row for each code."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from hf_cner.data.fields import Column, Field, table_columns
from hf_cner.data.notes import Note
from hf_cner.io.files import replacing
from hf_cner.io.writers.rows import Tagged, note_columns, to_json
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.sheets import Heading, new_book
from hf_cner.io.writers.tables import FindingsTable, write_csv, write_parquet
from hf_cner.model.errors import CnerError

Coded = tuple[Note, list[dict[str, Any]]]  # a term, and its codes

_SUFFIXES = (".jsonl", ".json", ".csv", ".xlsx", ".parquet")
_NO_CODE = {"code": None, "name": None, "score": None}


class _CodeRows(Schema):
    """The writers of findings take these rows for findings."""

    def __init__(self) -> None:
        self.fields = [
            Field("text", str, (Column("text", "string", "原文"),)),
            Field("code", str, (Column("code", "string", "编码"),)),
            Field("name", str, (Column("name", "string", "标准名称"),)),
            Field("score", float, (Column("score", "double", "置信度"),)),
        ]
        self.columns = table_columns(self.fields)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise CnerError(f"the output's name must end in one of {', '.join(_SUFFIXES)}")


def json_lines(coded: Iterable[Coded]) -> Iterator[str]:
    for term, codes in coded:
        yield to_json(note_columns(term, ("text", "codes")) | {"text": term.text, "codes": codes}).decode() + "\n"


def table_rows(coded: Iterable[Coded]) -> Iterator[Tagged]:
    """A term without a code has a row too, for a person to fill in."""
    for term, codes in coded:
        yield term, [{"text": term.text} | code for code in codes or [_NO_CODE]]


def write_coded(path: Path, coded: Iterable[Coded]) -> None:
    writers = {".csv": write_csv, ".xlsx": _write_sheet, ".parquet": write_parquet}
    with replacing(path, private=True) as draft:
        if write := writers.get(path.suffix.lower()):
            write(draft, table_rows(coded), _CodeRows())
        elif path.suffix.lower() == ".json":
            draft.write_text("[\n" + ",".join(json_lines(coded)) + "]\n", encoding="utf-8", newline="")
        else:
            with draft.open("w", encoding="utf-8", newline="") as stream:
                stream.writelines(json_lines(coded))


def _write_sheet(path: Path, rows: Iterable[Tagged], schema: Schema) -> None:
    table = FindingsTable(rows, schema)
    with new_book(path) as book:
        sheet = book.add_sheet("codes", [Heading(name, 40 if name in ("text", "name") else 12) for name in table.names])
        for row in table.rows():
            sheet.append(row)

"""The Excel workbook."""

from collections.abc import Iterable
from pathlib import Path

from hf_cner.io.writers.rows import Tagged
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.sheets import Heading, new_book
from hf_cner.io.writers.tables import FindingsTable


def write_workbook(path: Path, tagged: Iterable[Tagged], schema: Schema) -> None:
    table = FindingsTable(tagged, schema)
    with new_book(path) as book:
        sheet = book.add_sheet("findings", [Heading(name, 12) for name in table.names])
        for row in table.rows():
            sheet.append(row)

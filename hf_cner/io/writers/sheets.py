"""Excel sheets that are written a row at a time, and in which text stays text."""

import logging
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from hf_cner.io.writers import tables
from hf_cner.io.writers.named import Quotation
from hf_cner.io.writers.tables import FORMULA_STARTS, Row, encodable
from hf_cner.model.errors import CnerError

logger = logging.getLogger(__name__)

CELL_LENGTH = 32_767
A4 = 9  # Excel's number for that paper
ESCAPED_TWICE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_x")  # by XlsxWriter, in rich text
CELL_MARGIN = 3  # digits
LINE_HEIGHT, ROW_HEIGHT_LIMIT = 16, 409  # points
HEADER_STYLE = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#2F4B6E", "valign": "vcenter"}
CELL_STYLE = {"align": "left", "valign": "top"}
QUOTED_STYLE = {"bold": True, "font_color": "#B3261E"}
FAINT_COLOUR = "#7A8494"


class Heading(NamedTuple):
    name: str
    width: float  # in digits; a Chinese character takes two
    wrapped: bool = False
    hidden_if_empty: bool = False


class Book:
    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self.sheets: list[Sheet] = []
        self.plain_format = workbook.add_format()
        self.header_format = workbook.add_format(HEADER_STYLE)
        self.quoted_format = workbook.add_format(QUOTED_STYLE)
        self.cell_format = cache(self._new_cell_format)

    def add_sheet(self, name: str, headings: Sequence[Heading], frozen_columns: int = 0) -> "Sheet":
        self.sheets.append(Sheet(self, name, headings, frozen_columns))
        return self.sheets[-1]

    def _new_cell_format(self, wrapped: bool, faint: bool, like_formula: bool) -> Any:
        if not (wrapped or faint or like_formula):
            return None  # the workbook's default, which is quicker to write
        # With a quote prefix, text stays text when someone edits the cell, too.
        style = {"text_wrap": wrapped, "quote_prefix": like_formula}
        return self.workbook.add_format(style | {"font_color": FAINT_COLOUR} if faint else style)


@contextmanager
def new_book(path: Path) -> Iterator[Book]:
    """Rows wait in files beside `path`, and never in the system's temporary folder, where a kill would leave them."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory(dir=path.parent) as folder:
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True, "nan_inf_to_errors": True}
        workbook = Workbook(path, options | {"default_format_properties": CELL_STYLE})
        book = Book(workbook)
        try:
            yield book
            for sheet in book.sheets:
                sheet.finish()
            workbook.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that it wraps
        finally:
            for worksheet in workbook.worksheets():  # a failure leaves these open
                with suppress(OSError):
                    worksheet.row_data_fh.close()


class Sheet:
    """It has filters and a frozen header. Past Excel's row limit, it goes on in `NAME 2`, `NAME 3` and so on."""

    def __init__(self, book: Book, name: str, headings: Sequence[Heading], frozen_columns: int) -> None:
        self._book, self._name, self._headings, self._frozen_columns = book, name, headings, frozen_columns
        self._wrapped = [(column, heading.width) for column, heading in enumerate(headings) if heading.wrapped]
        self._parts = 0
        self._start_part()

    def append(self, cells: Row, faint: bool = False) -> None:
        if self._rows == tables.EXCEL_ROWS:
            self.finish()
            self._start_part()
            logger.info("the sheet %s is full, and goes on in %s", self._name, self._worksheet.name)
        self._fit_height(cells)
        cell_format = self._book.cell_format
        for column, value in enumerate(cells):
            if value is None:
                continue
            self._filled_columns.add(column)
            wrapped = self._headings[column].wrapped
            if isinstance(value, str):
                self._write_text(column, value, cell_format(wrapped, faint, value.startswith(FORMULA_STARTS)))
            elif isinstance(value, Quotation):
                self._write_quotation(column, value, cell_format(wrapped, faint, False))
            elif isinstance(value, bool):
                self._worksheet.write_boolean(self._rows, column, value, cell_format(wrapped, faint, False))
            else:
                self._worksheet.write_number(self._rows, column, value, cell_format(wrapped, faint, False))
        self._rows += 1

    def show_first(self) -> None:
        self._worksheet.activate()

    def finish(self) -> None:
        self._worksheet.autofilter(0, 0, self._rows - 1, len(self._headings) - 1)
        for column, heading in enumerate(self._headings):
            hidden = heading.hidden_if_empty and column not in self._filled_columns
            name_width = _width(heading.name) + 4  # and the filter's button
            self._worksheet.set_column(column, column, max(heading.width, name_width), None, {"hidden": hidden})

    def _fit_height(self, cells: Row) -> None:
        """Not every spreadsheet program fits a row to its wrapped text as it opens the file."""
        lines = 1
        for column, width in self._wrapped:
            text = "".join(cells[column] or "")  # a quotation has three parts
            lines = max(lines, math.ceil(_width(text) / (width - CELL_MARGIN)))
        if lines > 1:
            self._worksheet.set_row(self._rows, min(lines * LINE_HEIGHT, ROW_HEIGHT_LIMIT))

    def _start_part(self) -> None:
        self._parts += 1
        name = self._name if self._parts == 1 else f"{self._name} {self._parts}"
        self._worksheet = self._book.workbook.add_worksheet(name)
        self._worksheet.freeze_panes(1, self._frozen_columns)
        self._worksheet.set_row(0, 22)
        self._worksheet.hide_gridlines(0)  # prints them too
        self._worksheet.set_landscape()
        self._worksheet.set_paper(A4)
        self._worksheet.fit_to_pages(1, 0)
        self._worksheet.repeat_rows(0)
        self._rows = 0
        self._filled_columns: set[int] = set()
        for column, heading in enumerate(self._headings):
            self._write_text(column, heading.name, self._book.header_format)
        self._rows = 1

    def _write_quotation(self, column: int, quotation: Quotation, cell_format: Any) -> None:
        before, middle, after = map(encodable, quotation)
        if middle and (before or after) and not ESCAPED_TWICE.search(before + middle + after):
            parts = (cell_format, before), (self._book.quoted_format, middle), (cell_format, after)
            runs = [item for part in parts if part[1] for item in part]
            self._worksheet.write_rich_string(self._rows, column, *runs, cell_format)
        else:
            self._write_text(column, before + middle + after, cell_format)

    def _write_text(self, column: int, text: str, cell_format: Any) -> None:
        text = encodable(text)
        if len(text) > CELL_LENGTH:
            name = self._headings[column].name
            raise CnerError(f"a value of column {name} is too long for an Excel cell; write .csv or .parquet instead")
        if text.startswith("<r>"):  # XlsxWriter would take this for the XML of rich text, unless it comes in runs
            runs = text[0], text[1], text[2:]
            self._worksheet.write_rich_string(self._rows, column, *runs, cell_format or self._book.plain_format)
        else:
            self._worksheet.write_string(self._rows, column, text, cell_format)


def _width(text: str) -> int:
    return 2 * len(text) - len(text.encode("ascii", "ignore"))

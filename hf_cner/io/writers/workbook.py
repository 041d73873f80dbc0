"""The Excel workbook: the table of findings, and after it three sheets in Chinese for clinicians."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress
from pathlib import Path
from typing import Any

from hf_cner.data.fields import table_cells, table_columns
from hf_cner.data.notes import Note
from hf_cner.io.plain.note_tables import TEXT_COLUMN
from hf_cner.io.writers.named import KINDS, Sentences, kinds_of_labels, named_findings, start_with_site
from hf_cner.io.writers.rows import Finding, Tagged
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.sheets import Book, Heading, new_book
from hf_cner.io.writers.tables import FindingsTable
from hf_cner.io.writers.wording import ASSERTION_WORDS, FLAG_WORDS, KEPT_HEADINGS, brief_fields, one_line

OTHER_TYPES, NOT_CERTAIN, DENIED = "其他类型", "可疑、过敏、家族史等", "否定"
OPENING_LENGTH = 40
LIST_LENGTH = 2_000


def write_workbook(path: Path, tagged: Iterable[Tagged], schema: Schema) -> None:
    table = FindingsTable(tagged, schema)
    note_headings = [Heading(KEPT_HEADINGS.get(name, name), 12) for name in ("病历编号", *table.kept_columns)]
    is_of_record = [True, *(name != TEXT_COLUMN for name in table.kept_columns)]  # for each of those columns
    with new_book(path) as book:
        widths = {"label": 12, "text": 22, "site": 14, "name": 22}
        plain_sheet = book.add_sheet("findings", [Heading(name, widths.get(name, 8)) for name in table.names])
        findings_sheet = _FindingsSheet(book, note_headings, schema)
        counts_sheet = _CountsSheet(book, schema)
        records_sheet = _RecordsSheet(book, list(compress(note_headings, is_of_record)), schema)
        for record in _records(table.tagged):
            named_in_record = []
            for note, findings in record:
                for row in table.rows_of(note, findings):
                    plain_sheet.append(row)
                named = named_findings(findings, schema)
                findings_sheet.add(table.note_cells(note), note, named)
                named_in_record += named
            notes = [note for note, _ in record]
            counts_sheet.add(named_in_record)
            records_sheet.add(list(compress(table.note_cells(notes[0]), is_of_record)), notes, named_in_record)
        counts_sheet.write()


def _records(tagged: Iterable[Tagged]) -> Iterator[list[Tagged]]:
    """A record is one note, or the notes in the several text columns of a table's row."""
    record: dict[str | None, Tagged] = {}  # by text column
    record_id = None
    for note, findings in tagged:
        column = note.columns.get(TEXT_COLUMN)
        if record and (note.id != record_id or column in record):
            yield list(record.values())
            record = {}
        record[column], record_id = (note, findings), note.id
    if record:
        yield list(record.values())


class _FindingsSheet:
    """A row per finding. A column that no finding fills is hidden."""

    def __init__(self, book: Book, note_headings: list[Heading], schema: Schema) -> None:
        first_fields = [schema.by_name[name] for name in ("label", "assertion") if schema.has(name)]
        last_fields = [field for field in schema.further_fields if field.name != "name"]
        last_fields += [schema.by_name[name] for name in ("site", "score") if schema.has(name)]
        self._fields = first_fields + last_fields
        self._column_names = [column.name for column in table_columns(self._fields)]
        self._sentence_place = len(table_columns(first_fields))
        widths = {"string": 13, "int64": 8, "double": 8, "bool": 8}
        headings = [
            *note_headings,
            Heading("名称", 24, wrapped=True),
            *(Heading(column.heading, 11) for column in table_columns(first_fields)),
            Heading("所在句子", 64, wrapped=True),
            *(Heading(each.heading, widths[each.type], hidden_if_empty=True) for each in table_columns(last_fields)),
        ]
        self._sheet = book.add_sheet("发现明细", headings, frozen_columns=min(len(note_headings) + 1, 4))
        self._sheet.show_first()

    def add(self, note_cells: list[str | None], note: Note, findings: list[Finding]) -> None:
        sentences = Sentences(note.text)
        for finding in findings:
            cells = list(map(_in_chinese, self._column_names, table_cells(self._fields, finding)))
            cells.insert(self._sentence_place, sentences.around(start_with_site(finding), finding["end"]))
            self._sheet.append([*note_cells, finding["name"], *cells], faint=finding.get("assertion") == "absent")


def _in_chinese(column: str, cell: Any) -> Any:
    if cell is None:
        return None
    if isinstance(cell, bool):
        return "是" if cell else "否"
    if column == "assertion":
        return ASSERTION_WORDS.get(cell, cell)
    return FLAG_WORDS.get(cell, cell) if column.endswith("flag") else cell


class _CountsSheet:
    """A row per name and type, the most often present first, with the number of records for each assertion."""

    def __init__(self, book: Book, schema: Schema) -> None:
        self._assertions = list(ASSERTION_WORDS) if schema.has("assertion") else []
        headings = [Heading("名称", 30), Heading("类型", 13), Heading("提及的病历数", 8)]
        headings += [Heading(f"{ASSERTION_WORDS[each]}（份）", 8) for each in self._assertions]
        self._sheet = book.add_sheet("发现统计", [*headings, Heading("提及次数", 8)], frozen_columns=1)
        self._counts: defaultdict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)

    def add(self, findings: list[Finding]) -> None:
        """Those of one record."""
        assertions = defaultdict(list)
        for finding in findings:
            assertions[finding["name"], finding["label"]].append(finding.get("assertion"))
        for key, own in assertions.items():
            counts = self._counts[key]
            counts["records"] += 1
            counts["mentions"] += len(own)
            counts.update(set(own))

    def write(self) -> None:
        for key, counts in sorted(self._counts.items(), key=lambda item: (-item[1]["present"], -item[1]["records"])):
            self._sheet.append([*key, *(counts[what] for what in ("records", *self._assertions, "mentions"))])


class _RecordsSheet:
    """A row per record, also for one without findings. Only what is present stands under a kind of finding."""

    def __init__(self, book: Book, note_headings: list[Heading], schema: Schema) -> None:
        self._kinds = kinds_of_labels(schema)
        self._details = [field for field in schema.further_fields if field.name not in ("name", "section", "time")]
        self._columns = [*KINDS, OTHER_TYPES, NOT_CERTAIN, DENIED]
        lists = [Heading(name, 34, wrapped=True, hidden_if_empty=True) for name in self._columns]
        headings = [*note_headings, Heading("发现数", 6), *lists, Heading("原文开头", 44, wrapped=True)]
        self._sheet = book.add_sheet("病历一览", headings, frozen_columns=1)

    def add(self, note_cells: list[str | None], notes: list[Note], findings: list[Finding]) -> None:
        lists: dict[str, list[str]] = {column: [] for column in self._columns}
        for finding in findings:
            assertion: str = finding.get("assertion", "present")
            details = brief_fields(self._details, finding, chinese=True)
            if assertion == "present":
                column = self._kinds.get(finding["label"], OTHER_TYPES)
            elif assertion == "absent":
                column, details = DENIED, []
            else:
                column, details = NOT_CERTAIN, [ASSERTION_WORDS.get(assertion, assertion)]
            lists[column].append(f"{finding['name']}（{'，'.join(details)}）" if details else finding["name"])
        cells = [_shortened("；".join(dict.fromkeys(entries)), LIST_LENGTH) for entries in lists.values()]
        opening = _shortened(one_line(" ".join(note.text for note in notes)), OPENING_LENGTH)
        self._sheet.append([*note_cells, len(findings), *cells, opening])


def _shortened(text: str, length: int) -> str | None:
    return f"{text[:length]}…" if len(text) > length else text or None

import csv

import openpyxl
import pyarrow.parquet as pq
import pytest
from openpyxl.utils.escape import unescape

from hf_cner.clinical.annotators import choose_fields
from hf_cner.data.notes import Note
from hf_cner.io.writers import outputs, tables
from hf_cner.io.writers.schema import Schema
from hf_cner.model.errors import CnerError

HEADER = ["note_id", "patient", "input_label", "start", "end", "label", "text", "assertion", "cue", "site", "score"]
FORMULAS = ["=1+1", "+发热", "-2", "@SUM(A1)", "\t=1"]
AWKWARD = [
    'a,"b"',
    "发热\r\n咳嗽",
    "\x00\x04\x1b",
    "_x0041_",
    "#N/A",
    " 𬌗面😷 ",
    "1e5",
    "<r><t>x</t></r>",
    "{=1}",
    "http://a",
    "\uffff",
]


def tagged(*words):
    site = [{"start": 0, "end": 1, "text": "胸"}, {"start": 2, "end": 4, "text": "背部"}]
    common = {
        "label": "症状",
        "score": 0.5,
        "start": 4,
        "end": 6,
        "assertion": "absent",
        "cue": "无",
        "site": site,
    }
    note = Note("007", "胸、背部疼痛", columns={"patient": "0012", "label": None})
    return [(note, [{**common, "text": word} for word in words]), (Note("no findings", ""), [])]


def write_file(path, tagged, format):
    outputs.write_file(path, tagged, Schema(choose_fields(["assertion", "cue", "site"])), format)


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def findings_sheets(path):
    return [sheet for sheet in openpyxl.load_workbook(path) if sheet.title.startswith("findings")]


def read_xlsx(path):
    sheets = (sheet.values for sheet in findings_sheets(path))
    return [[unescape(cell) if isinstance(cell, str) else cell for cell in row] for rows in sheets for row in rows]


def read_parquet(path):
    table = pq.read_table(path)
    return [table.column_names, *(list(row.values()) for row in table.to_pylist())]


READERS = {"csv": read_csv, "xlsx": read_xlsx, "parquet": read_parquet}


@pytest.mark.parametrize("format", READERS)
def test_a_finding_per_row_and_no_character_lost(tmp_path, format):
    path = tmp_path / f"out.{format}"
    write_file(path, tagged("疼痛", *AWKWARD, "\ud800"), format)
    header, first, *rest = READERS[format](path)
    expected = ["007", "0012", None, 4, 6, "症状", "疼痛", "absent", "无", "胸、背部", 0.5]
    assert header == HEADER
    assert first == (["" if cell is None else str(cell) for cell in expected] if format == "csv" else expected)
    assert [row[6] for row in rest] == [*AWKWARD, "\\ud800"]


@pytest.mark.parametrize("format", READERS)
def test_no_findings_give_the_header_alone(tmp_path, format):
    write_file(tmp_path / f"out.{format}", tagged(), format)
    assert READERS[format](tmp_path / f"out.{format}") == [HEADER]


def test_excel_reads_chinese_and_runs_no_formula(tmp_path):
    write_file(tmp_path / "out.csv", tagged(*FORMULAS), "csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert [row[6] for row in read_csv(tmp_path / "out.csv")[1:]] == [f"'{formula}" for formula in FORMULAS]

    write_file(tmp_path / "out.xlsx", tagged(*FORMULAS, "#N/A"), "xlsx")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx")["findings"]["G"][1:]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in (*FORMULAS, "#N/A")]


@pytest.mark.parametrize(("count", "sheet_rows"), [(3, [4]), (7, [4, 4, 2])])
def test_excels_row_limit_loses_nothing(tmp_path, monkeypatch, caplog, count, sheet_rows):
    monkeypatch.setattr(tables, "EXCEL_ROWS", 4)
    monkeypatch.setattr(tables, "PARQUET_GROUP_ROWS", 2)
    words = [f"词{number}" for number in range(count)]
    for format, read in READERS.items():
        write_file(tmp_path / f"out.{format}", tagged(*words), format)
        assert [row[6] for row in read(tmp_path / f"out.{format}") if row != HEADER] == words
    assert [sheet.max_row for sheet in findings_sheets(tmp_path / "out.xlsx")] == sheet_rows
    assert ("more rows than Excel" in caplog.text) == (count > 3)


@pytest.mark.filterwarnings("error")
def test_a_value_too_long_for_excel_is_refused_and_nothing_is_left(tmp_path):
    path = tmp_path / "out.xlsx"
    with pytest.raises(CnerError, match="column text is too long"):
        write_file(path, tagged("痛" * 40_000), "xlsx")
    assert not list(tmp_path.iterdir())

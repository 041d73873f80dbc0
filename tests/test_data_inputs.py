"""Unlabelled notes and dictionaries, as people save them."""

import csv
import datetime
import io
import json
import random
import tracemalloc

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from test_data_labelled import TEXT, ccks, jsonl, save

from hf_cner.data.notes import BadRow
from hf_cner.io import term_files as dictionary
from hf_cner.io import text_files
from hf_cner.io.plain.inputs import read_inputs, read_texts
from hf_cner.io.term_files import read_dictionary
from hf_cner.model.errors import CnerError
from hf_cner.model.text import MAX_NOTE_LENGTH

HEADER = ["id", "text", "patient"]
ROWS = [["007", '  上腹  "疼痛",3天;\t|', "P1"], ["8", "发热\r\n咳嗽", "P2"], ["9", "", "P3"]]


def delimited(rows, separator=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(rows)
    return stream.getvalue()


def write_table(path, header, rows):
    records = [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path)
    elif path.suffix == ".xlsx":
        workbook = openpyxl.Workbook()
        for row in (header, *rows):
            workbook.active.append([cell.replace("\r", "_x000D_") for cell in row])  # as Excel stores it
        workbook.save(path)
    else:
        writers = {".jsonl": lambda: jsonl(*records), ".json": lambda: json.dumps(records, indent=1)}
        separator = "\t" if path.suffix == ".tsv" else ","
        path.write_bytes(writers.get(path.suffix, lambda: delimited([header, *rows], separator))().encode())
    return path


def rows_of(path, **options):
    return [
        int(item.source.rsplit(":", 1)[1]) if isinstance(item, BadRow) else [item.id, item.text, *item.columns.values()]
        for item in read_inputs(path, **options)
    ]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".xlsx", ".parquet"])
def test_every_table(tmp_path, suffix):
    path = write_table(tmp_path / f"a{suffix}", HEADER, ROWS)
    assert rows_of(path, keep_columns=["patient"]) == ROWS
    write_table(path, ["号", "记录", "患者"], ROWS)
    assert rows_of(path, text_column="记录", id_column="号", keep_columns=["患者"]) == ROWS
    assert [row[0] for row in rows_of(path, text_column="记录")] == ["1", "2", "3"]
    for options, option in [({}, "--text-column"), ({"text_column": "记录", "id_column": "x"}, "--id-column")]:
        with pytest.raises(CnerError, match=option):
            rows_of(path, **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_a_title_blank_rows_and_any_separator(tmp_path, separator, encoding):
    rows = [["病历"], [], [" ID", "Text ", "Patient", ""], ROWS[0], ["", "", ""], *ROWS[1:], []]
    path = save(tmp_path, {"a.csv": delimited(rows, separator)}, encoding)
    assert rows_of(path, keep_columns=["patient"]) == ROWS


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_a_text_file_is_one_note_or_a_note_a_line(tmp_path, encoding):
    path = save(tmp_path, {"007.txt": "发热\r\n\r\n\u3000咳嗽𬌗"}, encoding)
    assert rows_of(path) == [["007", "发热\r\n\r\n\u3000咳嗽𬌗"]]
    assert rows_of(path, lines=True) == [["1", "发热"], ["3", "\u3000咳嗽𬌗"]]
    assert read_texts(path) == ["发热", "\u3000咳嗽𬌗"]
    assert rows_of(save(tmp_path, {"empty.txt": ""}, encoding)) == [["empty", ""]]


def test_the_encoding_shows_only_after_a_long_ascii_start(tmp_path):
    path = save(tmp_path, {"a.txt": "ok " * 50_000 + "\n" + TEXT}, "gb18030")
    assert read_texts(path)[-1] == TEXT


def test_random_cells_come_back_as_the_csv_module_wrote_them(tmp_path):
    rng = random.Random(0)
    rows = [[str(index), "".join(rng.choices('痛a ,;"\t\r\n\0😷', k=rng.randrange(8)))] for index in range(500)]
    for separator in ",\t;":
        assert rows_of(save(tmp_path, {"a.csv": delimited([["id", "text"], *rows], separator)})) == rows


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("text\n腹痛,发热\n", [["1", "腹痛,发热"]]),
        ("编号,现病史\n01,腹痛\n", [["01", "腹痛"]]),
        ('id\ttext\n1\t"腹痛"3天\n', [["1", '"腹痛"3天']]),
        ('id, text\n1, "腹痛,发热"\n', [["1", "腹痛,发热"]]),
        ("id,text\n1,痛\nid,text\n,热\n", [["1", "痛"], ["row 2", "热"]]),
        ('id,text\n1,"未闭合\n2,痛\n3,"热"\n', [2, ["2", "痛"], ["3", "热"]]),
        ("id,text\n1,腹痛,发热\n2\n3,痛\n", [2, 3, ["3", "痛"]]),
    ],
)
def test_odd_csv(tmp_path, content, expected):
    assert rows_of(save(tmp_path, {"a.csv": content})) == expected


@pytest.mark.parametrize(
    "content", ["1,腹痛\n2,发热\n", "号,类型,记录\n1,病历,腹痛\n", "id,note,content\n1,腹痛,热\n", "id,日期\n1,2\n"]
)
def test_an_unclear_text_column_is_not_guessed(tmp_path, content):
    with pytest.raises(CnerError, match="--text-column") as caught:
        rows_of(save(tmp_path, {"a.csv": content}))
    assert "腹痛" not in str(caught.value)


def test_bad_json_rows_cost_only_themselves(tmp_path):
    path = tmp_path / "a.jsonl"
    bad = [
        b'{"text": "cut',
        b"[1]",
        b'{"text": 5}',
        b'{"id": 1}',
        b'{"text": "\\ud83d"}',
        b'{"text": "\xff"}',
        b"[" * 10**5,
    ]
    path.write_bytes(jsonl({"id": 1.0, "text": TEXT}).encode() + b"\n".join(bad) + b'\n{"id": 2, "text": null}')
    assert rows_of(path) == [["1", TEXT], *range(2, 9), ["2", ""]]


@pytest.mark.parametrize(("suffix", "line"), [(".csv", 3), (".jsonl", 2), (".parquet", 2)])
def test_a_note_past_the_limit_is_a_bad_row(tmp_path, suffix, line):
    rows = [["1", "a" * MAX_NOTE_LENGTH], ["2", "a" * (MAX_NOTE_LENGTH + 1)], ["3", "痛"]]
    assert rows_of(write_table(tmp_path / f"a{suffix}", HEADER[:2], rows)) == [rows[0], line, rows[2]]


@pytest.mark.parametrize(("suffix", "line"), [(".csv", 2), (".jsonl", 1)])
def test_a_row_past_the_limit_is_a_bad_row(tmp_path, monkeypatch, suffix, line):
    monkeypatch.setattr(text_files, "MAX_ROW_LENGTH", 100)
    path = write_table(tmp_path / f"a{suffix}", HEADER[:2], [["1", "a" * 200_000], ["2", "b"]])
    assert rows_of(path) == [line, ["2", "b"]]


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet"])
def test_memory_does_not_grow_with_the_rows(tmp_path, suffix):
    rng = random.Random(0)
    rows = [[str(index), rng.randbytes(1000).hex()] for index in range(6000)]  # 12 MB that do not compress
    path = write_table(tmp_path / f"a{suffix}", HEADER[:2], rows)
    next(read_inputs(path))  # imports are not the reader's memory
    before = pyarrow.total_allocated_bytes()
    tracemalloc.start()
    arrow_peak = max(pyarrow.total_allocated_bytes() - before for _ in read_inputs(path))
    python_peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert python_peak + arrow_peak < 10_000_000


def test_xlsx_sheets_titles_dates_and_padded_ids(tmp_path, caplog):
    workbook = openpyxl.Workbook()
    workbook.active.append(["说明"])
    for title in ("一月", "二月"):
        sheet = workbook.create_sheet(title)
        for row in (["导出"], [], ["id", "text", "date"], [7, title, datetime.datetime(2024, 1, 2, 3, 4)]):
            sheet.append(row)
        sheet["A4"].number_format = "000"
    workbook.save(tmp_path / "a.xlsx")
    expected = [["007", title, "2024-01-02T03:04:00"] for title in ("一月", "二月")]
    assert rows_of(tmp_path / "a.xlsx", keep_columns=["date"]) == expected
    assert "a.xlsx[Sheet]" in caplog.text


def test_a_folder(tmp_path, caplog):
    save(tmp_path, {"10.txt": "十", "2.txt": "二", "t.csv": "text\n表\n", "x.png": "", ".hidden.txt": "隐"})
    (tmp_path / "3.txt").write_bytes(b"\xff\x00\xff")
    items = list(read_inputs(tmp_path))
    assert items.pop(1).source == str(tmp_path / "3.txt")
    assert [(note.id, note.text) for note in items] == [("2", "二"), ("10", "十"), ("t:1", "表")]
    assert "x.png" in caplog.text


def test_a_ccks_folder_gives_its_notes_and_not_their_annotations(tmp_path, caplog):
    save(tmp_path, ccks(False, "train/现病史-1") | ccks(False, "test/现病史-1") | {"train/ReadMe.txt": "说明"})
    assert rows_of(tmp_path / "train") == [["现病史-1", TEXT]]
    assert rows_of(tmp_path) == [["test/现病史-1", TEXT], ["train/现病史-1", TEXT]]
    assert read_texts(tmp_path) == [TEXT]
    assert "ReadMe.txt" in caplog.text and "train/现病史-1.txt" not in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_dictionary(tmp_path, encoding):
    content = '# 药\r\nterm\tlabel\r\n维生素 B12\t药物\r\n\r\n 腹痛 \t\r\n腹痛\r\n"1,6-二磷酸果糖"\t药物'
    expected = [("维生素 B12", "药物"), ("腹痛", None), ("1,6-二磷酸果糖", "药物")]
    assert read_dictionary(save(tmp_path, {"d": content}, encoding)) == expected


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("腹痛\t123\n", "d:1: .*frequency"),
        ("痛\n\t症状\n", "d:2: the row has no term"),
        ("腹痛 12 n\n发热 3 n\n", "not separated by tabs"),
        ("A00.0\t霍乱\nI10\t高血压\n", "first column holds codes"),
        ("00.01 头部超声\n00.02 心脏超声\n", "not separated by tabs"),
        ("痛" * 201, "d:1: .*limit of 200"),
        ("a\nb\nc\nd\n", "d:4: .*limit of 3 terms"),
        ("药\t吗啡\n药\t布洛芬\n药\t地高辛\n", "seem swapped"),
        ("\n", "no terms"),
    ],
)
def test_a_bad_dictionary(tmp_path, monkeypatch, content, reason):
    monkeypatch.setattr(dictionary, "MAX_TERMS", 3)
    with pytest.raises(CnerError, match=reason):
        read_dictionary(save(tmp_path, {"d": content}))

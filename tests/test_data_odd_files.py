"""Files as hospital systems and annotation tools really write them. The fixtures are model-written."""

import csv
import json
import logging
import zipfile
from pathlib import Path

import openpyxl
import pytest
from test_data_inputs import rows_of, write_table
from test_data_labelled import BIO, SPANS, TEXT, conll, contents, jsonl, native, read, save

from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import BadRow
from hf_cner.io.plain.grids import read_grids
from hf_cner.io.plain.inputs import read_inputs, read_texts
from hf_cner.io.term_files import read_dictionary
from hf_cner.model.errors import CnerError

PLAIN = Path(__file__).parent / "fixtures/files/plain"
LABELLED = PLAIN.with_name("labelled")
TWO_ROWS = [["1", "患者上腹部疼痛三天，无恶心呕吐，无发热。"], ["2", "咳嗽"]]
COUGH = ["咳嗽", "布洛芬"]


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("commas.dat", {}, TWO_ROWS),
        ("tabs.xls", {}, TWO_ROWS),
        ("excel_unicode.txt", {}, TWO_ROWS),
        ("json_lines.txt", {}, [["1", "咳嗽三天，无发热。"], ["2", "服布洛芬后好转。"]]),
        ("one_column.csv", {}, [["1", "腹痛"], ["2", "咳嗽"]]),
        ("quotes.tsv", {}, [["1", '"头晕'], ["2", "发热"], ["3", '呕吐"']]),
        ("two_header_rows.xlsx", {"text_column": "现病史"}, [["1", "咳嗽3天"], ["2", "发热"]]),
        (
            "several_text_columns.csv",
            {"text_column": ["主诉", "现病史"]},
            [["1", "腹痛", "主诉"], ["1", "咳嗽", "现病史"]],
        ),
        (
            "several_text_columns.csv",
            {"text_column": "主诉，现病史"},
            [["1", "腹痛", "主诉"], ["1", "咳嗽", "现病史"]],
        ),
    ],
)
def test_tables(name, options, expected):
    assert rows_of(PLAIN / name, **options) == expected


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("remark_column.csv", '--text-column "现病史,note"'),
        ("several_text_columns.csv", '--text-column "主诉,现病史,内容"'),
        ("two_header_rows.xlsx", '--text-column "主诉,现病史"'),
        ("html_table.xls", "an HTML page"),
        ("big5.csv", "--encoding big5"),
    ],
)
def test_unclear_tables_are_refused(name, reason):
    with pytest.raises(CnerError, match=reason):
        rows_of(PLAIN / name)


def test_an_encoding_can_be_named(tmp_path):
    assert rows_of(PLAIN / "big5.csv", encoding="big5")[0][1].startswith("患者上腹部疼痛三天，無")
    assert read_dictionary(save(tmp_path, {"d": "發熱\t症狀"}, "big5"), "big5") == [("發熱", "症狀")]
    path = save(tmp_path, {"a.txt": "無發熱。", "a.ann": "T1\t症狀 1 3\t發熱"}, "big5")
    assert contents(read_splits(path, encoding="big5")["train"]) == [("無發熱。", [(1, 3, "症狀")])]
    with pytest.raises(CnerError, match='no encoding "hex"'):
        rows_of(path, encoding="hex")


def test_chosen_columns_and_repeated_ids_are_named(caplog):
    caplog.set_level(logging.INFO)
    assert [note.heading for note in read_inputs(PLAIN / "one_column.csv")] == ["现病史", "现病史"]
    assert "the text is read from 现病史" in caplog.text
    assert read_texts(PLAIN / "several_text_columns.csv") == ["腹痛", "咳嗽", "入院记录"]
    assert "earlier note" not in caplog.text
    assert len(rows_of(PLAIN / "same_id.csv")) == 2 and "same_id.csv:3" in caplog.text


@pytest.mark.parametrize("header", ["编号,姓名,病历,\n,,主诉,现病史", "患者,,病历,\n编号,姓名,主诉,现病史"])
def test_two_header_rows(tmp_path, header):
    path = save(tmp_path, {"a.csv": f"{header}\n07,甲,腹痛,咳嗽\n"})
    assert rows_of(path, text_column="主诉", keep_columns=["姓名"]) == [["07", "腹痛", "甲"]]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("id,病情,note\n9,腹痛咳嗽三天,已审核\n", '"病情,note"'),
        ("Z01\t无发热\nZ02\t咳嗽\n", "--text-column"),
        ('<?xml version="1.0"?><a/>', "an XML document"),
        ("<病历><主诉>腹痛</主诉></病历>", "an XML document"),
        ("{\\rtf1 a}", "an RTF document"),
    ],
)
def test_a_table_or_markup_is_never_one_note(tmp_path, content, reason):
    with pytest.raises(CnerError, match=reason):
        rows_of(save(tmp_path, {"a.txt": content}))


@pytest.mark.parametrize(
    "note",
    [
        "<主诉>腹痛\n<现病史>3天",
        "[主诉]腹痛",
        "主诉\t腹痛\n现病史\t发热\n既往史\t无",
        "1，高血压\n2，糖尿病",
        "1,高血压\n2,糖尿病",
        "腹痛3天。\n序号\t内容\n1\t禁食\n",
    ],
)
def test_a_note_that_resembles_one_is_still_a_note(tmp_path, note):
    assert rows_of(save(tmp_path, {"a.txt": note})) == [["a", note]]


def test_a_word_document_is_refused_and_a_folder_finds_tables_by_content(tmp_path, caplog):
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as archive:
        archive.writestr("word/document.xml", "<w/>")
    with pytest.raises(CnerError, match="a Word document"):
        rows_of(tmp_path / "a.docx")
    save(tmp_path, {"b.dat": "id|text\n7|痛\n"})
    assert rows_of(tmp_path) == [["7", "痛"]] and "a.docx" in caplog.text


def test_stray_quotes_take_linear_work(tmp_path, monkeypatch):
    fed, reader = [], csv.reader
    monkeypatch.setattr(csv, "reader", lambda lines, **how: reader((fed.append(1) or line for line in lines), **how))
    assert rows_of(save(tmp_path, {"a.csv": "id,text\n" + '1","痛\n' * 1000})) == list(range(2, 1002))
    assert len(fed) < 3000


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".xlsx", ".parquet"])
def test_any_table_is_a_grid_and_a_dictionary(tmp_path, suffix):
    header, rows = ["编码", "类型", "术语"], [["01", "药物", "1,6-二磷酸果糖"], ["02", "", "腹痛"]]
    path = write_table(tmp_path / f"a{suffix}", header, rows)
    assert [cells for _, grid in read_grids(path) for _, cells in grid] == [header, *rows]
    assert read_dictionary(path) == [("1,6-二磷酸果糖", "药物"), ("腹痛", None)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("腹痛,症状\n发热,症状\n", [("腹痛", "症状"), ("发热", "症状")]),
        ("腹痛\t症状\t常见\n", [("腹痛", "症状")]),
        ("药品表\n\nterm;label\n腹痛;症状\n发热;症状\n", [("腹痛", "症状"), ("发热", "症状")]),
        ("word\tfrequency\n腹痛\t12\n", [("腹痛", None)]),
        ("布洛芬\t药品名称\n吗啡\t药品名称\n", [("布洛芬", "药品名称"), ("吗啡", "药品名称")]),
        ("布洛芬\t药品名称\n腹痛\t症状\n", [("布洛芬", "药品名称"), ("腹痛", "症状")]),
        ("code\tname\nI10\t高血压\n", [("高血压", None)]),
        ("心内科 2024\n腹痛\t症状\n发热\t症状\n", [("腹痛", "症状"), ("发热", "症状")]),
        ("药品目录（2024版）\n吗啡\n", [("吗啡", None)]),
        ("抑郁量表\n吗啡\t药物\n腹痛\n", [("抑郁量表", None), ("吗啡", "药物"), ("腹痛", None)]),
        ("```\n吗啡\n```\n", [("吗啡", None)]),
        ("1,6-二磷酸果糖\n腹痛\n", [("1,6-二磷酸果糖", None), ("腹痛", None)]),
    ],
)
def test_dictionary_shapes(tmp_path, content, expected):
    assert read_dictionary(save(tmp_path, {"d.txt": content})) == expected


def test_a_workbook_gives_its_terms_and_not_its_cover_sheet(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["说明"])
    sheet = workbook.create_sheet("药")
    for row in (["term", "label"], ["吗啡", "药物"]):
        sheet.append(row)
    workbook.save(tmp_path / "d.xlsx")
    assert read_dictionary(tmp_path / "d.xlsx") == [("吗啡", "药物")]


def mentions(source, split="train", **options):
    notes = read_splits(source, **options)[split]
    return [[note.text[entity.start : entity.end] for entity in note.entities] for note in notes]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("doccano_team", [COUGH, ["发热", "阿莫西林"]]),
        ("doccano_graphemes.jsonl", [["乏力", "恶心", "奥沙利铂"]]),
        ("label_studio_min.json", [["恶心", "呕吐", "奥沙利铂", "阿司匹林"], []]),
        ("label_studio_crlf.json", [["奥沙\r\n利铂"]]),
        ("label_studio_two_blanks.json", [["维生素  B12"]]),
        ("label_studio_key.json", [["恶心"]]),
        ("brat_wrapped", [["糖尿\n病", "二甲双胍"]]),
        ("brat_bom", [["恶心", "奥沙利铂"]]),
        ("blank_token.conll", [["左 膝", "疼痛"]]),
        ("counter_column.conll", [COUGH]),
        ("no_blank_lines.conll", [COUGH] * 3),
        ("key_annotations.json", [COUGH]),
        ("key_mention_data.jsonl", [COUGH] * 2),
        ("key_character_label.jsonl", [COUGH]),
        ("cluener.jsonl", [COUGH]),
        ("spacy_pairs.json", [COUGH]),
    ],
)
def test_exports(tmp_path, name, expected):
    assert mentions(LABELLED / name) == expected
    if (LABELLED / name).is_file():  # in a folder, a file must also be known as labelled
        (tmp_path / name).write_bytes((LABELLED / name).read_bytes())
        assert mentions(tmp_path) == expected


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("label_studio_clauses.conll", "export JSON"),
        ("label_studio_path.json", "only a file's path"),
        ("brat_one_typo", "a.ann:1: .*--skip-bad-rows"),
    ],
)
def test_exports_that_are_refused(name, reason):
    with pytest.raises(CnerError, match=reason):
        read_splits(LABELLED / name)


def test_skipping_bad_spans_counts_them(caplog):
    assert mentions(LABELLED / "brat_one_typo", skip_bad_rows=True) == [["二甲双胍"]]
    assert "bad spans, left out: 1" in caplog.text


def test_validate_names_a_split():
    assert mentions(LABELLED / "validate_split", "validation") == [["发热", "布洛芬"]]


def test_a_team_export_as_a_zip_and_with_copies_that_disagree(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in (LABELLED / "doccano_team").iterdir():
            archive.write(file, file.name)
    assert mentions(tmp_path / "export.zip") == [COUGH, ["发热", "阿莫西林"]]
    save(tmp_path / "team", {"a": jsonl(native(id=1)), "b": jsonl(native(spans=SPANS[:1], id=1))})
    with pytest.raises(CnerError, match="b:1: the same note as .*a:1"):
        read_splits(tmp_path / "team")


def test_doccano_offsets_that_fit_both_modes_name_both(tmp_path, caplog):
    text = "主诉\r\n恶心呕吐"
    assert read(tmp_path, {"a": jsonl({"text": text, "label": [[5, 7, "x"]]})}) == [(text, [(5, 7, "x")])]
    assert "read as UTF-16 units" in caplog.text and "graphemes" in caplog.text


def test_spacy_counts_code_points(tmp_path):
    assert read(tmp_path, {"a": json.dumps(["𬌗面痛苦", {"entities": [[2, 3, "x"]]}])}) == [("𬌗面痛苦", [(2, 3, "x")])]


@pytest.mark.parametrize(("line_end", "offsets"), [("\n", "4 6;8 9"), ("\r\n", "3 5;6 7"), ("\r\n", "4 6;8 9")])
def test_a_wrapped_brat_span_after_line_ends_have_changed(tmp_path, line_end, offsets):
    text = "既往\n糖尿\n病史".replace("\n", line_end)
    assert mentions(save(tmp_path, {"a.txt": text, "a.ann": f"T1\t病 {offsets}\t糖尿 病"})) == [[f"糖尿{line_end}病"]]


@pytest.mark.parametrize("content", ["左 f B-a\n  x O\n膝 n O\n", "1\t左\tB-a\n2\t \tO\n3\t膝\tO\n"])
def test_a_blank_token_beside_other_columns(tmp_path, content):
    assert read(tmp_path, {"a": content}) == [("左 膝", [(0, 1, "a")])]


def test_a_conll_note_that_an_empty_line_ends_is_not_cut(tmp_path):
    assert [text for text, _ in read(tmp_path, {"a": "token tag\n" + conll(BIO) * 2 + "\n"})] == [TEXT * 2]


@pytest.mark.parametrize("row", [{"patient": "P1"}, {"text": None, "note": "已审核"}])
def test_another_key_does_not_stand_in_for_a_missing_text(row):
    with pytest.raises(CnerError, match='no "text"'):
        read_splits([row | {"entities": []}])


def test_a_text_column_may_have_a_comma_in_its_name(tmp_path):
    path = save(tmp_path, {"a.csv": 'id,甲,乙,"甲,乙"\n7,发热,咳嗽,腹痛\n'})
    assert rows_of(path, text_column="甲,乙") == [["7", "腹痛"]]


def test_a_skipped_title_is_named(tmp_path, caplog):
    read_dictionary(save(tmp_path, {"d.txt": "药品目录\n吗啡\n"}))
    assert "titles above the terms, skipped: 1" in caplog.text and "d.txt:1" in caplog.text


def test_conll_tags_in_lower_case(tmp_path):
    content = "无 o\n恶 b-sym\n心 i-sym\n肾 e-gfr-B\n\n"
    assert read(tmp_path, {"a": content}) == [("无恶心肾", [(1, 3, "sym"), (3, 4, "e-gfr")])]


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("csv", "id,text\n1,腹痛\n2,咳嗽"),
        ("csv", "text\n腹痛\n咳嗽"),
        ("jsonl", '{"text": "腹痛"}\n{"text": "咳嗽"}'),
        ("txt", '{"text": "腹痛"}\n{"text": "咳嗽"}'),
        ("json", '[\n{"text": "腹痛"},\n{"text": "咳嗽"}\n]'),
    ],
)
def test_a_markdown_fence_around_a_table_is_no_row(tmp_path, suffix, content):
    path = save(tmp_path, {f"a.{suffix}": f"```{suffix}\n{content}\n```\n"})
    assert rows_of(path) == [["1", "腹痛"], ["2", "咳嗽"]]


def test_a_markdown_fence_inside_a_note_stays(tmp_path):
    assert rows_of(save(tmp_path, {"a.csv": 'id,text\n1,"腹痛\n```\n咳嗽"\n'})) == [["1", "腹痛\n```\n咳嗽"]]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("头痛", "gbk"), ("胃痛", "gbk"), ("Cr 88μmol/L 36.5°C 2×3 β Ménière", "utf-8"), ("头痛 tóu tòng ā", "utf-8")],
)
def test_a_short_note_that_is_valid_in_both_encodings(tmp_path, text, encoding):
    assert rows_of(save(tmp_path, {"a.txt": text}, encoding)) == [["a", text]]


def test_utf8_that_is_cut_inside_a_character_is_not_taken_for_gbk(tmp_path):
    (tmp_path / "a.txt").write_bytes("头痛三天咳嗽".encode()[:-2])
    with pytest.raises(CnerError, match="not valid text"):
        rows_of(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("content", "bad_lines"),
    [
        ("id,text,dept\n1,头痛\n伴发热,内科\n2,咳嗽,外科\n", [3]),
        ("text,id\n头痛\n伴发热,1\n咳嗽,2\n", [2]),
        ("id,text,dept\n1,头痛\n2,咳嗽\n", []),
        ("id,text,dept\n甲,头痛\n乙,咳嗽\n", []),
    ],
)
def test_a_piece_of_an_unquoted_note_is_a_bad_row_and_a_short_row_is_not(tmp_path, content, bad_lines):
    rows = list(read_inputs(save(tmp_path, {"a.csv": content})))
    assert [row.source for row in rows if isinstance(row, BadRow)] == [f"{tmp_path / 'a.csv'}:{n}" for n in bad_lines]
    assert len(rows) - len(bad_lines) == 2


def test_an_archives_test_notes_are_never_taken_for_training(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("ward.jsonl", "test.jsonl"):
            archive.writestr(name, jsonl(native()))
    with pytest.raises(CnerError, match="unpack"):
        read_splits(tmp_path / "a.zip")

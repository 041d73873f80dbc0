"""The workbook's Chinese sheets and the page of findings."""

# ruff: noqa: F811 (fixtures are imported)
import openpyxl
import pytest
from browser import browser, tab  # noqa: F401
from openpyxl.utils.escape import unescape

from hf_cner.clinical.annotators import choose_fields
from hf_cner.data.fields import Column, Field
from hf_cner.data.notes import Note
from hf_cner.data.roles import DEFAULT_ROLES
from hf_cner.io.writers.named import Sentences, named_findings
from hf_cner.io.writers.outputs import write_file
from hf_cner.io.writers.schema import Schema

MARKUP = '"><script>alert(1)</script><img src=x onerror=alert(2)>{{ 7 * 7 }}&amp;'
NAME = Field("name", str, (Column("name", "string", "名称"),))
LEVEL = Field("level", dict, (Column("level_number", "double", "水平", lambda level: level["number"]),))
SCHEMA = Schema([*choose_fields(["assertion", "cue", "site"]), NAME, LEVEL], DEFAULT_ROLES)


def finding(text, word, label, assertion="present", **fields):
    start = text.index(word)
    span = {"start": start, "end": start + len(word), "label": label, "text": word, "score": 0.9}
    return span | {"assertion": assertion, "cue": None, "site": [], "name": word, "level": None} | fields


def ward():
    first, second = "确诊胃癌。腹痛3天，否认糖尿病。肌酐 201，心肺正常", "糖尿病多年，再次确诊糖尿病；母亲有胃癌"
    findings = [
        finding(first, "胃癌", "疾病和诊断"),
        finding(first, "胃", "解剖部位"),
        finding(first, "腹", "解剖部位"),
        finding(first, "痛", "症状描述", name="腹痛", site=[{"start": 5, "end": 6, "text": "腹"}]),
        finding(first, "糖尿病", "疾病和诊断", "absent"),
        finding(first, "肌酐", "实验室检验", level={"text": "201", "number": 201.0}),
        finding(first, "心", "解剖部位"),
    ]
    diabetes = finding(second, "糖尿病", "疾病和诊断")
    again = [diabetes, diabetes | {"start": 10, "end": 13}, finding(second, "胃癌", "疾病和诊断", "family")]
    return [
        (Note("001", first, columns={"科室": "外科"}), findings),
        (Note("002", second, columns={"科室": "内科"}), again),
        (Note("003", "=1+1", columns={"科室": None}), []),
    ]


@pytest.mark.parametrize(
    ("fields", "names"),
    [
        (["site", "name"], ["胃癌", "腹痛", "糖尿病", "肌酐"]),
        (["site"], ["胃癌", "腹痛", "糖尿病", "肌酐"]),
        ([], ["胃癌", "腹", "痛", "糖尿病", "肌酐", "心"]),
    ],
)
def test_body_parts_are_folded_in_if_a_name_can_hold_them(tmp_path, fields, names):
    schema = Schema([SCHEMA.by_name[name] for name in fields], DEFAULT_ROLES)
    note, findings = ward()[0]
    findings = [{key: each[key] for key in schema.by_name} for each in findings]
    assert [each["name"] for each in named_findings(findings, schema)] == names
    for format in ("xlsx", "html"):
        write_file(tmp_path / f"out.{format}", [(note, findings)], schema, format)
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx")["发现明细"].values)
    assert [row[2] for row in rows[1:]] == names and "状态" not in rows[0]


def test_body_parts_stay_if_they_alone_were_asked_for():
    parts = [each for each in ward()[0][1] if each["label"] == "解剖部位"]
    assert named_findings(parts, Schema([NAME], DEFAULT_ROLES, labels=["解剖部位"])) == parts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("甲。无发热、咳嗽；乙", "无[发热]、咳嗽"),
        ("发热", "[发热]"),
        ("。。发热。", "[发热]"),
        ("甲。\n\n发热\n\n乙", "[发热]"),
        ("甲" * 99 + "发热" + "乙" * 99, "…" + "甲" * 36 + "[发热]" + "乙" * 36 + "…"),
    ],
)
def test_a_finding_is_quoted_in_its_sentence(text, expected):
    start = text.index("发热")
    assert "{}[{}]{}".format(*Sentences(text).around(start, start + 2)) == expected


def test_the_workbook(tmp_path):
    write_file(tmp_path / "out.xlsx", ward(), SCHEMA, "xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert book.sheetnames == ["findings", "发现明细", "发现统计", "病历一览"] and book.active.title == "发现明细"
    for sheet in book:
        assert sheet.freeze_panes.endswith("2") and sheet.auto_filter.ref == sheet.dimensions
    plain, findings, counts, notes = ([*sheet.values] for sheet in book)
    assert len(plain) == 11 and plain[0][-3:] == ("score", "name", "level_number")

    assert findings[0] == ("病历编号", "科室", "名称", "类型", "状态", "所在句子", "水平", "部位", "置信度")
    assert findings[2:5] == [
        ("001", "外科", "腹痛", "症状描述", "肯定", "腹痛3天，否认糖尿病", None, "腹", 0.9),
        ("001", "外科", "糖尿病", "疾病和诊断", "否定", "腹痛3天，否认糖尿病", None, None, 0.9),
        ("001", "外科", "肌酐", "实验室检验", "肯定", "肌酐 201，心肺正常", 201, None, 0.9),
    ]
    diabetes = {name: cell for name, cell in zip(counts[0], counts[2], strict=True) if cell}
    assert diabetes == {
        "名称": "糖尿病",
        "类型": "疾病和诊断",
        "提及的病历数": 2,
        "肯定（份）": 1,
        "否定（份）": 1,
        "提及次数": 3,
    }

    first, second, third = (dict(zip(notes[0], row, strict=True)) for row in notes[1:])
    assert [first[name] for name in ("诊断", "症状与体征", "检查与检验", "否定")] == [
        "胃癌",
        "腹痛",
        "肌酐（201）",
        "糖尿病",
    ]
    assert (second["诊断"], second["可疑、过敏、家族史等"]) == ("糖尿病", "胃癌（家族史）")
    assert (third["发现数"], third["原文开头"], book["病历一览"]["L4"].data_type) == (0, "=1+1", "s")


def test_the_text_columns_of_a_row_make_one_record(tmp_path):
    cells = [("1", "主诉", "发热"), ("1", "现病史", "发热咳嗽"), ("1", "主诉", "咳嗽"), ("2", "现病史", "咳嗽")]
    tagged = [
        (
            Note(note_id, text, columns={"科室": "内科", "text_column": column}),
            [finding(text, word, "独立症状") for word in ("发热", "咳嗽") if word in text],
        )
        for note_id, column, text in cells
    ]
    write_file(tmp_path / "out.xlsx", tagged, SCHEMA, "xlsx")
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert [row[:5] for row in book["病历一览"].values] == [
        ("病历编号", "科室", "发现数", "诊断", "症状与体征"),
        ("1", "内科", 3, None, "发热；咳嗽"),
        ("1", "内科", 1, None, "咳嗽"),
        ("2", "内科", 1, None, "咳嗽"),
    ]
    assert [(row[0], row[2], row[-1]) for row in book["发现统计"].values][1:] == [("咳嗽", 3, 3), ("发热", 1, 2)]


@pytest.mark.parametrize("around", ["</t></r>&<", "=1+1 ", "\x04\uffff_x0041_", "𬌗😷"])
def test_a_sentence_stays_text_in_the_workbook(tmp_path, around):
    text = f"{around}发热{around}，"
    write_file(tmp_path / "out.xlsx", [(Note("1", text), [finding(text, "发热", "独立症状")])], SCHEMA, "xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx")["发现明细"]["E2"]
    assert (unescape(cell.value), cell.data_type) == (text, "s")


def open_page(tab, tmp_path, tagged):
    write_file(tmp_path / "page.html", tagged, SCHEMA, "html")
    tab.goto((tmp_path / "page.html").as_uri())


def test_the_page_searches_and_filters(tab, tmp_path):
    def shown():
        return [heading.split()[0] for heading in tab.locator("article:not([hidden]) h2").all_text_contents()]

    def press(group, name):
        tab.locator(f"#{group} button", has_text=name).click()

    open_page(tab, tmp_path, ward() + [(Note(f"x{number}", "。"), []) for number in range(40)])
    first = tab.locator("article").first
    assert first.locator(".text").text_content() == ward()[0][0].text
    listed = ["诊断", "胃癌", "症状与体征", "腹痛", "检查与检验", "肌酐 201", "否定", "糖尿病"]
    assert first.locator("dt, dd mark").all_text_contents() == listed
    assert len(shown()) == 30
    tab.click("#more")
    assert len(shown()) == 43 and tab.is_hidden("#more")

    first.locator("dd mark", has_text="腹痛").hover()
    assert first.locator(".text .pointed").all_text_contents() == ["腹痛"]
    tab.fill("#query", "糖尿病")
    assert shown() == ["001", "002"]
    press("assertions", "肯定")
    assert shown() == ["002"] and tab.text_content("#summary") == "1 / 43 份病历"
    tab.fill("#query", "胃癌　腹痛")
    assert shown() == ["001"]
    press("labels", "实验室检验")
    assert shown() == [] and tab.is_visible("#nothing")
    tab.click("[type=reset]")
    tab.fill("#query", "内科")
    assert shown() == ["002"]

    tab.set_viewport_size({"width": 360, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_stays_text_on_the_page(tab, tmp_path):
    found = finding(MARKUP, MARKUP, MARKUP, cue=MARKUP, level={"text": MARKUP + "!"})
    open_page(tab, tmp_path, [(Note(MARKUP, MARKUP, columns={MARKUP: MARKUP}), [found])])
    tab.locator("#labels button").click()
    tab.locator("#frequent button").click()
    assert tab.text_content(".text") == tab.input_value("#query") == MARKUP and tab.is_visible("article")
    assert (tab.locator("script").count(), tab.locator("img").count()) == (1, 0)


def test_the_page_names_a_text_column_in_chinese(tmp_path):
    write_file(tmp_path / "page.html", [(Note("1", "", columns={"text_column": "主诉"}), [])], SCHEMA, "html")
    assert "来源列：主诉" in (tmp_path / "page.html").read_text("utf-8")

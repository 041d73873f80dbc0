from types import SimpleNamespace

import pytest

from hf_cner.clinical.headings import heading_finder
from hf_cner.model.text import TextBatch


def sections(*texts, columns=None, cues=None):
    reading = SimpleNamespace(batch=TextBatch(texts), headings=columns)
    return [heading.section for heading in heading_finder(cues)(reading)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("主  诉：咳嗽3天现病史:受凉后咳嗽查体：咽红", ["主诉", "现病史", "体格检查"]),
        ("【過去史】体健[家族史]无", ["既往史", "家族史"]),
        ("一、主诉\n咳嗽\n（二）既往史 体健\n体 格 检 查", ["主诉", "既往史", "体格检查"]),
        ("既往及家族史：体健", ["既往史"]),
        ("否认家族史，入院查体无异常。超声诊断：囊肿。糖尿病家族史：无", []),
    ],
)
def test_headings(text, expected):
    assert sections(text) == expected


def test_a_heading_does_not_look_into_the_next_note():
    assert sections("否认家族史", "：") == []


def test_a_column_name_is_a_heading():
    assert sections("胃癌", "查体：咽红", "", columns=["家族病史", "备注", "主诉"]) == ["家族史", "体格检查"]


def test_a_user_adds_headings(tmp_path):
    path = tmp_path / "cues.toml"
    path.write_text('[headings]\n"家族史" = ["FH"]\n"护理记录" = []', encoding="utf-8")
    assert sections("FH：胃癌。护理记录：无", cues=path) == ["家族史", "护理记录"]
    assert heading_finder(path) is heading_finder(path)

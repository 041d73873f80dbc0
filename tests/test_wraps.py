"""Hard-wrapped notes, against the text before it was wrapped."""

import json
import re
import textwrap
import unicodedata
from pathlib import Path

import pytest

from hf_cner.model.text import TextBatch

NOTES = [
    json.loads(line)["text"] for line in (Path(__file__).parents[1] / "examples/notes.jsonl").open(encoding="utf-8")
]


def read(text):
    return TextBatch([text]).text


def columns(text):
    return sum(1 + (unicodedata.east_asian_width(character) in "WFA") for character in text)


def fill(text, width, measure=len, words=".", hanging=""):
    lines = [""]
    for word in re.findall(words, text):
        if measure(lines[-1] + word) > width and word not in hanging:
            lines.append("")
        lines[-1] += word
    return lines


WRAPPERS = {
    "characters": lambda text, width: "\n".join(fill(text, width)),
    "columns": lambda text, width: "\r\n".join(fill(text, width, columns)),
    "whole words": lambda text, width: "\n".join(fill(text, width, columns, r"[!-~]+|.")),
    "hanging": lambda text, width: "\n".join(fill(text, width, hanging="，。、；")),
    "carried over": lambda text, width: "\n".join(fill(text, width, words=".[，。、；]?")),
    "trailing blanks": lambda text, width: " \r\n".join(fill(text, width)),
    "textwrap": textwrap.fill,
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_wraps_are_read_through(wrap):
    left = total = 0
    for width, note in zip(range(30, 81), NOTES, strict=False):
        wrapped = wrap("".join(note.split()), width)
        total += wrapped.count("\n")
        left += len(re.findall("[^。 \n] *\n", read(wrapped)))
        assert re.sub(r"\s", "", read(wrapped)) == re.sub(r"\s", "", read(note))
    assert left <= 0.03 * total


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("无恶心、 \r\n  呕吐\n，发热", "无恶心、呕吐,发热"),
        ("无恶心，\n\n呕吐", "无恶心,\n\n呕吐"),
        (
            "患者三天前受凉后出现咳嗽，伴低热，于当地诊所就诊，口服阿司\n匹林后好转。",
            "患者三天前受凉后出现咳嗽,伴低热,于当地诊所就诊,口服阿司匹林后好转。",
        ),
    ],
)
def test_single_breaks(text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["无咳嗽", "甲氨蝶呤10mg每周一次。"],
        [
            "双嘧达莫分散片，25mg/片，每日3回，每回1片",
            "法莫替丁分散片，20mg/片，每日2回，每回1片",
            "普伐他汀钠胶囊，10mg/粒，每晚1回，每回2片。",
        ],
        [
            "阿司匹林肠溶片  100mg  口服  qd",
            "硝苯地平控释片  30mg   口服  qn",
            "盐酸二甲双胍片  0.5g   口服 餐后",
            "叶酸",
        ],
        ["1.慢性阻塞性肺疾病急性加重期，慢性肺源性心脏病，低氧血症待纠正", "2.高血压病。"],
        ["主诉：反复咳嗽、咳痰十余年，加重伴活动后胸闷、气短三天，无发热", "现病史：受凉后起病。"],
        [
            "姓名：张某    性别：男    年龄：45岁",
            "科室：内科    床号：12    婚姻：已婚",
            "发热：无      咳嗽：有    咯血：没有",
            "签名：",
        ],
        ["患者今日一般情况尚可，饮食睡眠可，大小便正常，无发热、咳嗽、咳痰", "头痛较前减轻", "继续观察"],
    ],
)
def test_lists_forms_and_headings_stay_lines(lines):
    assert read("\n".join(lines)).count("\n") == len(lines) - 1


def test_a_wrap_may_fall_after_a_full_stop_or_inside_a_range():
    text = "患者受凉后起病，院外一直未予诊治。查尿微量白蛋白偏高，参考范围（0--12），其余化验均正常，" * 4
    for width in range(30, 50):
        assert "\n" not in read("\n".join(fill(text, width)))


def test_a_note_does_not_depend_on_its_neighbours():
    notes = ["\n".join(fill(note, 30 + number)) for number, note in enumerate(NOTES[:9])] + [
        "",
        "\n",
        "甲，\n",
        "\r",
        "\n乙",
    ]
    assert TextBatch(notes).text == "".join(map(read, notes))

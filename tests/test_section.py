import pytest
from marked_notes import tag


def sections(*marked, **settings):
    return [found["section"] for findings in tag(*marked, fields=("section",), **settings) for found in findings]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("{发热}。主诉：{咳嗽}【过去史】〖肝炎〗\n三、初步诊断\n〖肺炎〗", [None, "主诉", "既往史", "入院诊断"]),
        ("现病史：{咳嗽}。查体：‹啰音›。辅助检查：⟪CT⟫", ["现病史", "体格检查", "辅助检查"]),
        ("现病史：外院查体：‹啰音›，{咳嗽}。既往史：〖肝炎〗", ["现病史", "现病史", "既往史"]),
        ("出院情况：无{咳嗽}。查体：无‹啰音›。出院医嘱：«头孢»", ["出院情况", "出院情况", "出院医嘱"]),
        ("入院情况：{咳嗽}。\n查体：‹啰音›", ["入院情况", "体格检查"]),
        ("3、查体：‹啰音›。4、既往史：〖肝炎〗。5、门诊⟪胸片⟫", ["体格检查", "既往史", None]),
        ("1.诊断：1.〖肺炎〗；2.〖哮喘〗", ["诊断", "诊断"]),
    ],
)
def test_sections(marked, expected):
    assert sections(marked) == expected


@pytest.mark.parametrize("wrap", ["", "\n"])
def test_a_number_places_a_heading_wherever_the_line_ends(wrap):
    assert sections(f"1、现病史：{{咳嗽}}。{wrap}2、查体：‹啰音›。3、既往史：无") == ["现病史", "体格检查"]
    assert sections(f"一、入院情况：1、{{咳嗽}}。{wrap}2、查体：‹啰音›") == ["入院情况", "入院情况"]


def test_a_section_ends_with_its_note():
    assert sections("出院情况：{咳嗽}", "{发热}", "", "好转。查体：‹啰音›") == ["出院情况", None, "体格检查"]


def test_a_column_names_the_section():
    notes = "{咳嗽}。查体：‹啰音›", "{咳嗽}。家族史：〖肺癌〗", "{发热}"
    assert sections(*notes, headings=["现病史", "过去史", "text"]) == ["现病史", "现病史", "既往史", "家族史", None]

"""What the names of a table's columns say."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

# Spelt as `simplified` spells them. The ids are in order of preference.
TEXT_NAMES = ("text", "originaltext", "notetext", "文本", "病历文本", "病历内容", "正文", "原文")
VAGUE_TEXT_NAMES = ("content", "note", "sentence", "内容", "病历")
ID_NAMES = ("id", "noteid", "docid", "recordid", "编号", "病历编号", "记录号", "病历号", "序号")

_SECTION = re.compile(
    "主诉|查体|[\u4e00-\u9fff]{1,4}史|"
    "(入院|出院|病程|手术|诊疗|治疗|检查|影像|病理|病情|病史|体格|辅助|专科|初步|报告|临床)"
    "(记录|小结|经过|情况|诊断|所见|表现|检查|医嘱|摘要|描述|结论|报告|内容)"
)
_DETAIL = re.compile("科室|病区|医院|医生|医师|姓名|性别|类型|类别|名称|标题|日期|时间|dep|ward|name|type|title|date")


def simplified(name: Any) -> str:
    """Case, width and blanks in a name do not matter."""
    name = unicodedata.normalize("NFKC", "" if name is None else str(name)[:200]).casefold()
    return re.sub(r"[\s_\ufeff\u200b-]", "", name)


def comma_parts(names: Iterable[str]) -> list[str]:
    """The names in `a,b`. A Chinese keyboard's commas serve too."""
    return [part.strip() for name in names for part in re.split("[,，]", name) if part.strip()]


def may_hold_text(name: str) -> bool:
    return name in TEXT_NAMES or name in VAGUE_TEXT_NAMES or bool(_SECTION.fullmatch(name))


def holds_a_detail(name: str) -> bool:
    """Whether a column says something about the note, such as its department, and is not the note."""
    return bool(_DETAIL.search(name))


def could_be_a_name(name: str) -> bool:
    """Numbers and sentences are values."""
    return len(name) <= 30 and not re.fullmatch(r"[\d.:/]+", name) and not re.search("[,;。]", name)

"""The term lists as rules of the grammar, such as `<drug/chemotherapy>` and `<diagnosis/any>`."""

import re
from functools import cache

from hf_cner.starter.expansion import Rule, choice
from hf_cner.starter.marks import mark
from hf_cner.starter.term_lists import KINDS, built_in_terms, read_sections

# Other single characters mostly mean something else inside a word: the 心 of 冠心病, the 手 of 手术.
_SINGLE_ORGANS = "胃肝肺肠脑肾脾胰骨腹胸鼻咽喉"
_NOT_ANATOMY = {"吻合口", "乳头", "肌肉", "尿路", "幽门螺", "骨折", "骨质", "胰岛素"}
_PAIRED_SYMPTOMS = {"腹泻", "心悸", "心慌", "心累", "头晕", "头昏"}  # the guideline cuts these in two, like 腹痛
_WITH_BODY_PARTS = ("diagnosis/", "test/imaging", "test/other_examination", "other/departments", "other/treatments")


def term_rules() -> dict[str, Rule]:
    """A rule for each section, `KIND/any` for each list, and two for single characters.

    Terms come bare, but for independent symptoms and the body parts inside diagnoses, examinations and treatments.
    """
    ordinary_words = "".join(built_in_terms()["other"])
    rules = {"han": choice(_common_characters()), "everyday_han": choice(re.findall("[一-鿿]", ordinary_words))}
    for kind in KINDS:
        whole_list = []
        for section, terms in read_sections(kind).items():
            name = f"{kind}/{section.replace(' ', '_')}"
            marked = [_marked(name, term) for term in terms]
            rules[name] = choice(marked)
            if not name.startswith("diagnosis/tcm"):  # these are too like ordinary words elsewhere
                whole_list += marked
        rules[f"{kind}/any"] = choice(whole_list)
    return rules


def _marked(section: str, term: str) -> str:
    if section == "symptom/independent":
        if term in _PAIRED_SYMPTOMS:
            return mark(term[0]) + mark(term[1], "d")
        return mark(term, "s")
    if section.startswith(_WITH_BODY_PARTS):
        return _body_part().sub(lambda found: found[0] if found[0] in _NOT_ANATOMY else mark(found[0]), term)
    return term


@cache
def _body_part() -> re.Pattern[str]:
    """It matches the words of `_NOT_ANATOMY` too, so that no organ is found inside them."""
    sites = {term for term in built_in_terms()["anatomy"] if len(term) > 1 and term[0] != "残"}
    longest_first = sorted(sites | set(_SINGLE_ORGANS) | _NOT_ANATOMY, key=len, reverse=True)
    return re.compile("|".join(map(re.escape, longest_first)))


def _common_characters() -> str:
    """The first level of GB 2312."""
    codes = [bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF)]
    return b"".join(codes[:3755]).decode("gb2312")

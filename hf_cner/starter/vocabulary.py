"""The term lists as rules of the grammar, such as `<drug/chemotherapy>` and `<anatomy/lymph_nodes>`."""

import re

from hf_cner.starter.expansion import ANATOMY, LABELS, Pieces, Rule, choice, constant
from hf_cner.starter.term_lists import KINDS, built_in_terms, read_sections

# Other single characters mostly mean something else inside a word: the 心 of 冠心病, the 手 of 手术.
_SINGLE_ORGANS = "胃肝肺肠脑肾脾胰骨腹胸鼻咽喉"
_NOT_ANATOMY = {"吻合口", "乳头", "肌肉", "尿路", "幽门螺"}
_PAIRED_SYMPTOMS = {"腹泻", "心悸", "心慌", "头晕", "头昏"}  # the guideline cuts these in two, like 腹痛


def term_rules() -> dict[str, Rule]:
    """A rule for each section, and `han`: any common character.

    Terms come as bare text, but for independent symptoms and the body parts inside the `other` list.
    """
    sites = {term for term in built_in_terms()["anatomy"] if len(term) > 1 and term[0] != "残"} | set(_SINGLE_ORGANS)
    ordered = sorted(sites | _NOT_ANATOMY, key=len, reverse=True)
    site = re.compile(f"({'|'.join(map(re.escape, ordered))})")

    def pieces(kind: str, section: str, term: str) -> Pieces:
        if kind == "other":
            parts = filter(None, site.split(term))
            return tuple((part, ANATOMY if part in sites and part not in _NOT_ANATOMY else None) for part in parts)
        if section != "independent":
            return ((term, None),)
        return ((term[0], ANATOMY), (term[1], LABELS["d"])) if term in _PAIRED_SYMPTOMS else ((term, LABELS["s"]),)

    rules = {
        f"{kind}/{section.replace(' ', '_')}": choice(constant(pieces(kind, section, term)) for term in terms)
        for kind in KINDS
        for section, terms in read_sections(kind).items()
    }
    return rules | {"han": choice(constant(((character, None),)) for character in _common_characters())}


def _common_characters() -> str:
    """The first level of GB 2312."""
    codes = [bytes([row, cell]) for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF)]
    return b"".join(codes[:3755]).decode("gb2312")

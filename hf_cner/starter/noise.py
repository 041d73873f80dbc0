"""The slips of hurried typing, and the damage of exports. Each one keeps the labels right."""

import re

from hf_cner.starter.expansion import Scope
from hf_cner.starter.marks import CLOSE, MARK

_SLIP_RATE = 0.04  # for each stretch of text between two marks
_DAMAGE_RATE = 0.07  # for each note and each kind of damage

_PAUSES = re.compile("[，、；：。 ]")
_MISREAD = str.maketrans("lO；↑↓×℃μ", "10：个+xCu")  # as OCR reads them
_MIRRORED = str.maketrans("上下左右双两", "下上右左两双")  # as some anonymisers write them


def add_noise(marked: str, scope: Scope) -> str:
    """Case and width are left alone, because the tokenizer folds them."""
    chance = scope.random.random
    if chance() < _DAMAGE_RATE:
        marked = _PAUSES.sub(lambda pause: pause[0] if chance() < 0.5 else "", marked)
    if chance() < _DAMAGE_RATE:
        marked = marked.translate(_MISREAD)
    if chance() < _DAMAGE_RATE:
        marked = marked.translate(_MIRRORED)

    pieces = MARK.split(marked)  # text, mark, text, … text
    for place in range(0, len(pieces), 2):
        if chance() < _SLIP_RATE:
            marks_before = pieces[1:place:2]
            closed = marks_before.count(CLOSE)
            opened = len(marks_before) - closed
            slip = _slip_in_entity if opened > closed else _slip_in_text
            pieces[place] = slip(pieces[place], scope)
    return "".join(pieces)


def _slip_in_text(text: str, scope: Scope) -> str:
    """Put in a stray mark or an unknown word, perhaps in place of a character."""
    at = scope.random.randrange(len(text) + 1)
    return text[:at] + scope.draw("stray") + text[at + scope.random.randint(0, 1) :]


def _slip_in_entity(text: str, scope: Scope) -> str:
    """Type a character or two twice, or mistype one. A short name would become another word."""
    if len(text) < 3:
        return text
    at = scope.random.randrange(len(text))
    if len(text) > 3 and scope.random.random() < 0.6:
        return text[:at] + scope.draw("han") + text[at + 1 :]
    return text[: at + scope.random.randint(1, 2)] + text[at:]

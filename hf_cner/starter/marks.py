"""Drawn text carries its labels as marks: a private character opens an entity of each type, and one closes any."""

import re
from collections.abc import Collection

from hf_cner.data.notes import Entity

# Each type, under the letter that names it in the grammar.
PARTS = {"": "解剖部位", "d": "症状描述", "s": "独立症状", "m": "药物", "o": "手术"}
FINDINGS = {"x": "疾病和诊断", "i": "影像检查", "l": "实验室检验", "e": "其他检查", "v": "生命体征", "f": "异常所见"}
LABELS = PARTS | FINDINGS

OPEN = {letter: chr(0xE001 + number) for number, letter in enumerate(LABELS)}
CLOSE = "\ue000"
MARK = re.compile("([\ue000-\ue0ff])")

_LETTERS = {opening: letter for letter, opening in OPEN.items()}


def mark(text: str, letter: str = "") -> str:
    """`text` as an entity of the letter's type, by default a body part."""
    return OPEN[letter] + text + CLOSE


def read_marks(marked: str, labels: Collection[str]) -> tuple[str, list[Entity]]:
    """The bare text, and its entities of the given types. Where marks of one layer nest, the outermost counts.

    >>> text, entities = read_marks("无" + mark(mark("胃") + "癌", "x"), LABELS.values())
    >>> text, [(entity.start, entity.end, entity.label) for entity in entities]
    ('无胃癌', [(1, 3, '疾病和诊断'), (1, 2, '解剖部位')])
    """
    pieces = MARK.split(marked)  # text, mark, text, … text
    entities = []
    opened: list[tuple[int, str]] = []  # the start and the letter of each entity that has not yet closed
    position = 0
    for text, sign in zip(pieces[::2], pieces[1::2], strict=False):
        position += len(text)
        if sign != CLOSE:
            opened.append((position, _LETTERS[sign]))
            continue
        start, letter = opened.pop()
        layer = PARTS if letter in PARTS else FINDINGS
        if LABELS[letter] in labels and not any(outer in layer for _, outer in opened):
            entities.append(Entity(start, position, LABELS[letter]))
    entities.sort(key=lambda entity: (entity.start, -entity.end))
    return "".join(pieces[::2]), entities

"""Synthetic clinical notes, labelled as they are written."""

import random
import re
from collections.abc import Collection
from functools import cache
from pathlib import Path

from hf_cner.data.notes import Note
from hf_cner.starter.expansion import Rule, Scope, read_rules
from hf_cner.starter.marks import LABELS, OPEN, PARTS, read_marks
from hf_cner.starter.noise import add_noise
from hf_cner.starter.vocabulary import term_rules

GRAMMAR = Path(__file__).parent / "grammar"
ALL_LABELS = frozenset(LABELS.values())
CCKS_LABELS = frozenset(PARTS.values())

# A side belongs to the body part after it, though one rule wrote 左侧 and another [肾]结石.
_SIDE_BEFORE_SITE = re.compile(f"([左右双两]侧?)({OPEN['']})")


def generate_notes(
    count: int, seed: int, *, rule: str = "note", labels: Collection[str] = ALL_LABELS, noisy: bool = True
) -> list[Note]:
    """Draw `count` texts from a rule of the grammar. Without `noisy` they have no slips and no invented words.

    The texts do not depend on `labels`, which only chooses the types that are labelled.

    >>> note = generate_notes(1, seed=0, rule="score", noisy=False)[0]
    >>> note.text, [(entity.start, entity.end, entity.label) for entity in note.entities]
    ('ECOG评分0分', [(0, 6, '其他检查')])
    """
    rng = random.Random(f"{rule} {seed}")
    common, specialties = _grammar(noisy)
    notes = []
    for number in range(1, count + 1):
        specialty = Scope(common, rng).draw("specialty")
        scope = Scope(specialties[specialty], rng)
        marked = _SIDE_BEFORE_SITE.sub(r"\2\1", scope.draw(rule))
        if noisy:
            marked = add_noise(marked, scope)
        text, entities = read_marks(marked, labels)
        notes.append(Note(f"{rule}-{seed}-{number}", text, entities))
    return notes


@cache
def _grammar(noisy: bool) -> tuple[dict[str, Rule], dict[str, dict[str, Rule]]]:
    """The common rules, and the full set of each specialty."""
    common = term_rules() | read_rules(sorted(GRAMMAR.glob("*.txt")))
    style = {} if noisy else read_rules([GRAMMAR / "styles" / "plain.txt"])
    specialties = {path.stem: common | style | read_rules([path]) for path in GRAMMAR.glob("specialties/*.txt")}
    return common | style, specialties

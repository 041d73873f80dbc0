"""Synthetic clinical notes, labelled as they are written, by the CCKS-2018 guideline."""

import random
from functools import cache
from pathlib import Path

from hf_cner.data.notes import Entity, Note
from hf_cner.starter.expansion import EXAMINATION, LABELS, Pieces, Rule, Scope, read_rules, text_of
from hf_cner.starter.noise import add_noise
from hf_cner.starter.vocabulary import term_rules

GRAMMAR = Path(__file__).parent / "grammar"
CCKS_LABELS = frozenset(LABELS.values()) - {EXAMINATION}


def generate_notes(
    count: int, seed: int, *, rule: str = "note", labels: frozenset[str] = CCKS_LABELS, noisy: bool = True
) -> list[Note]:
    """Draw `count` texts from a rule of the grammar. Without `noisy` they have no slips and no invented words."""
    rng = random.Random(f"{rule} {seed}")
    common, specialties = _grammar(noisy)
    notes = []
    for number in range(1, count + 1):
        specialty = text_of(Scope(common, labels, rng).draw("specialty"))
        scope = Scope(specialties[specialty], labels, rng)
        pieces = scope.draw(rule)
        notes.append(_as_note(f"{rule}-{seed}-{number}", add_noise(pieces, scope) if noisy else pieces))
    return notes


@cache
def _grammar(noisy: bool) -> tuple[dict[str, Rule], dict[str, dict[str, Rule]]]:
    """The common rules, and the full set of each specialty."""
    common = term_rules() | read_rules(sorted(GRAMMAR.glob("*.txt")))
    if not noisy:
        common |= read_rules([GRAMMAR / "styles" / "plain.txt"])
    return common, {path.stem: common | read_rules([path]) for path in GRAMMAR.glob("specialties/*.txt")}


def _as_note(name: str, pieces: Pieces) -> Note:
    entities, start = [], 0
    for text, label in pieces:
        if label:
            entities.append(Entity(start, start + len(text), label))
        start += len(text)
    return Note(name, text_of(pieces), entities)

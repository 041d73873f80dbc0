"""New notes from old: mentions are swapped for others of their type and of like length.

A single character stays, since it is mostly half of a word: the 腹 of 腹痛.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from hf_cner.data.notes import Entity, Note
from hf_cner.model.folding import fold

_TERM_SHARE = 0.5  # of replacements, where a term list suits the type
_MIN_AGREEMENT = 0.8


class MentionSwapper:
    """Draws on the notes' own mentions, and on each term list whose labelled terms nearly all bear one label."""

    def __init__(self, notes: Iterable[Note], terms: Mapping[str, Sequence[str]]) -> None:
        mentions: dict[str, set[str]] = defaultdict(set)
        for note in notes:
            for entity in note.entities:
                mentions[entity.label].add(fold(note.text[entity.start : entity.end]))
        self._mentions = _by_kind((label, mention) for label, found in mentions.items() for mention in sorted(found))
        suited: list[tuple[str, str]] = []
        for listed in terms.values():
            folded = set(map(fold, listed))
            hits = Counter({label: len(found & folded) for label, found in mentions.items()})
            for label, count in hits.items():
                if count >= max(_MIN_AGREEMENT * hits.total(), 0.1 * len(mentions[label]), 5):
                    suited += [(label, term) for term in listed]
        self._terms = _by_kind(suited)

    def swap(self, note: Note, share: float, rng: random.Random) -> Note:
        text, entities, copied = "", [], 0
        for entity in note.entities:
            mention = note.text[entity.start : entity.end]
            kind = _kind(entity.label, mention)
            if rng.random() < share and len(mention) > 1:
                use_terms = kind in self._terms and rng.random() < _TERM_SHARE
                mention = rng.choice((self._terms if use_terms else self._mentions).get(kind, [mention]))
            text += note.text[copied : entity.start] + mention
            entities.append(Entity(len(text) - len(mention), len(text), entity.label))
            copied = entity.end
        return Note(note.id, text + note.text[copied:], entities)


def _kind(label: str, mention: str) -> tuple[str, int]:
    return label, min((len(mention) - 1).bit_length(), 4)  # lengths 1, 2, 3-4, 5-8, and more


def _by_kind(labelled: Iterable[tuple[str, str]]) -> dict[tuple[str, int], list[str]]:
    pools: dict[tuple[str, int], list[str]] = {}
    for label, mention in labelled:
        pools.setdefault(_kind(label, mention), []).append(mention)
    return pools

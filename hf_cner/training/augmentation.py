"""New notes from old: mentions are swapped for others of their type and of like length.

A mention moves with its inner spans. A single character stays, since it is mostly half of a word: the 腹 of 腹痛.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from hf_cner.data.layering import in_text_order
from hf_cner.data.notes import Entity, Note
from hf_cner.model.folding import fold

_TERM_SHARE = 0.5  # of replacements, where a term list suits the type
_MIN_AGREEMENT = 0.8
_MAX_NESTING = 0.05  # a listed term lacks inner spans, so it suits only types whose mentions seldom hold any


class Mention(NamedTuple):
    text: str
    spans: tuple[tuple[int, int, str], ...]  # counted from its start; its own comes first

    @property
    def kind(self) -> tuple[str, int]:
        return self.spans[0][2], min((len(self.text) - 1).bit_length(), 4)  # lengths 1, 2, 3-4, 5-8, and more

    @property
    def is_whole(self) -> bool:
        """False for spans that cross, since none of them holds the rest."""
        return self.spans[0][1] == len(self.text)


class MentionSwapper:
    """Draws on the notes' own mentions, and on each term list whose labelled terms nearly all bear one label."""

    def __init__(self, notes: Iterable[Note], terms: Mapping[str, Sequence[str]]) -> None:
        found = {Mention(fold(text), spans) for note in notes for _, (text, spans) in _mentions(note)}
        mentions = sorted(mention for mention in found if mention.is_whole)
        self._mentions = _by_kind(mentions)
        self._terms = _by_kind(_suited_terms(mentions, terms))

    def swap(self, note: Note, share: float, rng: random.Random) -> Note:
        text, copied = "", 0
        entities: list[Entity] = []
        for start, mention in _mentions(note):
            text += note.text[copied:start]
            copied = start + len(mention.text)
            if rng.random() < share and len(mention.text) > 1 and mention.is_whole:
                use_terms = mention.kind in self._terms and rng.random() < _TERM_SHARE
                mention = rng.choice((self._terms if use_terms else self._mentions).get(mention.kind, [mention]))
            entities += [Entity(len(text) + first, len(text) + end, label) for first, end, label in mention.spans]
            text += mention.text
        return Note(note.id, text + note.text[copied:], entities)


def _mentions(note: Note) -> Iterator[tuple[int, Mention]]:
    """Each stretch of overlapping spans, and where it starts."""
    entities = in_text_order(note.entities)
    place = 0
    while place < len(entities):
        start, end = entities[place].start, entities[place].end
        spans = []
        while place < len(entities) and (entity := entities[place]).start < end:
            spans.append((entity.start - start, entity.end - start, entity.label))
            end = max(end, entity.end)
            place += 1
        yield start, Mention(note.text[start:end], tuple(spans))


def _suited_terms(mentions: Iterable[Mention], terms: Mapping[str, Sequence[str]]) -> Iterator[Mention]:
    texts: dict[str, set[str]] = defaultdict(set)
    nesting: Counter[str] = Counter()
    for mention in mentions:
        label, _ = mention.kind
        texts[label].add(mention.text)
        nesting[label] += len(mention.spans) > 1
    for listed in terms.values():
        folded = set(map(fold, listed))
        hits = Counter({label: len(own & folded) for label, own in texts.items()})
        for label, count in hits.items():
            agrees = count >= max(_MIN_AGREEMENT * hits.total(), 0.1 * len(texts[label]), 5)
            if agrees and nesting[label] <= _MAX_NESTING * len(texts[label]):
                yield from (Mention(term, ((0, len(term), label),)) for term in listed)


def _by_kind(mentions: Iterable[Mention]) -> dict[tuple[str, int], list[Mention]]:
    pools: dict[tuple[str, int], list[Mention]] = {}
    for mention in mentions:
        pools.setdefault(mention.kind, []).append(mention)
    return pools

"""A batch as one stream of entities and cue words, which is all that the assertion and site rules read."""

from typing import NamedTuple

import numpy as np

from hf_cner.clinical.cues import ENTITY, IGNORED, SENTENCE_END, TOPIC, UNSITED, Cues
from hf_cner.model.compiling import compiled
from hf_cner.model.matcher import leftmost_longest
from hf_cner.model.spans import Spans
from hf_cner.model.text import TextBatch


class Tokens(NamedTuple):
    """In text order. A sentence end stands before and after each note, so no rule looks into a neighbour."""

    starts: np.ndarray
    ends: np.ndarray
    roles: np.ndarray  # the bits in cues.py
    assertions: np.ndarray  # what a cue asserts
    gaps: np.ndarray  # how many characters lie between this token and the one before


def read_tokens(batch: TextBatch, spans: Spans, label_roles: np.ndarray, cues: Cues) -> Tokens:
    starts, ends, words = cues.matcher.find_all(batch.codes, batch.offsets)
    entities = spans.starts, spans.ends, label_roles[spans.labels]
    return Tokens(*_merge(batch.offsets, entities, (starts, ends, cues.roles[words], cues.assertions[words])))


@compiled
def _merge(offsets: np.ndarray, entities: tuple, matches: tuple) -> np.ndarray:
    entity_starts, entity_ends, entity_roles = entities
    starts, ends, roles, assertions = matches
    words, inherited = _choose_words(entity_starts, entity_ends, starts, ends, roles)
    tokens = np.zeros((5, len(entity_starts) + len(words) + len(offsets)), np.int64)
    entity = next_word = note = 0
    for token in range(tokens.shape[1]):
        entity_start = entity_starts[entity] if entity < len(entity_starts) else offsets[-1]
        word_start = starts[words[next_word]] if next_word < len(words) else offsets[-1]
        assertion = 0
        if offsets[note] <= min(entity_start, word_start):
            start, end, role = offsets[note], offsets[note], SENTENCE_END
            note += 1
        elif entity_start < word_start:
            start, end, role = entity_start, entity_ends[entity], ENTITY | entity_roles[entity] | inherited[entity]
            entity += 1
        else:
            word = words[next_word]
            start, end, role, assertion = word_start, ends[word], roles[word], assertions[word]
            next_word += 1
        tokens[0, token], tokens[1, token], tokens[2, token], tokens[3, token] = start, end, role, assertion
        tokens[4, token] = start - tokens[1, token - 1] if token else 0
    return tokens


@compiled
def _choose_words(
    entity_starts: np.ndarray, entity_ends: np.ndarray, starts: np.ndarray, ends: np.ndarray, roles: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The matches that count, and the roles that each entity takes from its first word (食欲差, 放射痛).

    A word that overlaps an entity is part of its name (无力, 不适). An ignored word hides the words inside it.
    """
    inherited = np.zeros(len(entity_starts), np.int64)
    usable = np.ones(len(starts), np.bool_)
    entity = 0
    for match in range(len(starts)):
        while entity < len(entity_ends) and entity_ends[entity] <= starts[match]:
            entity += 1
        if entity < len(entity_starts) and entity_starts[entity] < ends[match]:
            usable[match] = roles[match] & IGNORED != 0
            if starts[match] == entity_starts[entity]:
                inherited[entity] |= roles[match] & (TOPIC | UNSITED)
    words = np.flatnonzero(usable)
    words = words[leftmost_longest(starts[words], ends[words])]
    return words[roles[words] & IGNORED == 0], inherited

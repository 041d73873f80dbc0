"""A batch as one stream of entities, cue words and headings, which is all that the assertion and site rules read."""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hf_cner.clinical.annotator import Reading
from hf_cner.clinical.context.cues import (
    ABSENT,
    ALLERGY,
    BACKWARD,
    BLANK,
    BODY_PART,
    CLAUSE_END,
    CLOSING,
    COLON,
    DESCRIPTION,
    DIAGNOSIS,
    DRUG,
    ENDS,
    ENTITY,
    FILLER,
    FINDING,
    GIVES,
    HEADING,
    IGNORED,
    ITEM,
    JOINER,
    LESION,
    LOOKS_AHEAD,
    LOOKS_BACK,
    MODIFIER,
    OPENING,
    OPERATION,
    ORDER,
    PRESENT,
    RELATIVE,
    SENTENCE,
    SIGN,
    STOP,
    SUMMARY,
    SYMPTOM,
    TEST,
    TOPIC,
    UNSITED,
    VERB,
    Cues,
    read_cues,
)
from hf_cner.clinical.headings import HeadingFinder, heading_finder
from hf_cner.model.compiling import compiled, compiled_part
from hf_cner.model.folding import NEWLINE, SPACE

TOKEN = np.dtype(
    [
        ("role", np.int64),  # the bits in cues.py
        ("start", np.int32),
        ("end", np.int32),
        ("gap", np.int32),  # how many unknown characters lie between this token and the one before
        ("assertion", np.int32),  # what a cue asserts
    ]
)
_ROLE_BITS = {
    "site": BODY_PART,
    "described": DESCRIPTION,
    "symptom": SYMPTOM,
    "sign": SIGN,
    "diagnosis": DIAGNOSIS,
    "drug": DRUG,
    "operation": OPERATION,
    "test": TEST,
    "examination": TEST,
}
_DOT, _SLASH, _LIST_COMMA, _ZERO, _NINE, _A, _Z = map(ord, "./、09az")


class Tokens(NamedTuple):
    """Spans that overlap make one token. A heading stands before and after each note, so no rule looks beyond it."""

    stream: np.ndarray  # of TOKEN, in text order
    holders: np.ndarray  # for each span, its token
    span_roles: np.ndarray


class TokenReader:
    """Call it through `reading.shared`."""

    def __init__(self, cues: Cues, find_headings: HeadingFinder) -> None:
        self._cues, self._find_headings = cues, find_headings

    def __call__(self, reading: Reading) -> Tokens:
        batch, spans, cues = reading.batch, reading.spans, self._cues
        span_roles = _label_roles(tuple(reading.roles[role].tobytes() for role in _ROLE_BITS))[spans.labels]

        # Each candidate is put at the position where it starts. Later ones replace earlier ones.
        places = np.zeros(len(batch.codes) + 1, TOKEN)
        is_entity = np.zeros(len(places), np.bool_)
        _cover(spans.starts, spans.ends, is_entity)
        words = cues.matcher.find_all(batch.codes, batch.offsets)
        _place_words(batch.codes, batch.offsets, is_entity, *words, cues.meanings, places)
        openings = np.full(len(batch.offsets), cues.OTHER_HEADING)
        for start, end, section in reading.shared(self._find_headings):
            meaning = cues.headings.get(section, cues.OTHER_HEADING)
            if start == end:
                openings[batch.offsets.searchsorted(start, "right") - 1] = meaning
            else:
                while end > start + 1 and is_entity[start:end].any():  # an entity there becomes the heading
                    end -= 1
                places[start] = cues.meanings[meaning, 0], start, end, 0, cues.meanings[meaning, 1]
        _place_entities(spans.starts, spans.ends, span_roles, places)

        stream = np.empty(len(places) + len(openings), TOKEN)
        stream = stream[: _line_up(batch.codes, batch.offsets, cues.meanings[openings], places, stream)]
        return Tokens(stream, stream["end"].searchsorted(spans.starts, "right"), span_roles)


_same_reader = lru_cache(maxsize=8)(TokenReader)


def token_reader(users_file: str | Path | None) -> TokenReader:
    """The same object for the same words, so that annotators share its work."""
    return _same_reader(read_cues(users_file), heading_finder(users_file))


@lru_cache(maxsize=64)
def _label_roles(masks: tuple[bytes, ...]) -> np.ndarray:
    bits = [np.frombuffer(mask, np.bool_) * bit for mask, bit in zip(masks, _ROLE_BITS.values(), strict=True)]
    return np.bitwise_or.reduce(bits) | ENTITY


@compiled
def _cover(starts: np.ndarray, ends: np.ndarray, is_entity: np.ndarray) -> None:
    position = 0
    for span in range(len(starts)):
        if position < starts[span]:
            position = starts[span]
        while position < ends[span]:
            is_entity[position] = True
            position += 1


@compiled
def _place_words(
    codes: np.ndarray,
    offsets: np.ndarray,
    is_entity: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    words: np.ndarray,
    meanings: np.ndarray,
    places: np.ndarray,
) -> None:
    """A word that overlaps an entity is part of its name (无力, 不适), so none hides a cue by reaching into one."""
    note = 0
    for match in range(len(starts)):
        start, end, role = starts[match], ends[match], meanings[words[match], 0]
        while offsets[note + 1] <= start:
            note += 1
        before = codes[start - 1] if start > offsets[note] and not is_entity[start - 1] else SPACE
        after = codes[end] if end < offsets[note + 1] and not is_entity[end] else SPACE
        last_but_one = codes[end - 2] if end - 2 >= offsets[note] else SPACE
        first: Any = np.int64(codes[start])  # as wide as the others, or `_is_latin` is compiled twice
        if _splits_latin(before, first, last_but_one, codes[end - 1], after):
            continue
        free_end = start
        while free_end < end and not is_entity[free_end]:
            free_end += 1
        place = places[start]
        if free_end == end or (role & IGNORED and free_end > start and not is_entity[end - 1]):
            place.role, place.end, place.assertion = role, free_end, meanings[words[match], 1]
        elif free_end == start:  # for the entity to take
            place.role |= role & (TOPIC | UNSITED | LESION)
            place.assertion = meanings[words[match], 1]


@compiled_part
def _splits_latin(before: int, first: int, last_but_one: int, last: int, after: int) -> bool:
    """Whether a match is only a piece of a Latin word or a number: ca in cap, the dot in E.coli, 0/ in 10/12."""
    if _is_latin(first) and (_is_latin(before) or (first <= _NINE and _DOT <= before <= _SLASH)):
        return True
    if last == _DOT or (last == _LIST_COMMA and first != last):
        return _is_latin(last_but_one) and _is_latin(after)
    return _A <= last <= _Z and _A <= after <= _Z


@compiled_part
def _is_latin(code: int) -> bool:
    return _ZERO <= code <= _NINE or _A <= code <= _Z


@compiled
def _place_entities(starts: np.ndarray, ends: np.ndarray, roles: np.ndarray, places: np.ndarray) -> None:
    """A token has the roles of its longest spans, and takes some from the words in it (食欲差, 放射痛, 青霉素过敏)."""
    span = 0
    while span < len(starts):
        start, end, longest, role, any_role = starts[span], ends[span], 0, 0, 0
        while span < len(starts) and starts[span] < end:
            length = ends[span] - starts[span]
            if length > longest:
                longest, role = length, 0
            if length == longest:
                role |= roles[span]
            if ends[span] > end:
                end = ends[span]
            any_role |= roles[span]
            span += 1
        token, assertion = places[start], PRESENT
        for position in range(start, end):
            role |= places[position].role & (LESION | UNSITED)
            if places[position].assertion == ALLERGY and (position == start or any_role & DRUG):
                # It is a cue too: for the drugs before it, and the one in it.
                role, assertion = ENTITY | BACKWARD | SUMMARY | (any_role & DRUG), ALLERGY
        if token.role & HEADING:
            role, assertion = ENTITY | token.role, token.assertion
        token.role, token.end, token.assertion = role | (token.role & TOPIC), end, assertion


@compiled
def _line_up(
    codes: np.ndarray, offsets: np.ndarray, openings: np.ndarray, places: np.ndarray, stream: np.ndarray
) -> int:
    """Write the tokens to `stream`, and count them. Blanks end a clause, unless they are mere spacing."""
    count = gap = 0
    for note in range(len(offsets)):
        position = offsets[note]
        has_subject: Any = np.bool_(False)  # with a literal, `_is_spacing` is compiled twice
        note_end = offsets[note + 1] if note + 1 < len(offsets) else position
        token = stream[count]
        token.role, token.assertion = openings[note, 0], openings[note, 1]
        token.start, token.end, token.gap = position, position, gap
        count += 1
        gap = 0
        while position < note_end:
            start, role, assertion = position, places[position].role, places[position].assertion
            previous = stream[count - 1].role if gap == 0 else 0
            is_joined = previous & (JOINER | SUMMARY | LOOKS_BACK) == JOINER and not stream[count - 1].gap
            is_idle_break = codes[position] == NEWLINE and (previous & COLON or is_joined) and not role & ENTITY
            if is_idle_break or (not role and codes[position] == SPACE):
                position += 1
                while position < note_end and codes[position] == SPACE and not places[position].role:
                    position += 1
                following = places[position].role if position < note_end else 0
                is_in_latin = gap > 0 and codes[start - 1] <= _Z
                if is_in_latin or _is_spacing(previous, following, has_subject):
                    continue
                role, assertion = CLAUSE_END | BLANK, 0
            elif role == 0 or role & IGNORED:
                position = places[position].end if role else position + 1
                gap += position - start
                continue
            else:
                position = places[position].end
                if role & TEST and position < note_end and _ZERO <= codes[position] <= _NINE:
                    role |= ENDS << ABSENT  # it has a result: 无杂音、心率80次、律不齐
            token = stream[count]
            token.role, token.assertion, token.start, token.end, token.gap = role, assertion, start, position, gap
            count += 1
            is_subject = role & (ENTITY | FINDING | COLON) != 0 or (gap > 0 and role & LOOKS_BACK != 0)
            has_subject, gap = is_subject or (has_subject and not role & STOP), 0
    return count


@compiled_part
def _is_spacing(previous: int, following: int, has_subject: bool) -> bool:
    """Whether the words on both sides of a blank belong together, as in 否认 高血压 or 发热 (-)."""
    if following & (STOP | JOINER | COLON | OPENING | CLOSING) and not following & ITEM:
        return True
    if previous & LOOKS_BACK and has_subject:  # 发热：无 咳嗽：有
        return False
    if following & LOOKS_BACK and previous & (ENTITY | FILLER) and not following & ENTITY:
        return True
    leads_on = (LOOKS_AHEAD ^ ORDER) | SENTENCE | RELATIVE | STOP | JOINER | COLON | OPENING | MODIFIER | VERB | GIVES
    return previous & leads_on != 0 and not previous & SUMMARY

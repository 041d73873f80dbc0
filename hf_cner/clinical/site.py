"""The body parts that each symptom description belongs to."""

import numpy as np

from hf_cner.clinical.cues import (
    ASSERTS,
    BODY_PART,
    CLOSING,
    DESCRIPTION,
    ELABORATES,
    ENTITY,
    IN_LIST,
    JOINER,
    OPENING,
    POINTS,
    SENTENCE_END,
    STOP,
    UNRELATED,
    UNSITED,
)
from hf_cner.clinical.tokens import Tokens
from hf_cner.model.compiling import compiled

MAX_SITES = 16  # keeps the output linear when a long list of body parts meets a long list of descriptions
_MAX_DISTANCE = 12  # characters from a body part to its description: 左上腹(突然出现剧烈)绞痛
_COMPARED = 8  # how much of a complaint is searched for the last character of a later description


@compiled
def find_sites(tokens: Tokens, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each token that is a description, a range of tokens whose body parts are its sites. It may be empty."""
    firsts, lasts = np.zeros(len(tokens.roles), np.int64), np.zeros(len(tokens.roles), np.int64)
    complaint = 0  # the sentence's latest description that has a site
    for token in range(len(tokens.roles)):
        if tokens.roles[token] & SENTENCE_END:
            complaint = 0
        if not tokens.roles[token] & DESCRIPTION:
            continue
        before = _entity_before(tokens, token)
        pointed_at = _body_part_after(tokens, token)
        if tokens.roles[before] & BODY_PART:
            firsts[token], lasts[token] = _far_end(tokens, before, -1), before + 1
        elif pointed_at:
            firsts[token], lasts[token] = pointed_at, _far_end(tokens, pointed_at, 1) + 1
        elif complaint and (before == complaint or _restates(tokens, codes, token, complaint)):
            firsts[token], lasts[token] = firsts[complaint], lasts[complaint]
        if lasts[token]:
            complaint = token
    return firsts, lasts


@compiled
def _entity_before(tokens: Tokens, description: int) -> int:
    """The entity that the description continues, within its clause, or 0."""
    is_listed = False
    for token in range(description - 1, -1, -1):
        role = tokens.roles[token]
        if tokens.starts[description] - tokens.ends[token] > _MAX_DISTANCE or role & (STOP | UNRELATED):
            break
        if role & ENTITY:
            # In 腹水、黄染 the body part has a finding of its own.
            return 0 if role & BODY_PART and is_listed else token
        if role & UNSITED and not tokens.roles[token - 1] & BODY_PART:
            break
        is_listed = role & JOINER != 0 and tokens.gaps[token] > 0
    return 0


@compiled
def _body_part_after(tokens: Tokens, description: int) -> int:
    """The body part in 疼痛位于上腹, or 0."""
    token = description + 1
    is_pointer = tokens.roles[token] & POINTS
    return token + 1 if is_pointer and tokens.roles[token + 1] & BODY_PART and not tokens.gaps[token + 1] else 0


@compiled
def _far_end(tokens: Tokens, body_part: int, step: int) -> int:
    """The other end of a list of body parts, such as 胸、背部."""
    token, count = body_part + step, 1
    while count < MAX_SITES and tokens.roles[token] & (BODY_PART | IN_LIST | OPENING | CLOSING):
        if tokens.roles[token] & (STOP | ASSERTS) or tokens.gaps[max(token, token - step)]:
            break
        if tokens.roles[token] & BODY_PART:
            body_part = token
            count += 1
        elif abs(token - body_part) > _MAX_DISTANCE:
            break
        token += step
    return body_part


@compiled
def _restates(tokens: Tokens, codes: np.ndarray, description: int, complaint: int) -> bool:
    """Whether the description says more about the complaint: 腹部不适，呈隐痛 or 腹痛，进食后疼痛加重."""
    before = tokens.roles[description - 1]
    if (before | tokens.roles[description]) & UNSITED or before & (ASSERTS | ENTITY):
        return False
    end = tokens.ends[complaint]
    ending = codes[max(tokens.starts[complaint], end - _COMPARED) : end]
    return before & ELABORATES != 0 or codes[tokens.ends[description] - 1] in ending

"""What cues of every reach have to know about a clause, and how they claim a token."""

import numpy as np

from hf_cner.clinical.context.cues import (
    ABSENT,
    BODY_PART,
    CARE,
    CLAUSE_END,
    CLOSING,
    COLON,
    ELABORATES,
    ENTITY,
    FAMILY,
    FILLER,
    FINDING,
    IN_LIST,
    ITEM,
    JOINER,
    LIST,
    LOOKS_BACK,
    MODIFIER,
    NORMAL,
    OPENING,
    SENTENCE_END,
    SIGN,
    STOP,
    SUMMARY,
    SYMPTOM,
    TOPIC,
    TRAILING,
)
from hf_cner.model.compiling import compiled_part

LONGEST_ITEM = 5  # characters in an item of a list, if it is no entity
STATEMENT, BARE_LIST, SUMMED_UP_LIST = range(3)  # 眩晕3天; 眩晕、复视; 眩晕等不适


@compiled_part
def claim(tokens: np.ndarray, token: int, cue: int, claims: np.ndarray) -> None:
    """A relative's finding stays theirs, however doubtful. Only a denial overrules that."""
    is_relatives = tokens[claims[token]].assertion == FAMILY and tokens[cue].assertion != FAMILY
    if not is_relatives or tokens[cue].assertion == ABSENT:
        claims[token] = cue


@compiled_part
def closes_phrase(tokens: np.ndarray, cue: int) -> bool:
    """Whether a word that can look either way looks back: 发热：无。, 肺癌可能（…）, or 发热：无咳嗽：有."""
    role, following = tokens[cue].role, tokens[cue + 1]
    if not role & LOOKS_BACK or following.gap:
        return False
    if tokens[cue - 1].role & COLON and tokens[cue - 2].role & ENTITY and not tokens[cue].gap:
        is_next_field = following.role & ENTITY and tokens[cue + 2].role & COLON and not tokens[cue + 2].gap
        if is_next_field or following.role & (OPENING | FILLER) == OPENING:
            return True
    if following.role & ITEM:  # 否认 1.发热 opens a list
        return tokens[cue].gap > 0 or not tokens[cue - 1].role & (SENTENCE_END | CLAUSE_END)
    closers = STOP | CLOSING | (OPENING | COLON if role & TRAILING else 0)
    is_list_comma = following.role & JOINER != 0 and following.end - following.start == 1  # 压痛-、反跳痛-
    return following.role & closers != 0 or (is_list_comma and not role & NORMAL)


@compiled_part
def rate_clause(tokens: np.ndarray, stop: int) -> int:
    """How plainly the clause after `stop` only names more findings, and says nothing of its own about them."""
    first = tokens[stop + 1]
    if first.role & TOPIC or (first.role & CARE and not tokens[stop - 1].role & CARE):
        return STATEMENT
    # 无压痛，双下肢水肿 has a new subject, and 无头晕，头痛 has not.
    has_subject = first.role & BODY_PART and (first.end - first.start > 1 or tokens[stop + 2].role & SIGN)
    rating = STATEMENT if has_subject else BARE_LIST
    token = stop + 1
    while True:
        role, gap, previous = tokens[token].role, tokens[token].gap, tokens[token - 1].role
        if gap and rating == SUMMED_UP_LIST:
            if role & STOP and not previous & JOINER:  # 病史10年
                return STATEMENT
        elif gap:
            is_whole_item = role & (JOINER | FILLER | SUMMARY | FINDING) and not previous & (SYMPTOM | SIGN)
            if gap > LONGEST_ITEM or not is_whole_item:
                return STATEMENT
            rating = STATEMENT  # unless a later word sums it up
        if role & STOP or (role & LIST and previous & SUMMARY):
            is_elaborated = role & CLAUSE_END and tokens[token + 1].role & ELABORATES and not tokens[token + 1].gap
            return STATEMENT if is_elaborated else rating
        if role & SUMMARY:
            rating = SUMMED_UP_LIST
        elif not role & IN_LIST and not (role & MODIFIER and rating == SUMMED_UP_LIST):
            return STATEMENT
        token += 1

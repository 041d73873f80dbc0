"""Cues that stand before their findings: 无, 否认, 考虑, 建议."""

import numpy as np

from hf_cner.clinical.context.clauses import (
    BARE_LIST,
    LONGEST_ITEM,
    STATEMENT,
    SUMMED_UP_LIST,
    claim,
    closes_phrase,
    rate_clause,
)
from hf_cner.clinical.context.cues import (
    ABSENT,
    ADJACENT,
    BLANK,
    BODY_PART,
    CANCELS,
    CARE,
    CLAUSE_END,
    CLOSING,
    COLON,
    DIAGNOSIS,
    DRUG,
    ENDS,
    ENTITY,
    EXCLUDES,
    FINDING,
    FORWARD,
    GIVES,
    HEADING,
    HYPOTHETICAL,
    ILLNESS,
    ITEM,
    JOINER,
    LAST_JOINER,
    LIST,
    LOOKS_AHEAD,
    MODIFIER,
    NORMAL,
    OPENING,
    ORDER,
    RELATIVE,
    SENTENCE,
    SENTENCE_END,
    SIGN,
    STOP,
    SUMMARY,
    SYMPTOM,
    TEST,
    TREATMENT,
    UNCERTAIN,
    UNRELATED,
    VERB,
)
from hf_cner.model.compiling import compiled, compiled_part


@compiled
def claim_ahead(tokens: np.ndarray, claims: np.ndarray) -> None:
    for cue in range(len(tokens) - 1):
        if tokens[cue].role & LOOKS_AHEAD and not closes_phrase(tokens, cue):
            _claim_scope(tokens, cue, claims)


@compiled_part
def _claim_scope(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    reach, assertion = tokens[cue].role, tokens[cue].assertion
    depth = 0
    has_object = reach & NORMAL != 0  # a finding has come, be it an entity or not
    is_numbered = False
    for token in range(cue + 1, len(tokens)):
        role, gap, previous = tokens[token].role, tokens[token].gap, tokens[token - 1].role
        depth += (role & OPENING != 0) - (role & CLOSING != 0)
        if depth < 0 or role & HEADING or (reach & ADJACENT and (gap or not role & (ENTITY | JOINER))):
            return
        if assertion == HYPOTHETICAL and role & (LOOKS_AHEAD | CLAUSE_END):
            aim = tokens[token + 1 if role & CLAUSE_END else token]
            if aim.role & EXCLUDES:  # 建议复查，排除肿瘤
                aim.assertion = UNCERTAIN
        if role & LOOKS_AHEAD:
            return

        if role & ITEM and not (gap or has_object) and (previous & (COLON | OPENING) or token == cue + 1):
            is_numbered = True  # 否认：1.发热 2.盗汗
        elif role & STOP and is_numbered:
            if not _numbering_goes_on(tokens, cue, token):
                return
        elif role & STOP:
            if not _passes_pause(tokens, cue, token, has_object):
                return
        elif role & COLON:
            if has_object or gap > LONGEST_ITEM:
                return
        elif role & (VERB | ENDS << assertion):
            if _ends_scope(tokens, cue, token, has_object):
                return
        elif role & ENTITY and _is_new_subject(tokens, cue, token, has_object):
            return
        elif role & ENTITY and _is_object(tokens, token, cue, claims):
            claim(tokens, token, cue, claims)
        has_object |= role & (ENTITY | FINDING | UNRELATED) != 0


@compiled_part
def _is_new_subject(tokens: np.ndarray, cue: int, entity: int, has_object: bool) -> bool:
    """Whether an entity is beyond the scope, though no word or punctuation has ended it."""
    reach, role, previous = tokens[cue].role, tokens[entity].role, tokens[entity - 1].role
    if role & TEST:  # a report goes on to the next test
        return has_object and not previous & (JOINER | STOP) and not reach & (TREATMENT | ORDER)
    if reach & NORMAL:  # 颅脑未见异常颈椎病
        return entity == cue + 1 and role & DIAGNOSIS != 0
    is_attribute = tokens[cue].assertion == ABSENT and tokens[cue - 1].role & VERB != 0  # 见无强化的结节
    return is_attribute and role & previous & SIGN != 0 and tokens[entity].gap <= 1


@compiled_part
def _ends_scope(tokens: np.ndarray, cue: int, word: int, has_object: bool) -> bool:
    """Not the cue's own verb (未诉有, 否认孕期有, 拒绝进一步行), nor an item of its list (建议随诊或手术)."""
    role = tokens[word].role
    if not role & (VERB | GIVES):
        return not tokens[word + 1].role & JOINER or tokens[word + 1].gap > 0
    if tokens[cue].role & VERB or (tokens[cue].role & TREATMENT and role & GIVES):
        return has_object or tokens[word - 1].role & SUMMARY != 0
    is_next = word == cue + 1 or tokens[word - 1].role & (MODIFIER | RELATIVE | SENTENCE | VERB) != 0
    return has_object or tokens[word].gap > 0 or not is_next


@compiled_part
def _is_object(tokens: np.ndarray, entity: int, cue: int, claims: np.ndarray) -> bool:
    """A doubt is not about a drug (考虑华法林所致), and a plan is not about the illness (为行肺癌化疗)."""
    role, reach = tokens[entity].role, tokens[cue].role
    if reach & ILLNESS:
        return not role & CARE
    if reach & ORDER and role & DRUG:
        return False
    if not reach & (TREATMENT | ORDER) or role & CARE or not role & (BODY_PART | SYMPTOM | SIGN | DIAGNOSIS):
        return True
    if role & (BODY_PART | SIGN | DIAGNOSIS):
        return role & BODY_PART != 0 and tokens[entity + 1].role & (CARE | UNRELATED) != 0  # 建议胃镜
    # A symptom's label may be wrong, where it is named as the thing given.
    is_listed = tokens[entity - 1].role & JOINER != 0 and claims[entity - 2] == cue
    is_named = entity == cue + 1 or tokens[entity - 1].role & GIVES != 0 or is_listed
    return is_named and not (tokens[entity].gap or tokens[entity + 1].role & (CARE | CANCELS))


@compiled_part
def _numbering_goes_on(tokens: np.ndarray, cue: int, stop: int) -> bool:
    if tokens[stop].role & ITEM:
        return tokens[cue].assertion != ABSENT or rate_clause(tokens, stop) != STATEMENT
    return tokens[stop + 1].role & STOP != 0


@compiled_part
def _passes_pause(tokens: np.ndarray, cue: int, stop: int, has_object: bool) -> bool:
    """Whether a list goes on past a comma or a blank: 无耳鸣，眩晕."""
    role, reach = tokens[stop].role, tokens[cue].role
    if role & (SENTENCE_END | ITEM) or not reach & (LIST | FORWARD):
        return False
    if not (has_object or 0 < tokens[stop].gap <= LONGEST_ITEM):
        return False
    # 及 and 等 mark a list's last item.
    last_joiner = tokens[stop - 3] if tokens[stop - 2].role & BODY_PART else tokens[stop - 2]
    is_complete = has_object and last_joiner.role & LAST_JOINER != 0
    is_open = (reach & LIST != 0 and not is_complete) or (role & BLANK != 0 and not has_object)
    return rate_clause(tokens, stop) >= (BARE_LIST if is_open else SUMMED_UP_LIST)

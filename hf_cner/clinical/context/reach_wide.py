"""Cues that reach through a section or a sentence: headings, relatives and conditions."""

import numpy as np

from hf_cner.clinical.context.clauses import STATEMENT, claim, rate_clause
from hf_cner.clinical.context.cues import (
    ABSENT,
    ADVICE,
    ALLERGY,
    BLANK,
    BODY_PART,
    CANCELS,
    CARE,
    CLAUSE_END,
    CLOSING,
    COLON,
    COMPANY,
    CONDITION,
    DIAGNOSIS,
    ENDS,
    ENDS_ANY,
    ENTITY,
    FAMILY,
    FILLER,
    GIVES,
    HAS,
    HEADING,
    ITEM,
    JOINER,
    LIST,
    MODIFIER,
    OPENING,
    OPERATION,
    RELATIVE,
    SECTION,
    SENTENCE,
    SENTENCE_END,
    SIGN,
    STOP,
    SYMPTOM,
    TEST,
    UNCERTAIN,
    VERB,
)
from hf_cner.model.compiling import compiled, compiled_part


@compiled
def claim_widely(tokens: np.ndarray, claims: np.ndarray) -> None:
    for cue in range(len(tokens) - 1):
        if tokens[cue].role & SECTION:
            _claim_section(tokens, cue, claims)
    for cue in range(len(tokens) - 1):
        role = tokens[cue].role
        if role & SENTENCE or (role & RELATIVE and _is_ill(tokens, cue)):
            _claim_sentence(tokens, cue, claims)
        if role & ADVICE and not (role & GIVES and role & CONDITION and _is_report(tokens, cue)):
            _claim_condition(tokens, cue, claims)


@compiled_part
def _claim_section(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    assertion = tokens[cue].assertion
    passed_over = 0
    if assertion == ALLERGY:  # 过敏史：青霉素（皮疹）
        passed_over = BODY_PART | SYMPTOM | SIGN | DIAGNOSIS | OPERATION | TEST
    elif assertion == UNCERTAIN:  # only the diagnoses of a differential diagnosis
        passed_over = BODY_PART | SYMPTOM | SIGN | CARE
    token = cue + 1
    while not _ends_section(tokens, token, assertion):
        previous = tokens[token - 1].role
        is_listed = previous & COLON or (previous & JOINER and claims[token - 2] == cue)
        if (is_listed and assertion == ALLERGY) or not tokens[token].role & passed_over:
            claims[token] = cue
        token += 1


@compiled_part
def _ends_section(tokens: np.ndarray, token: int, assertion: int) -> bool:
    role = tokens[token].role
    if role & HEADING or assertion != FAMILY:
        return role & HEADING != 0 or _ends_wide_scope(role, assertion)
    previous, following = tokens[token - 1].role, tokens[token + 1].role
    if tokens[token].gap or not previous & STOP:  # the patient may be mentioned: 与患者类似
        return False
    # An examination or a treatment may follow without a heading.
    is_patients = previous & SENTENCE_END and (role & (TEST | GIVES) or (role & BODY_PART and following & COLON))
    return is_patients != 0 or (_ends_wide_scope(role, assertion) and not following & RELATIVE)


@compiled_part
def _ends_wide_scope(role: int, assertion: int) -> bool:
    """The words that end every other scope (但, 因) are too weak here: 父亲因胃癌去世."""
    return role & ENDS << assertion != 0 and role & ENDS_ANY != ENDS_ANY


@compiled_part
def _is_ill(tokens: np.ndarray, relative: int) -> bool:
    """Whether the relative has what follows (母亲患, 父亲：胃癌), and is no witness (母亲诉) or company (与丈夫)."""
    before = tokens[relative - 1]
    if before.role & COMPANY and not tokens[relative].gap and not tokens[relative - 2].role & (RELATIVE | ENTITY):
        return False
    if before.assertion == ABSENT and before.role & LIST and not tokens[relative].gap:  # 否认家族中有类似疾病
        return False
    if tokens[relative].role & HAS:
        return True
    token, is_direct = relative + 1, True
    while True:
        role = tokens[token].role
        if role & (SENTENCE_END | ITEM | RELATIVE) or _ends_wide_scope(role, tokens[relative].assertion):
            return False
        is_direct = is_direct and not tokens[token].gap and not role & (STOP | VERB | GIVES)
        if role & (HAS | ENTITY):
            return role & (HAS | DIAGNOSIS) != 0 or is_direct or tokens[token - 1].role & OPENING != 0
        token += 1


@compiled_part
def _claim_sentence(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    assertion, depth = tokens[cue].assertion, 0
    for token in range(cue + 1, len(tokens)):
        role = tokens[token].role
        depth += (role & OPENING != 0) - (role & CLOSING != 0)
        if depth < 0 or role & HEADING or _ends_wide_scope(role, assertion):
            return
        if role & (SENTENCE_END | ITEM) and not tokens[token - 1].role & COLON:
            return
        if role & (SENTENCE | RELATIVE) and tokens[token].assertion == assertion:
            return
        if role & BLANK and tokens[token + 1].role & ENTITY and rate_clause(tokens, token) == STATEMENT:
            return
        claim(tokens, token, cue, claims)


@compiled_part
def _is_report(tokens: np.ndarray, cue: int) -> bool:
    """Whether 时口服 tells of the past, by its occasion (因肺炎住院时) or its outcome (胸痛时含服硝酸甘油可缓解)."""
    occasion = cue - 2 if tokens[cue - 1].role & (FILLER | MODIFIER) else cue - 1
    if tokens[occasion].role & (ENTITY | CARE) != ENTITY or tokens[occasion - 1].role & (HAS | CONDITION) == HAS:
        return True
    token = cue + 1
    while not tokens[token].role & (SENTENCE_END | ITEM | SENTENCE | ADVICE | CANCELS):
        token += 1
    return tokens[token].role & CANCELS != 0


@compiled_part
def _claim_condition(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    """Advice makes a condition of the clause before it, if that is marked as one: 出现发热请就诊, 发热时及时就医."""
    last = cue - 2 if tokens[cue - 1].role & CLAUSE_END and not tokens[cue].gap else cue - 1
    first, is_condition = last, tokens[cue].role & CONDITION != 0
    while not tokens[first].role & (STOP | ADVICE):
        is_condition = is_condition or tokens[first].role & CONDITION != 0
        first -= 1
    if last == first + 1 == cue - 1 and not (tokens[last].gap or tokens[cue].gap):  # 不适随诊
        is_condition = is_condition or tokens[last].role & (SYMPTOM | SIGN | DIAGNOSIS) == SYMPTOM
    if tokens[cue].role & GIVES:  # the drug is only for that case: 发热时口服布洛芬
        last = cue
        while not tokens[last + 1].role & (STOP | ADVICE | CLOSING):
            last += 1
    if is_condition:
        for token in range(first + 1, last + 1):
            claim(tokens, token, cue, claims)

"""Cues that stand after their findings: 消失, 可能, 过敏, and the answers of a form."""

import numpy as np

from hf_cner.clinical.context.clauses import claim, closes_phrase
from hf_cner.clinical.context.cues import (
    ABSENT,
    ALLERGY,
    ALTERNATIVE,
    ANSWER,
    ASSERTS,
    BACKWARD,
    BODY_PART,
    CANCELS,
    CARE,
    CLAUSE_END,
    CLOSING,
    COLON,
    DIAGNOSIS,
    DRUG,
    ENDS,
    ENDS_ANY,
    ENTITY,
    FILLER,
    FINDING,
    HYPOTHETICAL,
    IN_LIST,
    JOINER,
    LESION,
    LOOKS_AHEAD,
    LOOKS_BACK,
    MODIFIER,
    NORMAL,
    OPENING,
    OPERATION,
    SIGN,
    STOP,
    SUBJECT,
    SUMMARY,
    TEST,
    TOWARDS,
    TRAILING,
    TREATMENT,
    UNCERTAIN,
    UNEXPLAINED,
    UNRELATED,
    VERB,
)
from hf_cner.model.compiling import compiled, compiled_part

_LONGEST_QUESTION = 6  # tokens


@compiled
def claim_back(tokens: np.ndarray, claims: np.ndarray, answers: bool) -> None:
    """Let the cues that follow their findings claim them: either the answers, or all the others."""
    for cue in range(len(tokens) - 1):
        role = tokens[cue].role
        if not role & LOOKS_BACK:
            continue
        closes = closes_phrase(tokens, cue)
        if answers:
            is_answer = role & ANSWER != 0 or (role & SUBJECT != 0 and tokens[cue].assertion != UNCERTAIN)
            claims_list = closes and is_answer
        else:
            is_last = closes or not role & LOOKS_AHEAD
            reach = TRAILING if is_last and role & TRAILING else role & (UNEXPLAINED | SUBJECT | NORMAL)
            if reach or role & TRAILING:
                _claim_phrase_before(tokens, cue, claims, reach)
            claims_list = (is_last and role & BACKWARD != 0) or role & NORMAL != 0
        if claims_list:
            _claim_list_before(tokens, cue, claims)
        if claims_list and tokens[cue].assertion == ALLERGY:
            _claim_allergens(tokens, cue, claims)


@compiled_part
def _claim_list_before(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    """Claim the entities of one kind that are listed directly before the cue."""
    reach, assertion = tokens[cue].role, tokens[cue].assertion
    if reach & DRUG:  # 青霉素过敏 as one entity
        claim(tokens, cue, cue, claims)
    out_of_reach = 0
    if assertion == ALLERGY:
        out_of_reach = BODY_PART | SIGN | DIAGNOSIS | OPERATION
    elif reach & NORMAL:  # 心电图未见异常
        out_of_reach = CARE | DIAGNOSIS
    elif assertion == HYPOTHETICAL:  # 低剂量CT筛查
        out_of_reach = CARE
    elif reach & TREATMENT:  # 高血压未复查
        out_of_reach = DIAGNOSIS
    token = _before_question(tokens, cue)
    depth = kind = 0
    says_all = tokens[cue - 1].role & FILLER != 0 and tokens[cue - 1].end - tokens[cue - 1].start == 1  # 均阴性
    while not tokens[token + 1].gap:
        role = tokens[token].role
        depth += (role & CLOSING != 0) - (role & OPENING != 0)
        is_denied_allergy = not kind and role & DRUG and assertion == ABSENT  # 青霉素过敏：无
        if depth < 0 or not role & IN_LIST or (role & ASSERTS and not is_denied_allergy):
            return
        if role & ENTITY:
            if role & out_of_reach:
                return
            is_other_kind = kind and not role & BODY_PART and kind != role & (ENTITY | CARE)
            if is_other_kind and not (says_all and role & (DIAGNOSIS | TEST)):  # 咳嗽、HBsAg阴性
                return
            kind = kind or role & (ENTITY | CARE)
            claim(tokens, token, cue, claims)
        token -= 1


@compiled_part
def _claim_allergens(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    """After 对, the list may hold commas and unknown words (对海鲜，磺胺等物过敏), or be denied (对磺胺无过敏)."""
    if tokens[cue - 1].assertion == ABSENT and not tokens[cue].gap:
        cue -= 1
    first = cue - 1
    while tokens[first].role & (IN_LIST | CLAUSE_END | MODIFIER | VERB) and not tokens[first].role & BACKWARD:
        if tokens[first].role & CLAUSE_END and tokens[first].gap and tokens[first - 1].role & ENTITY:  # 对激素敏感，
            return
        first -= 1
    if tokens[first].role & TOWARDS:
        for token in range(first, cue):
            claim(tokens, token, cue, claims)


@compiled_part
def _before_question(tokens: np.ndarray, answer: int) -> int:
    """The token before the punctuation, question or field name that is answered: 发热吗？没有, 青霉素过敏史：无."""
    token = answer - 1
    while answer - token < _LONGEST_QUESTION and not tokens[token + 1].gap:
        role = tokens[token].role
        is_question = role & TRAILING and tokens[token].assertion == UNCERTAIN and tokens[answer].assertion != UNCERTAIN
        is_field = role & BACKWARD and role & SUMMARY and not role & DRUG and tokens[answer].assertion == ABSENT
        if not (is_question or is_field or role & (COLON | OPENING | FILLER | MODIFIER)):
            break
        token -= 1
    return token


@compiled_part
def _claim_phrase_before(tokens: np.ndarray, cue: int, claims: np.ndarray, reach: int) -> None:
    """Claim the body parts that the cue speaks of (肝、脾未见异常), as far back as another finding (胃癌无复发).

    A trailing cue speaks of the finding before it (胃癌可能), so it passes that one, and claims any kind of entity.
    """
    depth, is_trailing = 0, reach & (TRAILING | UNEXPLAINED) != 0
    may_pass_finding, has_claimed = is_trailing, False
    is_bracketed = is_trailing and tokens[cue - 1].role & OPENING and not tokens[cue].gap  # 肺癌（待排）
    for token in range(cue - 2 if is_bracketed else cue - 1, -1, -1):
        role = tokens[token].role
        depth += (role & CLOSING != 0) - (role & OPENING != 0)
        if role & (STOP | ASSERTS | VERB | CANCELS) or depth < 0 or (role & COLON and is_trailing):
            return
        is_adverb = is_trailing and role & ENDS_ANY == ENDS_ANY and tokens[token].end == tokens[cue].start  # 仍不除外
        if role & ENDS << tokens[cue].assertion and not is_adverb:
            return
        if role & TEST and tokens[cue].assertion == HYPOTHETICAL:  # 唐氏筛查低风险
            return
        if role & ALTERNATIVE and is_trailing:
            may_pass_finding = True
        elif role & (FINDING | UNRELATED) or (role & ENTITY and not role & BODY_PART):
            is_certain = reach & UNEXPLAINED and not role & (DIAGNOSIS | LESION)  # 发热待查
            if is_certain or not may_pass_finding:
                return
        elif role & JOINER and has_claimed and not tokens[token + 1].role & BODY_PART:
            return
        if role & ENTITY:
            claim(tokens, token, cue, claims)
            may_pass_finding, has_claimed = False, True

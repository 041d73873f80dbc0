"""Which cue decides each token. Every walk stops at the next cue of its own kind, so the time is linear."""

import numpy as np

from hf_cner.clinical.context.cues import (
    ABSENT,
    ADJACENT,
    ADVICE,
    ASSERTS,
    CANCELS,
    CARE,
    DRUG,
    ENDS,
    ENTITY,
    EXCLUDES,
    FAMILY,
    FINDING,
    GIVES,
    HEADING,
    HYPOTHETICAL,
    ILLNESS,
    JOINER,
    LOOKS_AHEAD,
    MODIFIER,
    OPERATION,
    ORDER,
    ORDERS,
    RELATIVE,
    SECTION,
    SENTENCE,
    SUMMARY,
    TRAILING,
    UNCERTAIN,
    UNRELATED,
)
from hf_cner.clinical.context.reach_ahead import claim_ahead
from hf_cner.clinical.context.reach_back import claim_back
from hf_cner.clinical.context.reach_wide import claim_widely
from hf_cner.model.compiling import compiled, compiled_part

_CANCEL_DISTANCE = 4  # unknown characters between a cue and the word that changes its sense
_LONGEST_CUE = 120  # characters, which keeps the output linear
_UNCLAIMED = -1  # the last token, which is a plain heading


def find_cues(stream: np.ndarray) -> np.ndarray:
    """For each token, a copy of the cue that decides its assertion. Where there is none, it asserts `present`."""
    tokens, claims = stream.copy(), np.full(len(stream), _UNCLAIMED)
    _settle_cues(tokens)
    # From the weakest claims to the strongest, which overwrite them.
    if np.bitwise_or.reduce(tokens["role"]) & (SECTION | SENTENCE | RELATIVE | ADVICE):  # most notes have none
        claim_widely(tokens, claims)
    wide_claims = claims.copy()
    claim_back(tokens, claims, answers=False)
    back_claims = claims.copy()
    claim_ahead(tokens, claims)
    claim_back(tokens, claims, answers=True)
    cues = tokens.take(claims)
    _show_whose_denial(tokens, claims, wide_claims, back_claims, cues)
    return cues


@compiled
def _show_whose_denial(
    tokens: np.ndarray, claims: np.ndarray, wide_claims: np.ndarray, back_claims: np.ndarray, cues: np.ndarray
) -> None:
    """Widen a denial to the word that makes it another person's: 父母无, 否认家族中, 否认糖尿病家族史, 无结核接触史."""
    for token in range(len(tokens)):
        cue = cues[token]
        if cue.assertion != ABSENT:
            continue
        whose = tokens[back_claims[token]]
        if whose.assertion != FAMILY and not (whose.assertion == HYPOTHETICAL and whose.role & SUMMARY):
            whose = tokens[wide_claims[token]]
            if whose.assertion != FAMILY:
                whose = tokens[claims[token] + 1]
                if not whose.role & RELATIVE or whose.start > tokens[token].start:
                    continue
        start, end = min(cue.start, whose.start), max(cue.end, whose.end)
        if not whose.role & HEADING and end - start <= _LONGEST_CUE:  # `section` shows a heading
            cue.start, cue.end = start, end


@compiled
def _settle_cues(tokens: np.ndarray) -> None:
    """Take the roles from cues that speak of no finding, and make one doubt of two negatives."""
    is_in_orders = False
    for number in range(1, len(tokens) - 1):
        previous, cue, following = tokens[number - 1], tokens[number], tokens[number + 1]
        if previous.role & HEADING:
            is_in_orders = previous.role & ORDERS != 0
        if not cue.role & LOOKS_AHEAD:
            continue
        is_given = previous.role & GIVES and not cue.gap and (following.gap or following.role & (DRUG | OPERATION))
        if cue.role & ORDER and not is_in_orders:
            cue.role &= ~ORDER
        elif is_given and cue.end - cue.start == 1:  # it begins a name: 予无环鸟苷
            cue.role = 0
        elif cue.role & ADJACENT and (following.start > cue.end or not following.role & ENTITY):  # 不停
            cue.role &= ~ADJACENT
        elif _is_cancelled(tokens, number):
            cue.role = ENDS << ABSENT | CANCELS
        elif cue.role & EXCLUDES:
            denial = tokens[number - 2 if previous.role & MODIFIER else number - 1]
            if denial.assertion == ABSENT and cue.start - denial.end <= _CANCEL_DISTANCE:  # 没有完全排除
                cue.role, cue.assertion, cue.start = ILLNESS | TRAILING, UNCERTAIN, denial.start
                denial.role = 0


@compiled_part
def _is_cancelled(tokens: np.ndarray, cue: int) -> bool:
    """无明显诱因, 未见好转, 排除化疗禁忌; but not where a list goes on: 无视力变化、头痛."""
    word, distance = cue + 1, tokens[cue + 1].gap
    while tokens[word].role & (MODIFIER | FINDING | UNRELATED | CARE) and not tokens[word].role & ASSERTS:
        word += 1
        distance += tokens[word].gap
    if not tokens[word].role & CANCELS or distance > _CANCEL_DISTANCE:
        return False
    return not tokens[word + 1].role & JOINER or tokens[word + 1].gap > 0 or tokens[word + 2].role & CANCELS != 0

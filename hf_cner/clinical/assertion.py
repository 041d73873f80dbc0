"""ConText-style assertion: each cue claims the entities in its scope."""

import numpy as np

from hf_cner.clinical.cues import (
    ASSERTS,
    BACKWARD,
    BODY_PART,
    CANCELS,
    CLAUSE_END,
    CLOSING,
    ENDS,
    ENDS_ANY,
    ENTITY,
    FINDING,
    FORWARD,
    IN_LIST,
    JOINER,
    LIST,
    OPENING,
    SENTENCE,
    SENTENCE_END,
    STOP,
    SUBJECT,
    TOPIC,
    TRAILING,
    UNRELATED,
    VERB,
)
from hf_cner.clinical.tokens import Tokens
from hf_cner.model.compiling import compiled

NO_CUE = 0  # the first token is a sentence end, which asserts `present`
_CANCEL_DISTANCE = 4  # 无(任何明显)诱因
_AHEAD = FORWARD | LIST | SENTENCE


@compiled
def find_cues(tokens: Tokens) -> np.ndarray:
    """For each token that is an entity, the token that decides its assertion.

    Each walk stops at the next cue of its own kind, so the time is linear.
    """
    decided_by = np.full(len(tokens.roles), NO_CUE)
    cues = [cue for cue, role in enumerate(tokens.roles) if role & ASSERTS and not _is_cancelled(tokens, cue)]
    # From the weakest claim to the strongest, which overwrites it.
    for cue in cues:
        if tokens.roles[cue] & SENTENCE:
            _claim_sentence(tokens, cue, decided_by)
    for cue in cues:
        role = tokens.roles[cue]
        is_last = not _looks_ahead(tokens, cue)
        if role & (SUBJECT | TRAILING):
            _claim_phrase_before(tokens, cue, decided_by, is_last and role & TRAILING != 0)
        if is_last and role & (BACKWARD | SUBJECT):
            _claim_list_before(tokens, cue, decided_by)
    for cue in cues:
        if tokens.roles[cue] & (FORWARD | LIST) and _looks_ahead(tokens, cue):
            _claim_ahead(tokens, cue, decided_by)
    return decided_by


@compiled
def _looks_ahead(tokens: Tokens, cue: int) -> bool:
    """A word that can look either way looks back when it closes its phrase: 发热：无。or 肺癌可能（…）."""
    role = tokens.roles[cue]
    closers = STOP | CLOSING | (OPENING if role & TRAILING else 0)
    return role & _AHEAD != 0 and (tokens.gaps[cue + 1] > 0 or not tokens.roles[cue + 1] & closers)


@compiled
def _is_cancelled(tokens: Tokens, cue: int) -> bool:
    """Whether the cue speaks of something other than a finding: 无明显诱因, 未见好转, 排除化疗禁忌."""
    if tokens.roles[cue] & SENTENCE or not tokens.roles[cue] & _AHEAD:
        return False
    after = cue + 2 if tokens.roles[cue + 1] & (FINDING | UNRELATED) else cue + 1
    if not tokens.roles[after] & CANCELS or tokens.starts[after] - tokens.ends[cue] > _CANCEL_DISTANCE:
        return False
    return not tokens.roles[after + 1] & JOINER or tokens.gaps[after + 1] > 0  # a list goes on: 无视力变化、头痛


@compiled
def _claim_sentence(tokens: Tokens, cue: int, decided_by: np.ndarray) -> None:
    own_end = ENDS << tokens.assertions[cue]
    for token in range(cue + 1, len(tokens.roles)):
        role = tokens.roles[token]
        # The words that end every scope (但, 因) are too weak for this one: 父亲因胃癌去世.
        if role & (SENTENCE_END | SENTENCE) or (role & own_end and role & ENDS_ANY != ENDS_ANY):
            return
        decided_by[token] = cue


@compiled
def _claim_ahead(tokens: Tokens, cue: int, decided_by: np.ndarray) -> None:
    ends = SENTENCE_END | FORWARD | LIST | ENDS << tokens.assertions[cue]
    depth = 0
    has_claimed = False
    for token in range(cue + 1, len(tokens.roles)):
        role = tokens.roles[token]
        depth += (role & OPENING != 0) - (role & CLOSING != 0)
        is_own_verb = (
            tokens.starts[token] == tokens.ends[cue] or tokens.roles[token - 1] & SENTENCE
        )  # 未诉有, 否认父母有
        if role & ends or depth < 0 or (role & VERB and not is_own_verb):
            return
        if role & CLAUSE_END and not (has_claimed and tokens.roles[cue] & LIST and _is_bare_list(tokens, token + 1)):
            return
        if role & ENTITY:
            decided_by[token] = cue
            has_claimed = True


@compiled
def _is_bare_list(tokens: Tokens, first: int) -> bool:
    """Whether the clause names entities and says nothing of its own about them."""
    if tokens.roles[first] & TOPIC:
        return False
    token = first
    while tokens.roles[token] & (ENTITY | IN_LIST) and not tokens.roles[token] & STOP and not tokens.gaps[token]:
        token += 1
    return tokens.roles[token] & STOP != 0 and not tokens.gaps[token]


@compiled
def _claim_list_before(tokens: Tokens, cue: int, decided_by: np.ndarray) -> None:
    token = cue - 1
    while tokens.roles[token] & (ENTITY | IN_LIST) and not tokens.roles[token] & ASSERTS and not tokens.gaps[token + 1]:
        decided_by[token] = cue
        token -= 1


@compiled
def _claim_phrase_before(tokens: Tokens, cue: int, decided_by: np.ndarray, is_trailing: bool) -> None:
    """Claim the body parts that the cue speaks of (肝、脾未见异常), as far back as another finding (胃癌无复发).

    A trailing cue speaks of the finding before it (胃癌可能), so it passes that one, and claims any kind of entity.
    """
    depth = 0
    has_claimed = False
    for token in range(cue - 1, -1, -1):
        role = tokens.roles[token]
        depth += (role & CLOSING != 0) - (role & OPENING != 0)
        if role & (STOP | ASSERTS | VERB | ENDS_ANY) or depth < 0:
            return
        if role & (FINDING | UNRELATED) and (has_claimed or not is_trailing):
            return
        if role & ENTITY:
            if not (is_trailing or role & BODY_PART):
                return
            decided_by[token] = cue
            has_claimed = True

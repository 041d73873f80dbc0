"""The body parts that each symptom description or sign belongs to."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from typing_extensions import TypedDict

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.context.cues import (
    ASSERTS,
    BODY_PART,
    CARE,
    CLOSING,
    COLON,
    DESCRIPTION,
    ELABORATES,
    ENTITY,
    FILLER,
    ITEM,
    JOINER,
    LOOKS_AHEAD,
    OPENING,
    POINTS,
    SENTENCE_END,
    SIGN,
    STOP,
    SYMPTOM,
    TEST,
    UNRELATED,
    UNSITED,
    VERB,
    WITHIN,
)
from hf_cner.clinical.context.tokens import TokenReader, token_reader
from hf_cner.data.fields import Column, Field
from hf_cner.model.compiling import compiled, compiled_part

MAX_SITES = 16  # keeps the output linear when a long list of body parts meets a long list of descriptions
_SYMPTOM_DISTANCE = 12  # characters from a body part to its description: 左上腹(突然出现剧烈)绞痛
_SIGN_DISTANCE = 36  # to a sign, whose size may come between
_SUBJECT_DISTANCE = 50  # to a sign in a later clause
_COMPARED = 8  # how much of a complaint is searched for the last character of a later description
_Integer = Any  # np.int64 in place of a literal spares Numba a second compilation of a callee
_LINK = np.dtype(
    [
        ("part", np.int64),  # the span of the last body part in the token, plus one
        ("is_described", np.bool_),
        ("first", np.int64),  # the range of tokens whose body parts are this token's sites
        ("last", np.int64),
    ],
    align=True,
)


class Site(TypedDict):
    start: int
    end: int
    text: str


def _site_cell(sites: list[Site]) -> str | None:
    return "、".join(site["text"] for site in sites) or None


class SiteRules(Annotator):
    fields = (Field("site", list[Site], (Column("site", "string", "部位", _site_cell),)),)

    def __init__(self, settings: Settings) -> None:
        self._find_sites = site_finder(settings.cues)

    def __call__(self, reading: Reading) -> Columns:
        starts, ends, texts = reading.columns["start"], reading.columns["end"], reading.columns["text"]
        sites: list[list[Site]] = [[] for _ in starts]
        for span, part in reading.shared(self._find_sites):
            sites[span].append({"start": starts[part], "end": ends[part], "text": texts[part]})
        return {"site": sites}


class SiteFinder:
    """Call it through `reading.shared`. It gives the numbers of a span and of one of its sites, in text order."""

    def __init__(self, read_tokens: TokenReader) -> None:
        self._read_tokens = read_tokens

    def __call__(self, reading: Reading) -> list[tuple[int, int]]:
        stream, holders, roles = reading.shared(self._read_tokens)
        links, pairs = np.zeros(len(stream), _LINK), np.empty((2, MAX_SITES * len(roles)), np.int64)
        _look_inside(reading.spans.ends, roles, holders, links)
        _link(stream, reading.batch.codes, links)
        count = _pair_up(reading.spans.ends, roles, holders, links, pairs)
        return list(zip(*pairs[:, :count].tolist(), strict=True))


_same_finder = lru_cache(maxsize=8)(SiteFinder)


def site_finder(users_file: str | Path | None) -> SiteFinder:
    """The same object for the same words, so that annotators share its work."""
    return _same_finder(token_reader(users_file))


@compiled
def _look_inside(ends: np.ndarray, roles: np.ndarray, holders: np.ndarray, links: np.ndarray) -> None:
    for span in range(len(roles)):
        link = links[holders[span]]
        if roles[span] & DESCRIPTION:
            link.is_described = True
        elif roles[span] & BODY_PART and (not link.part or ends[span] > ends[link.part - 1]):
            link.part = span + 1


@compiled
def _link(tokens: np.ndarray, codes: np.ndarray, links: np.ndarray) -> None:
    complaint: _Integer = np.int64(0)  # the sentence's latest description that has a site
    subject = 0  # the body part that opened the latest clause to have one
    clause = 0  # the first token of this clause
    for token in range(len(tokens)):
        role, link = tokens[token].role, links[token]
        if role & (SENTENCE_END | ITEM) or (role & CARE and tokens[token + 1].role & COLON):
            complaint, subject = np.int64(0), 0
        elif role & (TEST | COLON) or tokens[token].start - tokens[subject].end > _SUBJECT_DISTANCE:
            subject = 0
        if role & STOP:
            clause = token + 1
        elif role & BODY_PART and (subject < clause or tokens[token - 1].role & JOINER):
            opens_clause = token == clause or subject >= clause or not tokens[token].gap
            subject = token if opens_clause else 0
        elif role & SIGN and token == clause and link.part:
            subject = token
        if not link.is_described:
            continue

        before = _entity_before(tokens, token)
        first = last = 0
        if link.part:
            first = last = token
        elif tokens[before].role & BODY_PART:
            first = last = before
        elif tokens[token + 1].role & POINTS and tokens[token + 2].role & BODY_PART and not tokens[token + 2].gap:
            link.first, link.last = token + 2, _far_end(tokens, token + 2, np.int64(1)) + 1
        elif complaint and _goes_on(tokens, codes, token, before, complaint):
            link.first, link.last = links[complaint].first, links[complaint].last
        elif role & SIGN and subject and not role & UNSITED and _has_no_subject(tokens, clause):
            first = last = subject
        if last:
            link.first, link.last = _far_end(tokens, first, np.int64(-1)), last + 1
        if link.last:
            complaint = token
            subject = 0 if role & SYMPTOM and not role & SIGN else subject


@compiled_part
def _entity_before(tokens: np.ndarray, description: int) -> int:
    """The entity that the description continues, within its clause, or 0."""
    reach = _SIGN_DISTANCE if tokens[description].role & SIGN else _SYMPTOM_DISTANCE
    is_listed = False
    for token in range(description - 1, -1, -1):
        role = tokens[token].role
        if tokens[description].start - tokens[token].end > reach or role & (STOP | UNRELATED):
            break
        if role & ENTITY:
            # In 腹水、黄染 the body part has a finding of its own.
            return 0 if role & BODY_PART and is_listed else token
        if role & UNSITED and not tokens[token - 1].role & BODY_PART:
            break
        is_listed = role & JOINER != 0 and tokens[token].gap > 0
    return 0


@compiled_part
def _has_no_subject(tokens: np.ndarray, clause: int) -> bool:
    """Whether the clause goes on about an earlier body part: 双肺呼吸音清，未闻及啰音."""
    return not tokens[clause].gap and tokens[clause].role & (VERB | LOOKS_AHEAD | WITHIN | ELABORATES) != 0


@compiled_part
def _far_end(tokens: np.ndarray, body_part: int, step: _Integer) -> int:
    """The other end of a list of body parts, such as 胸、背部."""
    token, count = body_part + step, 1
    while count < MAX_SITES and tokens[token].role & (BODY_PART | JOINER | FILLER | OPENING | CLOSING):
        if tokens[token].role & (STOP | ASSERTS) or tokens[token + 1 if step < 0 else token].gap:
            break
        if tokens[token].role & BODY_PART:
            body_part = token
            count += 1
        elif (token - body_part) * step > _SYMPTOM_DISTANCE:
            break
        token += step
    return body_part


@compiled_part
def _goes_on(tokens: np.ndarray, codes: np.ndarray, description: int, entity_before: int, complaint: _Integer) -> bool:
    """Whether the description says more about the complaint: 腹痛、胀; 腹部不适，呈隐痛; 腹痛，进食后疼痛加重."""
    if tokens[complaint].role & SYMPTOM and not tokens[description].role & SYMPTOM:  # 无腹痛、黄疸
        return False
    if entity_before == complaint:
        return True
    before = tokens[description - 1].role
    if (before | tokens[description].role) & UNSITED or before & (LOOKS_AHEAD | ENTITY):
        return False
    position = tokens[complaint].end - 1
    while position >= tokens[complaint].start and position >= tokens[complaint].end - _COMPARED:
        if codes[position] == codes[tokens[description].end - 1]:
            return True
        position -= 1
    return before & ELABORATES != 0


@compiled
def _pair_up(ends: np.ndarray, roles: np.ndarray, holders: np.ndarray, links: np.ndarray, pairs: np.ndarray) -> int:
    """Write the spans that have a site to `pairs[0]`, and their sites to `pairs[1]`. Count them."""
    count = 0
    latest = -1  # the latest body part, leaving out those inside another
    for span in range(len(roles)):
        holder = holders[span]
        if roles[span] & BODY_PART and (latest < 0 or ends[span] > ends[latest]):
            latest = span
        if not roles[span] & DESCRIPTION:
            continue
        for token in range(links[holder].first, links[holder].last):
            if links[token].part:
                is_nearer = token == holder and latest >= 0 and holders[latest] == holder  # 头痛腹胀 as one diagnosis
                pairs[0, count], pairs[1, count] = span, latest if is_nearer else links[token].part - 1
                count += 1
    return count

"""How far each kind of cue reaches. Every walk stops at the next cue of its own kind, so the time is linear."""

import numpy as np

from hf_cner.clinical.cues import (
    ABSENT,
    ADJACENT,
    ADVICE,
    ALLERGY,
    ALTERNATIVE,
    ANSWER,
    ASSERTS,
    BACKWARD,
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
    DRUG,
    ELABORATES,
    ENDS,
    ENDS_ANY,
    ENTITY,
    EXCLUDES,
    FAMILY,
    FILLER,
    FINDING,
    FORWARD,
    GIVES,
    HAS,
    HEADING,
    HYPOTHETICAL,
    ILLNESS,
    IN_LIST,
    ITEM,
    JOINER,
    LAST_JOINER,
    LESION,
    LIST,
    LOOKS_AHEAD,
    LOOKS_BACK,
    MODIFIER,
    NORMAL,
    OPENING,
    OPERATION,
    ORDER,
    ORDERS,
    RELATIVE,
    SECTION,
    SENTENCE,
    SENTENCE_END,
    SIGN,
    STOP,
    SUBJECT,
    SUMMARY,
    SYMPTOM,
    TEST,
    TOPIC,
    TRAILING,
    TREATMENT,
    UNCERTAIN,
    UNEXPLAINED,
    UNRELATED,
    VERB,
)
from hf_cner.model.compiling import compiled

_CANCEL_DISTANCE = 4  # 无(任何明显)诱因
_LONGEST_ITEM = 5  # of a list, if it is no entity
_UNCLAIMED = -1
_STATEMENT, _BARE_LIST, _SUMMED_UP_LIST = range(3)  # 眩晕3天; 眩晕、复视; 眩晕等不适


def find_cues(stream: np.ndarray) -> np.ndarray:
    """For each token, a copy of the cue that decides its assertion. Where there is none, it asserts `present`."""
    tokens = stream.copy()  # idle cues lose their roles
    claims = np.full(len(tokens), _UNCLAIMED)  # the last token is a plain heading
    _drop_idle_cues(tokens)
    # From the weakest claims to the strongest, which overwrite them.
    if np.bitwise_or.reduce(tokens["role"]) & (SECTION | SENTENCE | RELATIVE | ADVICE):
        _claim_widely(tokens, claims)
    _claim_nearby(tokens, claims)
    return tokens.take(claims)


@compiled
def _drop_idle_cues(tokens: np.ndarray) -> None:
    """Take the roles from cues that speak of no finding."""
    is_in_orders = False
    for cue in range(len(tokens) - 1):
        role, following = tokens[cue].role, tokens[cue + 1]
        if role & HEADING:
            is_in_orders = role & ORDERS != 0
        if role & ORDER and not is_in_orders:
            tokens[cue].role = role & ~ORDER
        elif role & LOOKS_AHEAD:
            denial = tokens[cue - 1]
            if role & EXCLUDES and denial.assertion == ABSENT and tokens[cue].gap <= _CANCEL_DISTANCE:
                # Two negatives make one doubt: 没有完全排除.
                tokens[cue].role, tokens[cue].assertion, tokens[cue].start = ILLNESS | TRAILING, UNCERTAIN, denial.start
                denial.role = 0
            # What is given or done is a name, whatever it begins with: 予无环鸟苷.
            is_one_character = tokens[cue].end - tokens[cue].start == 1
            is_name = following.gap or following.role & (DRUG | OPERATION)
            if is_one_character and tokens[cue - 1].role & GIVES and not tokens[cue].gap and is_name:
                tokens[cue].role = 0
            elif role & ADJACENT and (following.start > tokens[cue].end or not following.role & ENTITY):
                tokens[cue].role = role & ~ADJACENT
            elif _is_cancelled(tokens, cue):
                tokens[cue].role = ENDS << ABSENT | CANCELS


@compiled
def _is_cancelled(tokens: np.ndarray, cue: int) -> bool:
    """无明显诱因, 未见好转, 排除化疗禁忌; but not where a list goes on: 无视力变化、头痛."""
    word, distance = cue + 1, tokens[cue + 1].gap
    while tokens[word].role & (MODIFIER | FINDING | UNRELATED | CARE) and not tokens[word].role & ASSERTS:
        word += 1
        distance += tokens[word].gap
    if not tokens[word].role & CANCELS or distance > _CANCEL_DISTANCE:
        return False
    return not tokens[word + 1].role & JOINER or tokens[word + 1].gap > 0 or tokens[word + 2].role & CANCELS != 0


@compiled
def _claim_widely(tokens: np.ndarray, claims: np.ndarray) -> None:
    for cue in range(len(tokens) - 1):
        if tokens[cue].role & SECTION:
            _claim_section(tokens, cue, claims)
    for cue in range(len(tokens) - 1):
        role = tokens[cue].role
        if role & SENTENCE or (role & RELATIVE and _is_ill(tokens, cue)):
            _claim_sentence(tokens, cue, claims)
        if role & ADVICE:
            _claim_condition(tokens, cue, claims)


@compiled
def _claim_nearby(tokens: np.ndarray, claims: np.ndarray) -> None:
    for cue in range(len(tokens) - 1):
        role = tokens[cue].role
        if role & LOOKS_BACK:
            is_last = _closes_phrase(tokens, cue) or not role & LOOKS_AHEAD
            is_trailing = (is_last and role & TRAILING != 0) or role & UNEXPLAINED != 0
            if is_trailing or role & (SUBJECT | NORMAL):
                _claim_phrase_before(tokens, cue, claims, is_trailing)
            if (is_last and role & BACKWARD) or role & NORMAL:
                _claim_list_before(tokens, cue, claims)
    for cue in range(len(tokens) - 1):
        if tokens[cue].role & LOOKS_AHEAD and not _closes_phrase(tokens, cue):
            _claim_ahead(tokens, cue, claims)
    for cue in range(len(tokens) - 1):
        role = tokens[cue].role
        is_answer = role & ANSWER or (role & SUBJECT and tokens[cue].assertion != UNCERTAIN)
        if is_answer and _closes_phrase(tokens, cue):
            _claim_list_before(tokens, cue, claims)


@compiled
def _closes_phrase(tokens: np.ndarray, cue: int) -> bool:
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
    return following.role & closers != 0 or (
        following.role & JOINER != 0 and following.end - following.start == 1 and not role & NORMAL
    )


@compiled
def _claim(tokens: np.ndarray, token: int, cue: int, claims: np.ndarray) -> None:
    """A relative's finding stays theirs, however doubtful. Only a denial overrules that."""
    if tokens[claims[token]].assertion != FAMILY or tokens[cue].assertion == ABSENT or tokens[cue].assertion == FAMILY:
        claims[token] = cue


@compiled
def _claim_section(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    assertion = tokens[cue].assertion
    passed_over = 0
    if assertion == ALLERGY:  # 过敏史：青霉素（皮疹）
        passed_over = BODY_PART | SYMPTOM | SIGN | DIAGNOSIS | OPERATION | TEST
    elif assertion == UNCERTAIN:
        passed_over = BODY_PART | SYMPTOM | SIGN | CARE
    token = cue + 1
    while not tokens[token].role & HEADING:
        role = tokens[token].role
        previous, following = tokens[token - 1].role, tokens[token + 1].role
        is_end = role & ENDS << assertion != 0 and role & ENDS_ANY != ENDS_ANY
        if assertion == FAMILY:
            # It may mention the patient (与患者类似, 患者父亲). An examination may follow it without a heading.
            is_examination = role & TEST != 0 or (role & BODY_PART != 0 and following & COLON != 0)
            is_end = (is_end and previous & STOP != 0 and not following & RELATIVE) or (
                is_examination and previous & SENTENCE_END != 0
            )
            is_end = is_end and not tokens[token].gap
        if is_end:
            return
        if not role & passed_over or (role & SYMPTOM and previous & COLON and assertion == ALLERGY):
            claims[token] = cue
        token += 1


@compiled
def _is_ill(tokens: np.ndarray, relative: int) -> bool:
    """Whether the relative has what follows (母亲患, 父亲：胃癌), and is no witness (母亲诉) or company (与丈夫)."""
    before = tokens[relative - 1]
    if before.role & COMPANY and not tokens[relative].gap and not tokens[relative - 2].role & (RELATIVE | ENTITY):
        return False
    if tokens[relative].role & HAS:
        return True
    token, is_direct = relative + 1, True
    while True:
        role = tokens[token].role
        if role & (SENTENCE_END | ITEM | RELATIVE) or (role & ENDS << FAMILY and role & ENDS_ANY != ENDS_ANY):
            return False
        is_direct = is_direct and not tokens[token].gap and not role & (STOP | VERB | GIVES)
        if role & (HAS | ENTITY):
            return role & (HAS | DIAGNOSIS) != 0 or is_direct or tokens[token - 1].role & OPENING != 0
        token += 1


@compiled
def _claim_sentence(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    own_end = ENDS << tokens[cue].assertion
    token = cue + 1
    while True:
        role = tokens[token].role
        # The words that end every scope (但, 因) are too weak for this one: 父亲因胃癌去世.
        if role & own_end and role & ENDS_ANY != ENDS_ANY:
            return
        if role & (SENTENCE_END | ITEM) and not tokens[token - 1].role & COLON:
            return
        if role & HEADING or (role & (SENTENCE | RELATIVE) and tokens[token].assertion == tokens[cue].assertion):
            return
        if role & BLANK and tokens[token + 1].role & ENTITY and _rate_clause(tokens, token) == _STATEMENT:
            return
        _claim(tokens, token, cue, claims)
        token += 1


@compiled
def _claim_condition(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    """Advice makes a condition of the clause before it, if that is marked as one: 出现发热请就诊, 发热时及时就医."""
    last = cue - 2 if tokens[cue - 1].role & CLAUSE_END and not tokens[cue].gap else cue - 1
    first, is_condition = last, tokens[cue].role & CONDITION != 0
    while not tokens[first].role & (STOP | ADVICE):
        is_condition = is_condition or tokens[first].role & CONDITION != 0
        first -= 1
    if is_condition:
        for token in range(first + 1, last + 1):
            _claim(tokens, token, cue, claims)


@compiled
def _claim_ahead(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    reach, assertion = tokens[cue].role, tokens[cue].assertion
    depth = 0
    has_object = reach & NORMAL != 0  # a finding has come, be it an entity or not
    is_numbered = False
    for token in range(cue + 1, len(tokens)):
        role, gap, previous = tokens[token].role, tokens[token].gap, tokens[token - 1].role
        depth += (role & OPENING != 0) - (role & CLOSING != 0)
        if depth < 0 or role & HEADING or (reach & ADJACENT and (gap or not role & ENTITY)):
            return
        if assertion == HYPOTHETICAL and role & (LOOKS_AHEAD | CLAUSE_END):
            aim = tokens[token + 1 if role & CLAUSE_END else token]
            if aim.role & EXCLUDES:  # 建议复查，排除肿瘤
                aim.assertion = UNCERTAIN
        if role & LOOKS_AHEAD:
            return

        if role & ITEM and (previous & COLON or (token == cue + 1 and not (gap or has_object))):  # 否认：1.发热 2.盗汗
            is_numbered = True
        elif role & STOP:
            if not (
                _numbering_goes_on(tokens, cue, token) if is_numbered else _passes_pause(tokens, cue, token, has_object)
            ):
                return
        elif role & COLON:
            if has_object or gap > _LONGEST_ITEM:
                return
        elif role & (VERB | ENDS << assertion):
            if _ends_scope(tokens, cue, token, has_object):
                return
        elif role & TEST and has_object and not previous & (JOINER | STOP) and not reach & (TREATMENT | ORDER):
            return  # a report without punctuation goes on to the next test
        elif role & ENTITY and _is_object(tokens, token, cue, claims):
            _claim(tokens, token, cue, claims)
        has_object |= role & (ENTITY | FINDING | UNRELATED) != 0


@compiled
def _ends_scope(tokens: np.ndarray, cue: int, word: int, has_object: bool) -> bool:
    """Not the cue's own verb (未诉有, 否认曾患, 拒绝进一步行), nor an item of its list (建议随诊或手术)."""
    role = tokens[word].role
    if not role & (VERB | GIVES):
        return not tokens[word + 1].role & JOINER or tokens[word + 1].gap > 0
    if tokens[cue].role & TREATMENT and role & GIVES:
        return has_object
    is_next = word == cue + 1 or tokens[word - 1].role & (MODIFIER | RELATIVE | VERB) != 0
    return has_object or tokens[word].gap > 0 or not is_next


@compiled
def _is_object(tokens: np.ndarray, entity: int, cue: int, claims: np.ndarray) -> bool:
    """A doubt is not about a drug (考虑华法林所致), and a plan is not about the illness (为行肺癌化疗)."""
    role, reach = tokens[entity].role, tokens[cue].role
    if reach & ILLNESS:
        return not role & CARE
    if not reach & (TREATMENT | ORDER) or role & CARE or not role & (BODY_PART | SYMPTOM | SIGN | DIAGNOSIS):
        return True
    names_care = tokens[entity + 1].role & (CARE | UNRELATED) != 0
    if role & (BODY_PART | SIGN | DIAGNOSIS):
        return names_care and role & BODY_PART != 0  # 建议胃镜
    # A symptom's label may be wrong, where it is named as the thing given.
    is_listed = tokens[entity - 1].role & JOINER != 0 and claims[entity - 2] == cue
    is_named = entity == cue + 1 or tokens[entity - 1].role & GIVES != 0 or is_listed
    return is_named and not (tokens[entity].gap or names_care or tokens[entity + 1].role & CANCELS)


@compiled
def _numbering_goes_on(tokens: np.ndarray, cue: int, stop: int) -> bool:
    if tokens[stop].role & ITEM:
        return tokens[cue].assertion != ABSENT or _rate_clause(tokens, stop) != _STATEMENT
    return tokens[stop + 1].role & STOP != 0


@compiled
def _passes_pause(tokens: np.ndarray, cue: int, stop: int, has_object: bool) -> bool:
    """Whether a list goes on past a comma or a blank: 无耳鸣，眩晕."""
    role, reach = tokens[stop].role, tokens[cue].role
    if role & (SENTENCE_END | ITEM) or not reach & (LIST | FORWARD):
        return False
    if not (has_object or 0 < tokens[stop].gap <= _LONGEST_ITEM):
        return False
    # 及 and 等 mark a list's last item.
    last_joiner = tokens[stop - 3] if tokens[stop - 2].role & BODY_PART else tokens[stop - 2]
    is_complete = has_object and last_joiner.role & LAST_JOINER != 0
    is_open = (reach & LIST != 0 and not is_complete) or (role & BLANK != 0 and not has_object)
    return _rate_clause(tokens, stop) >= (_BARE_LIST if is_open else _SUMMED_UP_LIST)


@compiled
def _rate_clause(tokens: np.ndarray, stop: int) -> int:
    """How plainly the clause after `stop` only names more findings, and says nothing of its own about them."""
    first = tokens[stop + 1]
    if first.role & TOPIC or (first.role & CARE and not tokens[stop - 1].role & CARE):
        return _STATEMENT
    # 无压痛，双下肢水肿 has a new subject, and 无头晕，头痛 has not.
    has_subject = first.role & BODY_PART and (first.end - first.start > 1 or tokens[stop + 2].role & SIGN)
    rating = _STATEMENT if has_subject else _BARE_LIST
    token = stop + 1
    while True:
        role, gap, previous = tokens[token].role, tokens[token].gap, tokens[token - 1].role
        if gap and rating == _SUMMED_UP_LIST:
            if role & STOP and not previous & JOINER:  # 病史10年
                return _STATEMENT
        elif gap:
            is_unknown_item = gap <= _LONGEST_ITEM and role & (IN_LIST | FINDING) and not previous & (SYMPTOM | SIGN)
            if not is_unknown_item:
                return _STATEMENT
            rating = _STATEMENT
        if role & STOP or (role & LIST and previous & SUMMARY):
            is_elaborated = role & CLAUSE_END and tokens[token + 1].role & ELABORATES and not tokens[token + 1].gap
            return _STATEMENT if is_elaborated else rating
        if role & SUMMARY:
            rating = _SUMMED_UP_LIST
        elif not role & (
            ENTITY | FINDING | IN_LIST | OPENING | CLOSING | (MODIFIER if rating == _SUMMED_UP_LIST else 0)
        ):
            return _STATEMENT
        token += 1


@compiled
def _claim_list_before(tokens: np.ndarray, cue: int, claims: np.ndarray) -> None:
    reach, assertion = tokens[cue].role, tokens[cue].assertion
    token = cue - 1
    if reach & DRUG:  # 青霉素过敏 as one entity
        _claim(tokens, cue, cue, claims)
    while tokens[token].role & (COLON | OPENING | FILLER) and not tokens[token + 1].gap:
        token -= 1
    # A question, or the name of a form's field: 发热吗？没有, 青霉素过敏史：无.
    while tokens[token].role & (TRAILING | BACKWARD) and reach & (ANSWER | SUBJECT | BACKWARD) and token >= cue - 4:
        is_asked = tokens[token].assertion == UNCERTAIN
        if not (is_asked or (assertion == ABSENT and tokens[token].role & SUMMARY)) or tokens[token + 1].gap:
            return
        if tokens[token].role & ENTITY:
            _claim(tokens, token, cue, claims)
        token -= 1
    depth = kind = 0
    while not tokens[token + 1].gap:
        role = tokens[token].role
        depth += (role & CLOSING != 0) - (role & OPENING != 0)
        if depth < 0 or role & ASSERTS or not role & (ENTITY | FINDING | IN_LIST | OPENING | CLOSING):
            return
        if role & ENTITY:
            if reach & NORMAL and role & (CARE | DIAGNOSIS):
                return
            if assertion == ALLERGY and role & (BODY_PART | SIGN | DIAGNOSIS | OPERATION):
                return
            if kind and not role & BODY_PART and kind != role & (ENTITY | CARE):  # 咳嗽、HBsAg阴性
                return
            kind = kind or role & (ENTITY | CARE)
            _claim(tokens, token, cue, claims)
        token -= 1


@compiled
def _claim_phrase_before(tokens: np.ndarray, cue: int, claims: np.ndarray, is_trailing: bool) -> None:
    """Claim the body parts that the cue speaks of (肝、脾未见异常), as far back as another finding (胃癌无复发).

    A trailing cue speaks of the finding before it (胃癌可能), so it passes that one, and claims any kind of entity.
    """
    depth = 0
    may_pass_finding, has_claimed = is_trailing, False
    for token in range(cue - 1, -1, -1):
        role = tokens[token].role
        depth += (role & CLOSING != 0) - (role & OPENING != 0)
        if role & (STOP | ASSERTS | VERB | CANCELS) or depth < 0 or (role & COLON and is_trailing):
            return
        if role & ENDS_ANY and not (is_trailing and tokens[token].end == tokens[cue].start):  # 肺癌仍不能除外
            return
        if role & ALTERNATIVE and is_trailing:
            may_pass_finding = True
        elif role & (FINDING | UNRELATED) or (role & ENTITY and not role & BODY_PART):
            is_certain = tokens[cue].role & UNEXPLAINED and not role & (DIAGNOSIS | LESION)  # 发热待查
            if is_certain or not may_pass_finding:
                return
        elif role & JOINER and has_claimed and not tokens[token + 1].role & BODY_PART:
            return
        if role & ENTITY:
            _claim(tokens, token, cue, claims)
            may_pass_finding, has_claimed = False, True

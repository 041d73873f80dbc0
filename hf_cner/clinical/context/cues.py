"""The cue words: the built-in file and a user's, as a matcher and a table of what each word does."""

import math
import re
from collections import defaultdict
from functools import lru_cache
from itertools import product
from pathlib import Path

import numpy as np

from hf_cner.clinical.word_files import Tables, checked_words, read_words
from hf_cner.model.errors import CnerError
from hf_cner.model.folding import fold
from hf_cner.model.matcher import Matcher

ASSERTIONS = ("present", "absent", "uncertain", "family", "hypothetical", "allergy")
PRESENT, ABSENT, UNCERTAIN, FAMILY, HYPOTHETICAL, ALLERGY = range(len(ASSERTIONS))

# What a token does, as bits. Compiled loops read these, so they are plain integers. `_LISTS` names most of them.
FORWARD, LIST, TREATMENT, ILLNESS, ORDER, ADJACENT, SENTENCE, RELATIVE, SECTION = (1 << bit for bit in range(9))
BACKWARD, ANSWER, TRAILING, UNEXPLAINED, SUBJECT, NORMAL, ADVICE = (1 << bit for bit in range(9, 16))
VERB, GIVES, HAS, COMPANY, CANCELS, CONDITION, JOINER, ALTERNATIVE = (1 << bit for bit in range(16, 24))
FILLER, MODIFIER, SUMMARY, TOPIC, FINDING, UNRELATED, IGNORED = (1 << bit for bit in range(24, 31))
SENTENCE_END, CLAUSE_END, COLON, OPENING, CLOSING, ITEM, BLANK, HEADING, ORDERS = (1 << bit for bit in range(31, 40))
ELABORATES, POINTS, WITHIN, UNSITED, LESION, LAST_JOINER, EXCLUDES, TOWARDS = (1 << bit for bit in range(40, 48))
ENTITY, BODY_PART, DESCRIPTION, SYMPTOM, SIGN, DIAGNOSIS, DRUG, OPERATION, TEST = (1 << bit for bit in range(48, 57))
ENDS = 1 << 57  # `ENDS << assertion` ends the scope of that assertion

LOOKS_AHEAD = FORWARD | LIST | TREATMENT | ILLNESS | ORDER | ADJACENT | NORMAL
LOOKS_BACK = BACKWARD | ANSWER | TRAILING | UNEXPLAINED | SUBJECT | NORMAL
ASSERTS = LOOKS_AHEAD | LOOKS_BACK | SENTENCE | RELATIVE | SECTION | ADVICE
IN_LIST = ENTITY | FINDING | JOINER | FILLER | SUMMARY | OPENING | CLOSING
STOP = SENTENCE_END | CLAUSE_END | ITEM
CARE = DRUG | OPERATION | TEST
ENDS_ANY = sum(ENDS << assertion for assertion in range(len(ASSERTIONS)))

_REACHES = {
    "forward": FORWARD,
    "list": LIST,
    "treatment": TREATMENT,
    "illness": ILLNESS,
    "orders": ORDER,
    "adjacent": ADJACENT,
    "sentence": SENTENCE,
    "relatives": RELATIVE,
    "section": SECTION,
    "backward": BACKWARD,
    "answer": ANSWER,
    "trailing": TRAILING,
    "unexplained": UNEXPLAINED,
    "subject": SUBJECT,
    "normal": NORMAL,
    "advice": ADVICE,
}
_LISTS = {
    **{name: {**_REACHES, "ends": ENDS << index} for index, name in enumerate(ASSERTIONS)},
    "scope": {
        "ends": ENDS_ANY,
        "verbs": VERB,
        "gives": GIVES,
        "has": HAS,
        "company": COMPANY,
        "towards": TOWARDS,
        "cancels": CANCELS,
        "excludes": EXCLUDES,
        "conditions": CONDITION,
        "joiners": JOINER,
        "last_joiners": JOINER | LAST_JOINER,
        "alternatives": ALTERNATIVE,
        "fillers": FILLER,
        "modifiers": MODIFIER,
        "summaries": SUMMARY,
        "topics": TOPIC,
        "findings": FINDING,
        "lesions": LESION,
        "unrelated": UNRELATED,
        "order_sections": ORDERS,
        "ignored": IGNORED,
    },
    "punctuation": {
        "sentence": SENTENCE_END,
        "clause": CLAUSE_END,
        "colon": COLON,
        "opening": OPENING,
        "closing": CLOSING,
        "items": ITEM,
    },
    "site": {"elaborates": ELABORATES, "points": POINTS, "within": WITHIN, "unsited": UNSITED},
}
_CHOICE = re.compile(r"\{([^{}]*\|[^{}]*)\}")
_MOST_SPELLINGS = 10_000

Meaning = tuple[int, int]  # the roles, and the assertion
Meanings = dict[str, Meaning]


class Cues:
    """Word `i` of `matcher` means `meanings[i]`. A section's number is in `headings`, or is `OTHER_HEADING`."""

    OTHER_HEADING = -1

    def __init__(self, words: tuple[tuple[str, Meaning], ...], sections: tuple[tuple[str, Meaning], ...]) -> None:
        self.matcher = Matcher([word for word, _ in words])
        self.headings = {section: number for number, (section, _) in enumerate(sections, len(words))}
        headings = [meaning for _, meaning in sections] + [(0, PRESENT)]
        meanings = [meaning for _, meaning in words] + [
            (role | HEADING | SENTENCE_END, said) for role, said in headings
        ]
        self.meanings = np.array(meanings, np.int64)


_same_cues = lru_cache(maxsize=8)(Cues)


def read_cues(users_file: str | Path | None) -> Cues:
    """A user's word replaces the built-in one. The same words give the same object, so that annotators share work."""
    words: Meanings = {}
    sections: Meanings = {}
    for tables in read_words("cues", users_file):
        new_words, new_sections = _parse(tables, users_file)
        words |= new_words
        sections |= new_sections
    return _same_cues(tuple(words.items()), tuple(sections.items()))


def _parse(tables: Tables, path: str | Path | None) -> tuple[Meanings, Meanings]:
    """The meanings of folded words, and those of sections."""
    words: Meanings = defaultdict(lambda: (0, PRESENT))
    sections: Meanings = defaultdict(lambda: (0, PRESENT))
    for table, lists in tables.items():
        for name, patterns in lists.items():
            if name not in _LISTS[table]:
                raise CnerError(f"{path}: [{table}] has no list {name}; it has {', '.join(_LISTS[table])}")
            role, where = _LISTS[table][name], f"{path}: [{table}] {name}"
            meanings = sections if role & (SECTION | ORDERS) else words
            for pattern in checked_words(patterns, where):
                for word in _spellings(fold(pattern), where):
                    roles, assertion = meanings[word]
                    if role & ASSERTS:
                        if roles & ASSERTS and ASSERTIONS[assertion] != table:
                            raise CnerError(f"{path}: {word} is a cue of both [{ASSERTIONS[assertion]}] and [{table}]")
                        assertion = ASSERTIONS.index(table)
                    meanings[word] = roles | role, assertion
    return words, sections


def _spellings(pattern: str, where: str) -> list[str]:
    """
    >>> _spellings("未{再|}出现", "")
    ['未再出现', '未出现']
    """
    choices = [part.split("|") if index % 2 else [part] for index, part in enumerate(_CHOICE.split(pattern))]
    if math.prod(map(len, choices)) > _MOST_SPELLINGS:
        raise CnerError(f"{where}: the braces of one word give more than {_MOST_SPELLINGS:,} spellings")
    return [word for word in map("".join, product(*choices)) if word]

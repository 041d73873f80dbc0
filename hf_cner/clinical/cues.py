"""The cue words: the built-in file and a user's, as a matcher and a table of what each word does."""

import tomllib
from collections import defaultdict
from pathlib import Path

import numpy as np

from hf_cner.io.files import existing, read_text
from hf_cner.model.errors import CnerError
from hf_cner.model.folding import fold
from hf_cner.model.matcher import Matcher

ASSERTIONS = ("present", "absent", "uncertain", "family", "hypothetical")
PRESENT = 0

# What a token does, as bits. Compiled loops read these, so they are plain integers.
FORWARD, LIST, SENTENCE, BACKWARD, TRAILING, SUBJECT = (1 << bit for bit in range(6))
VERB, CANCELS, JOINER, FILLER, TOPIC, FINDING, UNRELATED, IGNORED = (1 << bit for bit in range(6, 14))
SENTENCE_END, CLAUSE_END, OPENING, CLOSING = (1 << bit for bit in range(14, 18))
ELABORATES, POINTS, UNSITED = (1 << bit for bit in range(18, 21))
ENTITY, BODY_PART, DESCRIPTION = (1 << bit for bit in range(21, 24))
ENDS = 1 << 24  # `ENDS << assertion` ends the scope of that assertion

ASSERTS = FORWARD | LIST | SENTENCE | BACKWARD | TRAILING | SUBJECT
IN_LIST = JOINER | FILLER
STOP = SENTENCE_END | CLAUSE_END
ENDS_ANY = sum(ENDS << assertion for assertion in range(len(ASSERTIONS)))

_BUILT_IN = Path(__file__).with_name("cues.toml")
_REACHES = {
    "forward": FORWARD,
    "list": LIST,
    "sentence": SENTENCE,
    "backward": BACKWARD,
    "trailing": TRAILING,
    "subject": SUBJECT,
}
_SECTIONS = {
    **{name: {**_REACHES, "ends": ENDS << index} for index, name in enumerate(ASSERTIONS) if index != PRESENT},
    "scope": {
        "ends": ENDS_ANY,
        "verbs": VERB,
        "cancels": CANCELS,
        "joiners": JOINER,
        "fillers": FILLER,
        "topics": TOPIC,
        "findings": FINDING,
        "unrelated": UNRELATED,
        "ignored": IGNORED,
    },
    "punctuation": {"sentence": SENTENCE_END, "clause": CLAUSE_END, "opening": OPENING, "closing": CLOSING},
    "site": {"elaborates": ELABORATES, "points": POINTS, "unsited": UNSITED},
}


class Cues:
    """Word `i` of `matcher` has `roles[i]` and asserts `assertions[i]`. A user's word replaces the built-in one."""

    def __init__(self, path: str | Path | None = None) -> None:
        words = _parse(_BUILT_IN.read_text(encoding="utf-8"), _BUILT_IN)
        if path is not None:
            words |= _parse(read_text(existing(path)), path)
        self.matcher = Matcher(list(words))
        self.roles, self.assertions = np.array(list(words.values()), np.int64).T.copy()


def _parse(text: str, path: str | Path) -> dict[str, tuple[int, int]]:
    """Each folded word with its roles and its assertion."""
    try:
        sections = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise CnerError(f"{path}: not a TOML file of cues: {error}") from None
    roles: dict[str, int] = defaultdict(int)
    assertions: dict[str, int] = {}
    for section, lists in sections.items():
        if section not in _SECTIONS or not isinstance(lists, dict):
            raise CnerError(f"{path}: {section} is not a section; the sections are [{'], ['.join(_SECTIONS)}]")
        for name, words in lists.items():
            if name not in _SECTIONS[section]:
                raise CnerError(f"{path}: [{section}] has no list {name}; it has {', '.join(_SECTIONS[section])}")
            if not isinstance(words, list) or not all(isinstance(word, str) and word for word in words):
                raise CnerError(f"{path}: [{section}] {name} must be a list of words, none of them empty")
            role = _SECTIONS[section][name]
            for word in map(fold, words):
                roles[word] |= role
                if role & ASSERTS:
                    first = ASSERTIONS[assertions.setdefault(word, ASSERTIONS.index(section))]
                    if first != section:
                        raise CnerError(f"{path}: {word} is a cue of both [{first}] and [{section}]")
    return {word: (role, assertions.get(word, PRESENT)) for word, role in roles.items()}

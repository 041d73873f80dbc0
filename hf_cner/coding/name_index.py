"""A table's names, laid out for finding those that a mention may mean."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hf_cner.coding.alignment import Mention, Names
from hf_cner.coding.phrasing import Phrasing, plain
from hf_cner.coding.postings import Postings, best_rows
from hf_cner.model.errors import CnerError
from hf_cner.model.folding import code_points

LIGHT_WEIGHT = 0.14  # times what the word would weigh otherwise
FILLER_WEIGHT = 0.02
BEST_FOR_WHOLE, BEST_FOR_PART = 40, 12

_OPTIONAL_CHARACTERS = str.maketrans("", "", "术症疾脏下性的")
_SQUARE_BRACKETS = re.compile(r"[\[［【][^\]］】]*[\]］】]")
_ROUND_BRACKETS = re.compile(r"[(（][^)）]*[)）]")
_OTHER_NAMES = re.compile(r"\[([^\]]{2,})\](?=(?:\[[^\]]*\])*$)")


class Query(NamedTuple):
    mention: Mention
    grams: np.ndarray  # the keys of its words and of their neighbouring pairs, in every reading
    part_grams: list[np.ndarray]  # the same for each part, if it has several


class NameIndex:
    def __init__(self, phrasing: Phrasing, names: Names, postings: Postings) -> None:
        self.phrasing, self.names, self.postings = phrasing, names, postings
        keys, firsts = np.unique(names.words, return_index=True)
        self._weights = dict(zip(keys.tolist(), names.weights[firsts].tolist(), strict=True))

    def __len__(self) -> int:
        return len(self.names.codes)

    @classmethod
    def build(cls, phrasing: Phrasing, rows: Iterable[tuple[int, str, float]]) -> "NameIndex":
        """`rows` are the number of a code, a name of it, and its prior."""
        spellings: list[list[str]] = []
        codes, priors, characters, part_counts = [], [], [], []
        for code, name, prior in rows:
            for spelling, cost in _spellings(name).items():
                parts = phrasing.parts(spelling)
                if words := _without_repeats(parts):
                    part_counts.append(len(parts))
                    spellings.append(words)
                    codes.append(code)
                    priors.append(prior - cost)
                    characters.append(_characters(spelling))
        if not spellings:
            raise CnerError("no name in the code table has any words; each row must hold a code and then its name")
        all_words = [word for words in spellings for word in words]
        counts = Counter(all_words)
        keys = {word: word_key(word) for word in counts}
        weights = {word: _weight(phrasing, word, count / len(spellings)) for word, count in counts.items()}
        names = Names(
            starts=np.cumsum([0, *map(len, spellings)]),
            words=np.array([keys[word] for word in all_words], np.int64),
            weights=np.array([weights[word] for word in all_words]),
            character_starts=np.cumsum([0, *map(len, characters)]),
            characters=code_points("".join(characters)).copy(),
            claims=phrasing.as_rows([phrasing.claims(words) for words in spellings]),
            demands=phrasing.as_rows([phrasing.demands(words) for words in spellings]),
            part_counts=np.array(part_counts, np.int64),
            codes=np.array(codes, np.int64),
            priors=np.array(priors, np.float64),
        )
        is_heavy = np.array([not phrasing.is_light(word) for word in all_words], bool)
        return cls(phrasing, names, _postings(names, is_heavy))

    def read(self, text: str) -> Query | None:
        """None if the text has no words."""
        phrasing, parts = self.phrasing, self.phrasing.parts(text)
        words = [word for part in parts for word in part]
        if not words:
            return None
        readings = {word: phrasing.readings(word) for word in words}
        keys = {word: list(map(word_key, readings[word])) for word in readings}
        written = _characters(text)
        implied = "".join(reading for word in words for reading in readings[word])
        mention = Mention(
            words=_padded([keys[word] for word in words]),
            credits=_padded([list(readings[word].values()) for word in words]),
            weights=np.array([self._mention_weight(word) for word in words]),
            denies=np.array([word in phrasing.denying for word in words]),
            parts=np.array([number for number, part in enumerate(parts) for _ in part], np.int64),
            characters=code_points("".join(dict.fromkeys(written + implied))).copy(),
            written=len(written),
            claims=phrasing.as_rows([phrasing.claims(part) for part in (*parts, words)]),
        )

        def grams(some: Sequence[str]) -> np.ndarray:
            heavy = [keys[word] for word in some if not phrasing.is_light(word)]
            pairs = [_pair_key(one, two) for left, right in pairwise(heavy) for one in left for two in right]
            return np.array(sorted({*pairs, *(key for word in some for key in keys[word])}), np.int64)

        return Query(mention, grams(words), [grams(part) for part in parts] if len(parts) > 1 else [])

    def search(self, query: Query) -> list[np.ndarray]:
        """The names that are most like the whole mention, and those most like each of its parts."""
        found = [best_rows(self.postings.scores(query.grams, len(self)), BEST_FOR_WHOLE)]
        return found + [best_rows(self.postings.scores(grams, len(self)), BEST_FOR_PART) for grams in query.part_grams]

    def _mention_weight(self, word: str) -> float:
        weight = self._weights.get(word_key(word)) or _weight(self.phrasing, word, 0)
        return weight * LIGHT_WEIGHT if word in self.phrasing.asides else weight


def word_key(word: str) -> int:
    return zlib.crc32(word.encode())


def _pair_key(first: int | np.ndarray, second: int | np.ndarray) -> int | np.ndarray:
    return (first * 1_000_003 + second + 1) & 0xFFFFFFFF


def _weight(phrasing: Phrasing, word: str, share_of_names: float) -> float:
    """Rare and long words weigh more. The cap keeps the scale the same for a table of any size."""
    rarity = -math.log(min(max(share_of_names, 0.002), 0.2))
    if word in phrasing.fillers:
        return FILLER_WEIGHT
    if phrasing.is_light(word):
        return LIGHT_WEIGHT * rarity
    return rarity * (1 if word.isascii() else len(word) ** 0.4)


def _without_repeats(parts: list[list[str]]) -> list[str]:
    """A later part often spells out an earlier one, as an abbreviation in brackets does."""
    words: list[str] = []
    for part in parts:
        words += [word for word in part if word not in words]
    return words


def _padded(rows: list[list[Any]]) -> np.ndarray:
    width = max(map(len, rows))
    return np.array([row + [0] * (width - len(row)) for row in rows])


def _characters(text: str) -> str:
    """The distinct characters as they were written, which tell apart the names that have the same words."""
    return "".join(dict.fromkeys(filter(str.isalnum, plain(text).translate(_OPTIONAL_CHARACTERS))))


def _spellings(name: str) -> dict[str, float]:
    """With the prior that each costs. Square brackets hold other names, and round ones words that may be left out."""
    others = [other for bracketed in _OTHER_NAMES.findall(name) for other in bracketed.split("/")]
    shorter = _SQUARE_BRACKETS.sub("", name)
    return dict.fromkeys([_ROUND_BRACKETS.sub("", shorter), *others], 0.3) | {shorter: 0, name: 0}


def _postings(names: Names, is_heavy: np.ndarray) -> Postings:
    """A name scores the weight that it shares with a mention, over a power of its own weight."""
    rows = np.repeat(np.arange(len(names.codes)), np.diff(names.starts))
    heavy = np.flatnonzero(is_heavy)
    is_pair = rows[heavy[:-1]] == rows[heavy[1:]]
    lefts, rights = heavy[:-1][is_pair], heavy[1:][is_pair]
    keys = np.concatenate([names.words, _pair_key(names.words[lefts], names.words[rights])])
    weights = np.concatenate([names.weights, 0.15 * (names.weights[lefts] + names.weights[rights])])
    rows = np.concatenate([rows, rows[lefts]])
    return Postings.build(keys, rows, weights / np.bincount(rows, weights)[rows] ** 0.65)

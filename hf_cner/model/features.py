"""From texts to feature arrays, a row for each character. The tokenizer and the pipeline both come here."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from .compiling import compiled, compiled_part
from .folding import FOLD, NEWLINE, TRADITIONAL, code_points, to_text
from .matcher import Matcher
from .sentences import BLANKS, START, mark_sentences, to_offsets
from .text import TextBatch

Features = dict[str, np.ndarray]

FEATURE_NAMES = (
    "sentence_starts",  # not 0 at the first character of a sentence: see sentences.py
    "char_codes",  # the folded code point
    "char_ids",  # its place in the vocabulary
    "bigram_hashes",  # of this character and the next
    "stroke_codes",  # the stroke classes as digits in base 6, the first stroke lowest
    "word_hashes",  # of the segmenter's word that holds the character
    "word_tags",  # the position in that word
    "term_tags",  # [characters, term types]: the position in the longest term of each type
    "lattice_words",  # [characters, LATTICE_WORDS]: the words that end here, as hash * LENGTH_BASE + length
)
OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
POSITIONS = 5
UNKNOWN_ID = 1
MAX_STROKES = 24  # as many as fit in 63 bits
LATTICE_WORDS = 4
LENGTH_BASE = 64


def parse_strokes(table: str) -> dict[str, str]:
    return {line[0]: line[1:] for line in table.split()}


class Featurizer:
    def __init__(
        self, vocab: Mapping[str, int], terms: Mapping[str, Sequence[str]], strokes: Mapping[str, str]
    ) -> None:
        self._char_ids = _lookup_table({token: i for token, i in vocab.items() if len(token) == 1}, UNKNOWN_ID)
        self._strokes = strokes
        self._folding = FOLD
        # A traditional character that the model has learnt is not folded.
        if len(learnt := TRADITIONAL[self._char_ids.take(TRADITIONAL, mode="clip") != UNKNOWN_ID]):
            self._folding = FOLD.copy()
            self._folding[learnt] = learnt

        numbers: dict[str, int] = {}
        members = []  # for each term type, the numbers of its terms
        for listed in terms.values():
            members.append([numbers.setdefault(term, len(numbers)) for term in self._fold(listed)])
        self._term_has_type = np.zeros((len(terms), len(numbers)), np.bool_)
        for row, own in zip(self._term_has_type, members, strict=True):
            row[own] = True
        self._matcher = Matcher(list(numbers), self._folding)

    def __call__(self, batch: TextBatch, names: Collection[str] = FEATURE_NAMES) -> Features:
        """Compute the named features. A text's rows depend on that text alone."""
        codes = batch.codes if self._folding is FOLD else self._folding.take(batch.written)
        sentence_starts = mark_sentences(codes, batch.offsets)
        # Words and terms reach across a forced cut.
        sentences = to_offsets((sentence_starts == START) | (sentence_starts == BLANKS))
        features = {"sentence_starts": sentence_starts, "char_ids": self._char_ids.take(codes, mode="clip")}
        if "char_codes" in names:
            features["char_codes"] = codes.astype(np.int64)
        if "bigram_hashes" in names:
            features["bigram_hashes"] = np.empty(len(codes), np.int64)
            _hash_bigrams(codes, sentences, features["bigram_hashes"])
        if "stroke_codes" in names:
            features["stroke_codes"] = self._stroke_codes.take(codes, mode="clip")
        if "word_hashes" in names or "lattice_words" in names:
            words = segment(codes, sentences)
            features["word_hashes"], features["word_tags"] = word_features(codes, words)
        if "term_tags" in names or "lattice_words" in names:
            starts, ends, terms = self._matcher.find_all(codes, sentences)
            features["term_tags"] = np.zeros((len(codes), len(self._term_has_type)), np.int8)
            _mark_terms(starts, ends, terms, self._term_has_type, features["term_tags"])
        if "lattice_words" in names:
            features["lattice_words"] = _lattice_words(codes, np.append(starts, words[:-1]), np.append(ends, words[1:]))
        return features

    @cached_property
    def _stroke_codes(self) -> np.ndarray:
        codes = {character: int(order[:MAX_STROKES][::-1], 6) for character, order in self._strokes.items()}
        return _lookup_table(codes, 0)

    def _fold(self, terms: Sequence[str]) -> list[str]:
        folded = to_text(self._folding.take(code_points("".join(terms))))
        return [folded[start:end] for start, end in pairwise(accumulate(map(len, terms), initial=0))]


def _lookup_table(values: Mapping[str, int], default: int) -> np.ndarray:
    """Indexed by code point. The last row holds the default, for all that lie beyond the table."""
    codes = list(map(ord, values))
    table = np.full(max(codes, default=0) + 2, default, np.int64)
    table[codes] = list(values.values())
    return table


def segment(codes: np.ndarray, sentences: np.ndarray) -> np.ndarray:
    """The offsets of the segmenter's words."""
    import rjieba  # late: the smallest models do without it

    # One call serves the whole batch: no word reaches across the line breaks put between sentences.
    separators = sentences[:-1]
    words = rjieba.cut(to_text(np.insert(codes, separators, NEWLINE)))
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    flags = np.zeros(len(codes) + len(separators), np.bool_)
    flags[np.cumsum(lengths) - lengths] = True
    return to_offsets(np.delete(flags, separators + np.arange(len(separators))))


@compiled_part
def _hash(codes: np.ndarray, start: int, end: int) -> np.int64:
    """Part of the checkpoint format: a change would orphan every saved table."""
    state = np.uint64(0)
    for position in range(start, end):
        state = (state + np.uint64(codes[position])) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return np.int64(state >> np.uint64(33))


@compiled_part
def _position(index: int, start: int, end: int) -> int:
    if index == start:
        return BEGIN if end - start > 1 else SINGLE
    return INSIDE if index < end - 1 else END


@compiled
def _hash_bigrams(codes: np.ndarray, sentences: np.ndarray, hashes: np.ndarray) -> None:
    for sentence in range(len(sentences) - 1):
        end = sentences[sentence + 1]
        for index in range(sentences[sentence], end):
            hashes[index] = _hash(codes, index, index + 2 if index + 2 < end else end)


def word_features(codes: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hashes, tags = np.empty(len(codes), np.int64), np.empty(len(codes), np.int64)
    _mark_words(codes, words, hashes, tags)
    return hashes, tags


@compiled
def _mark_words(codes: np.ndarray, words: np.ndarray, hashes: np.ndarray, tags: np.ndarray) -> None:
    for word in range(len(words) - 1):
        start, end = words[word], words[word + 1]
        word_hash = _hash(codes, start, end)
        for index in range(start, end):
            hashes[index], tags[index] = word_hash, _position(index, start, end)


@compiled
def _mark_terms(
    starts: np.ndarray, ends: np.ndarray, terms: np.ndarray, has_type: np.ndarray, tags: np.ndarray
) -> None:
    """For each type, from the left, the longest term at each start. It comes last there, and overwrites the others."""
    for term_type in range(len(has_type)):
        start, end = -1, 0
        for match in range(len(starts)):
            if has_type[term_type, terms[match]] and (starts[match] == start or starts[match] >= end):
                start, end = starts[match], ends[match]
                for index in range(start, end):
                    tags[index, term_type] = _position(index, start, end)


def _lattice_words(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    words = np.zeros((len(codes), LATTICE_WORDS), np.int64)
    longest_first = (starts - ends).argsort(kind="stable")
    _mark_lattice(codes, starts[longest_first], ends[longest_first], words)
    return words


@compiled
def _mark_lattice(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray, words: np.ndarray) -> None:
    """Each word takes the first free slot at its last character, unless it is there already."""
    for word in range(len(starts)):
        last, length = ends[word] - 1, ends[word] - starts[word]
        if 2 <= length < LENGTH_BASE - 1:
            for slot in range(LATTICE_WORDS):
                if words[last, slot] == 0 or words[last, slot] % LENGTH_BASE == length:
                    words[last, slot] = _hash(codes, starts[word], last + 1) * LENGTH_BASE + length
                    break

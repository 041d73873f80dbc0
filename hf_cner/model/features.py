"""From texts to feature arrays, a row for each character. The tokenizer and the pipeline both come here."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import rjieba

from .compiling import compiled
from .folding import NEWLINE, fold, to_text
from .matcher import Matcher, leftmost_longest
from .sentences import mark_sentences, to_offsets
from .text import TextBatch

Features = dict[str, np.ndarray]

FEATURE_NAMES = (
    "sentence_starts",  # 1 at the first character of a sentence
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
        self._stroke_codes = _lookup_table(
            {character: int(order[:MAX_STROKES][::-1], 6) for character, order in strokes.items()}, 0
        )
        numbers: dict[str, int] = {}
        members = [[numbers.setdefault(fold(term), len(numbers)) for term in listed] for listed in terms.values()]
        self._term_has_type = np.zeros((len(terms), len(numbers)), np.bool_)
        for row, listed in zip(self._term_has_type, members, strict=True):
            row[listed] = True
        self._matcher = Matcher(list(numbers))

    def __call__(self, batch: TextBatch, names: Collection[str] = FEATURE_NAMES) -> Features:
        """Compute the named features. A text's rows depend on that text alone."""
        codes = batch.codes
        sentence_starts = mark_sentences(codes, batch.offsets)
        sentences = to_offsets(sentence_starts)
        features = {"sentence_starts": sentence_starts, "char_ids": self._char_ids.take(codes, mode="clip")}
        if "char_codes" in names:
            features["char_codes"] = codes.astype(np.int64)
        if "bigram_hashes" in names:
            features["bigram_hashes"] = _bigram_hashes(codes, sentences)
        if "stroke_codes" in names:
            features["stroke_codes"] = self._stroke_codes.take(codes, mode="clip")
        if "word_hashes" in names or "lattice_words" in names:
            words = segment(codes, sentences)
            features["word_hashes"], features["word_tags"] = word_features(codes, words)
        if "term_tags" in names or "lattice_words" in names:
            starts, ends, terms = self._matcher.find_all(codes, sentences)
            features["term_tags"] = _term_tags(len(codes), starts, ends, terms, self._term_has_type)
        if "lattice_words" in names:
            features["lattice_words"] = _lattice_words(codes, np.append(starts, words[:-1]), np.append(ends, words[1:]))
        return features


def _lookup_table(values: Mapping[str, int], default: int) -> np.ndarray:
    """Indexed by code point. The last row holds the default, for all that lie beyond the table."""
    codes = list(map(ord, values))
    table = np.full(max(codes, default=0) + 2, default, np.int64)
    table[codes] = list(values.values())
    return table


def segment(codes: np.ndarray, sentences: np.ndarray) -> np.ndarray:
    """The offsets of the segmenter's words."""
    # One call serves the whole batch: no word reaches across the line breaks put between sentences.
    separators = sentences[:-1]
    words = rjieba.cut(to_text(np.insert(codes, separators, NEWLINE)))
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    flags = np.zeros(len(codes) + len(separators), np.bool_)
    flags[np.cumsum(lengths) - lengths] = True
    return to_offsets(np.delete(flags, separators + np.arange(len(separators))))


@compiled
def _hash(codes: np.ndarray, start: int, end: int) -> np.int64:
    """Part of the checkpoint format: a change would orphan every saved table."""
    state = np.uint64(0)
    for position in range(start, end):
        state = (state + np.uint64(codes[position])) * np.uint64(0x9E3779B97F4A7C15)
        state ^= state >> np.uint64(29)
    return np.int64(state >> np.uint64(33))


@compiled
def mark_positions(tags: np.ndarray, start: int, end: int, shift: int) -> None:
    for position in range(start, end):
        tags[position] = shift + INSIDE
    tags[start] = shift + BEGIN
    tags[end - 1] = shift + (END if end - start > 1 else SINGLE)


@compiled
def _bigram_hashes(codes: np.ndarray, sentences: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(codes), np.int64)
    for sentence in range(len(sentences) - 1):
        end = sentences[sentence + 1]
        for position in range(sentences[sentence], end):
            hashes[position] = _hash(codes, position, min(position + 2, end))
    return hashes


@compiled
def word_features(codes: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    hashes = np.empty(len(codes), np.int64)
    tags = np.empty(len(codes), np.int64)
    for word in range(len(words) - 1):
        start, end = words[word], words[word + 1]
        hashes[start:end] = _hash(codes, start, end)
        mark_positions(tags, start, end, 0)
    return hashes, tags


@compiled
def _term_tags(size: int, starts: np.ndarray, ends: np.ndarray, terms: np.ndarray, has_type: np.ndarray) -> np.ndarray:
    tags = np.zeros((size, len(has_type)), np.int8)
    for term_type in range(len(has_type)):
        matches = np.flatnonzero(has_type[term_type][terms])
        column = tags[:, term_type]
        for match in matches[leftmost_longest(starts[matches], ends[matches])]:
            mark_positions(column, starts[match], ends[match], 0)
    return tags


@compiled
def _lattice_words(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    length_bits = np.zeros(len(codes), np.int64)
    for word in range(len(starts)):
        if 2 <= ends[word] - starts[word] < LENGTH_BASE - 1:
            length_bits[ends[word] - 1] |= 1 << (ends[word] - starts[word])
    words = np.zeros((len(codes), LATTICE_WORDS), np.int64)
    for last in np.flatnonzero(length_bits):
        slot = 0
        for length in range(LENGTH_BASE - 2, 1, -1):
            if slot < LATTICE_WORDS and length_bits[last] >> length & 1:
                words[last, slot] = _hash(codes, last + 1 - length, last + 1) * LENGTH_BASE + length
                slot += 1
    return words

"""Cutting notes into the sentences that the network reads, and packing those into blocks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .compiling import compiled, compiled_part
from .folding import NEWLINE, SPACE

MAX_SENTENCE_LENGTH = 200
BLOCK_SIZE = 2048  # characters, padding included
# The values of `sentence_starts`. An entity may lie across a forced cut, and none lies in blanks.
# Only the tokenizer keeps wraps.
START, FORCED_CUT, WRAP, BLANKS = 1, 2, 3, 4
_FULL_STOP, _SEMICOLON, _COMMA, _LIST_COMMA = map(ord, "。;,、")


def mark_sentences(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Flag the first character of each sentence.

    The blanks before a sentence or around a line break form a sentence of their own, so that indentation
    and the kind of line ending change no entity.
    """
    flags = np.zeros(len(codes), np.int8)
    _mark_sentences(codes, offsets, flags)
    return flags


@compiled
def _mark_sentences(codes: np.ndarray, offsets: np.ndarray, flags: np.ndarray) -> None:
    for text in range(len(offsets) - 1):
        start, flag = offsets[text], START
        while start < offsets[text + 1]:
            is_blank = codes[start] == SPACE or codes[start] == NEWLINE  # noqa: SIM109
            flags[start] = BLANKS if is_blank else flag
            start, flag = _sentence_end(codes, start, offsets[text + 1])


@compiled_part
def _sentence_end(codes: np.ndarray, start: int, text_end: int) -> tuple[int, int]:
    """Where the next sentence starts, and its flag."""
    limit = start + MAX_SENTENCE_LENGTH if start + MAX_SENTENCE_LENGTH < text_end else text_end
    position = start
    while position < limit and (codes[position] == SPACE or codes[position] == NEWLINE):
        position += 1
    if position > start:
        return position, START

    visible_end, best_cut, best_rank = start, limit, 0
    for position in range(start, limit):
        code = codes[position]
        if code == _FULL_STOP:
            return position + 1, START
        if code == NEWLINE:
            return visible_end, START
        if code != SPACE:
            visible_end = position + 1
        # An overlong sentence is cut at its last, strongest pause.
        rank = 0
        if code == _SEMICOLON:
            rank = 3
        elif code == _COMMA:
            rank = 2
        elif code == _LIST_COMMA or code == SPACE:  # noqa: SIM109
            rank = 1
        if rank and rank >= best_rank and position >= start + MAX_SENTENCE_LENGTH // 3:
            best_cut, best_rank = position + 1, rank
    if limit == text_end:
        return visible_end, START
    return best_cut, START if best_rank > 1 else FORCED_CUT


def to_offsets(start_flags: np.ndarray) -> np.ndarray:
    return np.concatenate((start_flags.nonzero()[0], (len(start_flags),)))


class Block(NamedTuple):
    """Some sentences, laid end to end."""

    origins: np.ndarray  # [characters]: where each one lies in the source arrays
    offsets: np.ndarray  # [sentences + 1]
    sentences: np.ndarray  # their numbers in the source

    @classmethod
    def gather(cls, source_offsets: np.ndarray, sentences: np.ndarray) -> "Block":
        return cls.of_ranges(source_offsets[:-1], source_offsets[1:], sentences)

    @classmethod
    def of_ranges(cls, starts: np.ndarray, ends: np.ndarray, sentences: np.ndarray) -> "Block":
        starts = starts[sentences]
        lengths = ends[sentences] - starts
        offsets = np.zeros(len(lengths) + 1, np.int64)
        lengths.cumsum(out=offsets[1:])
        return cls(np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths), offsets, sentences)

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """The sentence of each character, and its position in that sentence."""
        rows = np.arange(len(self.sentences)).repeat(self.lengths)
        return rows, np.arange(len(rows)) - self.offsets[rows]


def blocks(starts: np.ndarray, ends: np.ndarray, size: int = BLOCK_SIZE) -> Iterator[Block]:
    """Group sentences of like length, so that there is little padding and memory stays bounded."""
    lengths = ends - starts
    order = (-lengths).argsort(kind="stable")
    first = 0
    while first < len(order):
        count = max(1, size // int(lengths[order[first]]))
        yield Block.of_ranges(starts, ends, order[first : first + count])
        first += count

"""Cutting notes into the sentences that the network reads, and packing those into blocks."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .compiling import compiled
from .folding import NEWLINE, SPACE

MAX_SENTENCE_LENGTH = 200
BLOCK_SIZE = 4096  # characters, padding included
_FULL_STOP, _SEMICOLON, _COMMA, _LIST_COMMA = map(ord, "。;,、")


@compiled
def mark_sentences(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Flag the first character of each sentence.

    The blanks before a sentence or around a line break form a sentence of their own, so that indentation
    and the kind of line ending change no entity.
    """
    flags = np.zeros(len(codes), np.bool_)
    for text in range(len(offsets) - 1):
        start = offsets[text]
        while start < offsets[text + 1]:
            flags[start] = True
            start = _sentence_end(codes, start, offsets[text + 1])
    return flags


@compiled
def _sentence_end(codes: np.ndarray, start: int, text_end: int) -> int:
    limit = min(start + MAX_SENTENCE_LENGTH, text_end)
    position = start
    while position < limit and (codes[position] == SPACE or codes[position] == NEWLINE):
        position += 1
    if position > start:
        return position

    visible_end, best_cut, best_rank = start, limit, 0
    for position in range(start, limit):
        code = codes[position]
        if code == _FULL_STOP:
            return position + 1
        if code == NEWLINE:
            return visible_end
        if code != SPACE:
            visible_end = position + 1
        # An overlong sentence is cut at its last, strongest pause.
        rank = 3 if code == _SEMICOLON else 2 if code == _COMMA else 1 if code in (_LIST_COMMA, SPACE) else 0
        if rank and rank >= best_rank and position >= start + MAX_SENTENCE_LENGTH // 3:
            best_cut, best_rank = position + 1, rank
    return visible_end if limit == text_end else best_cut


def to_offsets(start_flags: np.ndarray) -> np.ndarray:
    return np.append(np.flatnonzero(start_flags), len(start_flags))


class Block(NamedTuple):
    """Some sentences, laid end to end."""

    origins: np.ndarray  # [characters]: where each one lies in the source arrays
    offsets: np.ndarray  # [sentences + 1]

    @classmethod
    def gather(cls, source_offsets: np.ndarray, sentences: np.ndarray) -> "Block":
        starts = source_offsets[sentences]
        lengths = source_offsets[sentences + 1] - starts
        offsets = np.append(0, np.cumsum(lengths))
        return cls(np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths), offsets)

    @property
    def lengths(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    def grid(self) -> tuple[np.ndarray, np.ndarray]:
        """The sentence of each character, and its position in that sentence."""
        rows = np.repeat(np.arange(len(self.offsets) - 1), self.lengths)
        return rows, np.arange(len(rows)) - self.offsets[rows]


def blocks(offsets: np.ndarray) -> Iterator[Block]:
    """Group sentences of like length, so that there is little padding and memory stays bounded."""
    lengths = np.diff(offsets)
    order = np.argsort(-lengths, kind="stable")
    first = 0
    while first < len(order):
        count = max(1, BLOCK_SIZE // lengths[order[first]])
        yield Block.gather(offsets, order[first : first + count])
        first += count

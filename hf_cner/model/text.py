"""Texts as one array of folded code points, which compiled loops can read."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np

from .errors import CnerError
from .folding import FOLD, code_points, is_accent, to_text
from .wraps import mark_wraps

MAX_NOTE_LENGTH = 1_000_000


class TextBatch:
    """Texts laid end to end as they are read: folded, and without the line breaks that are only wraps.

    Text `i` is `codes[offsets[i]:offsets[i + 1]]`. Models and rules count in these positions alone. `locate` leads
    from them to the caller's own strings, and `positions` back.
    """

    def __init__(self, texts: Sequence[str], unwrap: bool = True) -> None:
        self.joined = "".join(texts)
        self.joined_offsets = self.offsets = np.array([0, *accumulate(map(len, texts))], np.int64)
        self.written = code_points(self.joined)  # the same characters as `codes`, not folded
        self.codes = FOLD.take(self.written)
        self.origins: np.ndarray | None = None  # each position's place in `joined`, if wraps were left out
        wraps = is_accent(self.codes)  # they are read through too
        if unwrap:
            mark_wraps(self.codes, self.written, self.offsets, wraps)
        if np.count_nonzero(wraps):
            self.origins = np.flatnonzero(~wraps)
            self.codes, self.written = self.codes[self.origins], self.written[self.origins]
            self.offsets = self.origins.searchsorted(self.joined_offsets)
            self.written.flags.writeable = False  # as it is without wraps, which spares Numba a second compilation

    @cached_property
    def text(self) -> str:
        """`codes` as a string, for regular expressions."""
        return to_text(self.codes)

    def locate(self, starts: np.ndarray, ends: np.ndarray) -> tuple[list[int], list[int], list[str]]:
        """The offsets of spans, none of them empty, in their own texts, and the caller's own words for them."""
        shifts = self.joined_offsets[self.offsets.searchsorted(starts, "right") - 1]
        if self.origins is not None:
            starts, ends = self.origins[starts], self.origins[ends - 1] + 1
        joined = self.joined
        words = [joined[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        return (starts - shifts).tolist(), (ends - shifts).tolist(), words

    def positions(self, texts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """The position of each offset into the text of that number. It serves for starts and for exclusive ends."""
        places = self.joined_offsets[texts] + offsets
        return places if self.origins is None else self.origins.searchsorted(places)


def check_note(text: object) -> None:
    if not isinstance(text, str):
        raise CnerError(f"a note must be a string, not {type(text).__name__}")
    if len(text) > MAX_NOTE_LENGTH:
        raise CnerError(f"a note has {len(text):,} characters; the limit is {MAX_NOTE_LENGTH:,}")

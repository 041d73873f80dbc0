"""Texts as one array of folded code points, which compiled loops can read."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from .errors import CnerError

MAX_NOTE_LENGTH = 1_000_000
CODE_POINTS = 0x110000
SPACE, NEWLINE = ord(" "), ord("\n")


def _fold_table() -> np.ndarray:
    table = np.arange(CODE_POINTS, dtype=np.uint32)
    table[0xFF01:0xFF5F] -= 0xFEE0  # full-width ASCII
    table[0xD800:0xE000] = 0xFFFD  # lone surrogates, which the segmenter refuses
    for code in (*range(0x41, 0x5B), *range(0x391, 0x3AA), *range(0x2160, 0x2170), *range(0xFF21, 0xFF3B)):
        table[code] = ord(chr(table[code]).lower())
    for code in range(0x2F00, 0x2FD6):  # Kangxi radicals, which text copied from a PDF has in place of characters
        table[code] = ord(unicodedata.normalize("NFKC", chr(code)))
    table[[*range(0x20), 0xA0, *range(0x2000, 0x200C), 0x202F, 0x205F, 0x3000, 0xFEFF]] = SPACE
    table[[0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029]] = NEWLINE
    return table


_FOLD = _fold_table()


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


def to_text(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le")


def fold(text: str) -> str:
    """Fold width, case and kinds of blank, one character for one: `ＣＴ，` gives `ct,`."""
    return to_text(_FOLD.take(code_points(text)))


class TextBatch:
    """Texts laid end to end. Text `i` is `joined[offsets[i]:offsets[i + 1]]`, and `codes` is `joined`, folded."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.offsets = np.zeros(len(texts) + 1, dtype=np.int64)
        np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=self.offsets[1:])
        self.joined = "".join(texts)
        self.codes = _FOLD.take(code_points(self.joined))


def check_note(text: object) -> None:
    if not isinstance(text, str):
        raise CnerError(f"a note must be a string, not {type(text).__name__}")
    if len(text) > MAX_NOTE_LENGTH:
        raise CnerError(f"a note has {len(text):,} characters; the limit is {MAX_NOTE_LENGTH:,}")

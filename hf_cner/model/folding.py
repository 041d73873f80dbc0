"""Folding script, width, case, accents and kinds of blank, one character for one."""

import unicodedata

import numpy as np

from .simplified import PAIRS

CODE_POINTS = 0x110000
SPACE, NEWLINE = ord(" "), ord("\n")
# Latin, Greek, Roman numerals and full-width Latin.
CAPITALS = (*range(0x41, 0x5B), *range(0x391, 0x3AA), *range(0x2160, 0x2170), *range(0xFF21, 0xFF3B))


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


def to_text(codes: np.ndarray) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


TRADITIONAL, _SIMPLIFIED = code_points(PAIRS).reshape(-1, 2).T


def _fold_table() -> np.ndarray:
    table = np.arange(CODE_POINTS, dtype=np.uint32)
    table[0xFF01:0xFF5F] -= 0xFEE0  # full-width ASCII
    table[0xD800:0xE000] = 0xFFFD  # lone surrogates, which the segmenter refuses
    for code in CAPITALS:
        table[code] = ord(chr(table[code]).lower())
    for code in range(0xC0, 0x250):  # Latin letters with accents
        if (letter := unicodedata.normalize("NFD", chr(code))[0]).isascii():
            table[code] = ord(letter.lower())
    table[TRADITIONAL] = _SIMPLIFIED
    for code in range(0x2F00, 0x2FD6):  # Kangxi radicals, which text copied from a PDF has in place of characters
        table[code] = table[ord(unicodedata.normalize("NFKC", chr(code)))]
    table[[*range(0x20), 0xA0, *range(0x2000, 0x200C), 0x202F, 0x205F, 0x3000, 0xFEFF]] = SPACE
    table[[0x0A, 0x0B, 0x0C, 0x0D, 0x85, 0x2028, 0x2029]] = NEWLINE
    return table


FOLD = _fold_table()


def is_accent(codes: np.ndarray) -> np.ndarray:
    """A mask for accents that are characters of their own, which is how macOS stores them."""
    return (codes >= 0x300) & (codes <= 0x36F)


def fold(text: str) -> str:
    """
    >>> fold("ＣＴ，發熱")
    'ct,发热'
    """
    return to_text(FOLD.take(code_points(text)))

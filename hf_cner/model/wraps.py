"""Telling a line break that only wraps a long line from one that ends something."""

import numpy as np

from .compiling import compiled
from .folding import NEWLINE

_COMMA, _LIST_COMMA = map(ord, ",、")


@compiled
def mark_wraps(codes: np.ndarray, written: np.ndarray, offsets: np.ndarray, wraps: np.ndarray) -> None:
    """Flag in `wraps` the characters to read through. `codes` are folded, and `written` are as the note has them."""
    for text in range(len(offsets) - 1):
        for position in range(offsets[text] + 1, offsets[text + 1]):
            if codes[position] == NEWLINE:
                before = codes[position - 1]
                is_crlf = written[position - 1] == 13 and written[position] == 10
                wraps[position] = wraps[position - 1] if is_crlf else before in (_COMMA, _LIST_COMMA)

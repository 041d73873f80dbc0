"""Offsets as Java, C# and JavaScript count them, where a character such as 𬌗 takes two places."""

import re
from bisect import bisect_left
from typing import Any

from hf_cner.io.writers.rows import decode_row, encode_row

_TAKES_TWO = re.compile("[\U00010000-\U0010ffff]")


def with_utf16_offsets(row: bytes, text: str) -> bytes:
    """`row` is the JSON row of `text`. Every span in it moves, however deep in a field it lies."""
    doubles = [match.start() for match in _TAKES_TWO.finditer(text)]
    if not doubles:
        return row
    note, findings = decode_row(row)
    _shift(findings, doubles)
    return encode_row(note, findings)


def _shift(value: Any, doubles: list[int]) -> None:
    if isinstance(value, dict):
        if value.keys() >= {"start", "end", "text"}:  # how a `Field` declares a span
            value["start"] += bisect_left(doubles, value["start"])
            value["end"] += bisect_left(doubles, value["end"])
        value = list(value.values())
    if isinstance(value, list):
        for part in value:
            _shift(part, doubles)

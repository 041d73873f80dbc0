"""The spans that play a role, note by note, for rules that read the text around each of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hf_cner.clinical.annotator import Reading

Player = tuple[int, int, int]  # a span's number in the batch, and its start and end in its own note


class Scene(NamedTuple):
    """One note on its own, so that no rule can read into the next."""

    offset: int  # where it starts in the batch
    text: str  # folded
    players: list[Player]


def scenes(reading: Reading, mask: np.ndarray) -> Iterator[Scene]:
    """Each note that has a span in `mask`, with those spans."""
    spans = mask.nonzero()[0]
    if not len(spans):
        return
    text, offsets = reading.batch.text, reading.batch.offsets.tolist()
    starts, ends = reading.spans.starts[spans].tolist(), reading.spans.ends[spans].tolist()
    note = offset = stop = 0
    players: list[Player] = []
    for span, start, end in zip(spans.tolist(), starts, ends, strict=True):
        if start >= stop:
            if players:
                yield Scene(offset, text[offset:stop], players)
            while offsets[note + 1] <= start:
                note += 1
            offset, stop, players = offsets[note], offsets[note + 1], []
        players.append((span, start - offset, end - offset))
    yield Scene(offset, text[offset:stop], players)


def outermost(players: list[Player]) -> list[Player]:
    """Without those that lie inside a longer one."""
    kept: list[Player] = []
    for player in players:
        if not kept or player[2] > kept[-1][2] or player[1:] == kept[-1][1:]:
            kept.append(player)
    return kept

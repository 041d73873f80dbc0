"""Spans as tags: BIOES inside the CRF, and BIO for transformers, whose pipeline knows nothing else.

In BIOES, 0 is outside and `4 * label + position` is an entity's tag. In BIO, `2 * label + 1` begins and
`2 * label + 2` continues. New labels therefore leave the old tags where they are.
"""

from collections.abc import Sequence

import numpy as np

from .compiling import compiled
from .features import BEGIN, END, INSIDE, SINGLE, mark_positions
from .spans import Spans


def bio_names(labels: Sequence[str]) -> dict[int, str]:
    return dict(enumerate(["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]))


def tag_count(label_count: int) -> int:
    return 4 * label_count + 1


def legal_moves(label_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which tags may open a sentence, which may follow which ([from, to]), and which may close a sentence."""
    label, position = np.divmod(np.arange(tag_count(label_count)) - 1, 4)
    position += 1  # the outside tag falls on SINGLE, whose rules are the same
    opens, closes = np.isin(position, (BEGIN, SINGLE)), np.isin(position, (END, SINGLE))
    continues = np.outer(~closes, ~opens) & (label[:, None] == label)
    return opens, np.outer(closes, opens) | continues, closes


@compiled
def bio_to_bioes(bio: np.ndarray, sentences: np.ndarray) -> np.ndarray:
    """Negative labels count as outside, and a sentence's edge ends an entity."""
    tags = np.zeros(len(bio), np.int64)
    for sentence in range(len(sentences) - 1):
        start = sentences[sentence]
        while start < sentences[sentence + 1]:
            end = start + 1
            if bio[start] > 0:
                label = (bio[start] - 1) // 2
                while end < sentences[sentence + 1] and bio[end] == 2 * label + 2:
                    end += 1
                mark_positions(tags, start, end, 4 * label)
            start = end
    return tags


@compiled
def bioes_to_spans(tags: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    starts, ends = [], []
    for index in range(len(tags)):
        if tags[index]:
            position = (tags[index] - 1) % 4 + 1
            if position in (BEGIN, SINGLE):
                starts.append(index)
            if position not in (BEGIN, INSIDE):
                ends.append(index + 1)
    return np.array(starts), np.array(ends), (tags[np.array(starts)] - 1) // 4


def spans_to_bio(spans: Spans, size: int) -> np.ndarray:
    steps = np.zeros(size + 1, np.int64)
    steps[spans.starts] += 2 * spans.labels + 2
    steps[spans.ends] -= 2 * spans.labels + 2
    bio = np.cumsum(steps[:-1])
    bio[spans.starts] -= 1
    return bio


def spans_to_logits(spans: Spans, size: int, label_count: int) -> np.ndarray:
    """BIO logits whose argmax spells the spans, and whose softmax gives each character its span's score."""
    bio = spans_to_bio(spans, size)
    classes = 2 * label_count + 1
    peak = np.ones(size)
    peak[bio > 0] = np.repeat(spans.scores, spans.ends - spans.starts)
    peak = np.clip(peak, 1 / classes + 1e-4, 1 - 1e-9)  # any lower, and another class would win the argmax
    logits = np.repeat(np.log((1 - peak) / (classes - 1)).astype(np.float32)[:, None], classes, axis=1)
    logits[np.arange(size), bio] = np.log(peak)
    return logits

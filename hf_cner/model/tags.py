"""Spans as tags: BIOES inside the CRF, and BIO for transformers, whose pipeline knows nothing else.

In BIOES, 0 is outside and `4 * label + position` is an entity's tag. In BIO, `2 * label + 1` begins and
`2 * label + 2` continues, and a negative number is unknown. New labels therefore leave the old tags where they are.
"""

import numpy as np

from .features import BEGIN, END, INSIDE, SINGLE
from .spans import Spans

UNKNOWN = -100


def tag_count(label_count: int) -> int:
    return 4 * label_count + 1


def tags_of(labels: np.ndarray) -> np.ndarray:
    """The BIOES tags that a layer of these labels uses. All layers share the outside tag, at no loss of freedom."""
    return np.append(0, 4 * labels[:, None] + (BEGIN, INSIDE, END, SINGLE))


def legal_moves(label_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which tags may open a sentence, which may follow which ([from, to]), and which may close a sentence."""
    label, position = np.divmod(np.arange(tag_count(label_count)) - 1, 4)
    position += 1  # the outside tag falls on SINGLE, whose rules are the same
    opens, closes = (position == BEGIN) | (position == SINGLE), position >= END
    continues = np.outer(~closes, ~opens) & (label[:, None] == label)
    return opens, np.outer(closes, opens) | continues, closes


def allowed_tags(bio: np.ndarray, sentences: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Which of `tags_of(labels)` agree with the BIO tags, as [characters, tags]. Legal moves settle the rest.

    Under a span of another layer, this one's tags are unknown. A tag that continues nothing begins a span.
    """
    label = np.where(bio > 0, (bio - 1) // 2, -1)
    is_own = label[:, None] == labels  # [characters, labels]
    is_unknown = (bio != 0) & ~is_own.any(1)
    continues = (bio % 2 == 0) & (np.roll(is_unknown, 1) | (np.roll(label, 1) == label))
    continues[sentences[:-1]] = False

    allowed = np.empty((len(bio), tag_count(len(labels))), np.bool_)
    allowed[:, 0] = bio == 0
    allowed[:, BEGIN::4] = allowed[:, SINGLE::4] = is_own & ~continues[:, None]
    allowed[:, INSIDE::4] = allowed[:, END::4] = is_own & continues[:, None]
    allowed[is_unknown] = True
    return allowed


def spread_over_words(bio: np.ndarray, word_continues: np.ndarray) -> np.ndarray:
    """Word-cut data tags only a word's first character, and that tag holds for the whole word."""
    is_left_out = (bio < 0) & (word_continues > 0)[:, None]  # [characters, layers]
    heads = np.maximum.accumulate(np.where(is_left_out, 0, np.arange(len(bio))[:, None]))
    spread = np.take_along_axis(bio, heads, 0)
    return np.where(is_left_out & (spread > 0), spread + spread % 2, spread)


def spans_to_bio(spans: Spans, size: int) -> np.ndarray:
    """The spans must not overlap."""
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

"""cw2vec (Cao et al., 2018): skip-gram in which a word is the mean of its stroke n-grams."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from hf_cner.model.features import segment
from hf_cner.model.folding import to_text
from hf_cner.model.sentences import mark_sentences, to_offsets
from hf_cner.model.text import TextBatch

_GRAM_SIZES = range(3, 13)
_WINDOW = 4
_NEGATIVES = 5
_SUBSAMPLING = 1e-3
_LEARNING_RATE = 0.05
_MIN_COUNT = 2
_SCALE = 0.3  # the spread of the vectors that come out: that of a fresh embedding table


class Vectors(NamedTuple):
    units: list[str]  # characters or words, the most frequent first
    values: np.ndarray


def train_vectors(
    texts: Sequence[str], strokes: Mapping[str, str], char_size: int, word_size: int, epochs: int, seed: int
) -> tuple[Vectors, Vectors]:
    """Character vectors and word vectors, each on a thread of its own."""
    batch = TextBatch(list(dict.fromkeys(texts)))
    sentences = to_offsets(mark_sentences(batch.codes, batch.offsets))
    folded, words = to_text(batch.codes), segment(batch.codes, sentences)
    word_list = [folded[start:end] for start, end in pairwise(words.tolist())]
    with ThreadPoolExecutor(2) as pool:
        characters = pool.submit(_train, folded, sentences, strokes, char_size, epochs, seed)
        whole_words = pool.submit(
            _train, word_list, np.searchsorted(words, sentences), strokes, word_size, epochs, seed
        )
        return characters.result(), whole_words.result()


def stroke_grams(word: str, strokes: Mapping[str, str]) -> list[str]:
    """The word itself is a unit too, which is all that a Latin word or one of under three strokes has."""
    order = "".join(strokes.get(character, "") for character in word)
    return [f"<{word}>", *(order[at : at + size] for size in _GRAM_SIZES for at in range(len(order) - size + 1))]


def _train(
    corpus: Sequence[str], sentences: np.ndarray, strokes: Mapping[str, str], size: int, epochs: int, seed: int
) -> Vectors:
    numbers: dict[str, int] = {}
    tokens = np.fromiter((numbers.setdefault(unit, len(numbers)) for unit in corpus), np.int64, len(corpus))
    counts = np.bincount(tokens)
    frequent = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= _MIN_COUNT)]
    if len(frequent) < 2 or not size:
        return Vectors([], np.zeros((0, size), np.float32))

    gram_numbers: dict[str, int] = {}
    grams = [
        [gram_numbers.setdefault(gram, len(gram_numbers)) for gram in stroke_grams(unit, strokes)]
        if count >= _MIN_COUNT
        else []
        for unit, count in zip(numbers, counts, strict=True)
    ]
    rng = np.random.default_rng(seed)
    weights = counts[frequent] ** 0.75
    contexts = np.zeros((len(numbers), size), np.float32)
    _skip_gram(
        tokens,
        sentences,
        np.sqrt(_SUBSAMPLING * len(tokens) / counts) * (counts >= _MIN_COUNT),
        np.cumsum([0, *map(len, grams)]),
        np.array([gram for own in grams for gram in own]),
        rng.choice(frequent, 1 << 18, p=weights / weights.sum()).astype(np.int32),
        (rng.random((len(gram_numbers), size), np.float32) - 0.5) / size**0.5,
        contexts,
        epochs,
        rng,
    )
    # Context vectors share one large component, which says nothing about any word.
    values = contexts[frequent] - contexts[frequent].mean(0)
    units = list(numbers)
    return Vectors([units[unit] for unit in frequent], values * (_SCALE / max(values.std(), 1e-9)))


@njit(cache=True, nogil=True, fastmath=True)
def _skip_gram(
    tokens: np.ndarray,
    sentences: np.ndarray,
    keep_rates: np.ndarray,
    gram_bounds: np.ndarray,
    grams: np.ndarray,
    noise: np.ndarray,
    gram_vectors: np.ndarray,
    contexts: np.ndarray,
    epochs: int,
    rng: np.random.Generator,
) -> None:
    size = contexts.shape[1]
    centre, change = np.empty(size, np.float32), np.empty(size, np.float32)
    drawn = 0
    for epoch in range(epochs):
        for done, sentence in enumerate(rng.permutation(len(sentences) - 1)):
            rate = _LEARNING_RATE * (1 - (epoch + done / len(sentences)) / epochs)
            line = tokens[sentences[sentence] : sentences[sentence + 1]]
            line = line[rng.random(len(line)) < keep_rates[line]]
            for at in range(len(line)):
                own = grams[gram_bounds[line[at]] : gram_bounds[line[at] + 1]]
                centre[:] = 0
                for gram in own:
                    _add_scaled(centre, gram_vectors[gram], 1 / len(own))
                change[:] = 0
                reach = 1 + int(rng.random() * _WINDOW)
                for other in range(max(at - reach, 0), min(at + reach + 1, len(line))):
                    if other != at:
                        _contrast(centre, contexts[line[other]], change, 1.0, rate)
                        for _ in range(_NEGATIVES):
                            drawn = (drawn + 1) % len(noise)
                            _contrast(centre, contexts[noise[drawn]], change, 0.0, rate)
                for gram in own:
                    _add_scaled(gram_vectors[gram], change, 1.0)


@njit(cache=True, fastmath=True, inline="always")
def _contrast(centre: np.ndarray, context: np.ndarray, change: np.ndarray, target: float, rate: float) -> None:
    product = np.float32(0)
    for axis in range(len(centre)):
        product += centre[axis] * context[axis]
    step = rate * (target - 0.5 - 0.5 * np.tanh(product / 2))
    _add_scaled(change, context, step)
    _add_scaled(context, centre, step)


@njit(cache=True, fastmath=True, inline="always")
def _add_scaled(total: np.ndarray, vector: np.ndarray, factor: float) -> None:
    for axis in range(len(total)):
        total[axis] += np.float32(factor) * vector[axis]

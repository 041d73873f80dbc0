"""The embedding block under every variant."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .configuration import CnerTaggerConfig
from .features import BEGIN, POSITIONS, SINGLE

Inputs = dict[str, Tensor]  # see network_inputs.py

_WINDOWS = np.indices((6, 6, 6)).reshape(3, -1).T.copy()
_STROKE_VECTOR_SIZE = 16
_WORD_POSITION_SIZE = 8
_ONE_HOT = np.eye(POSITIONS, dtype=np.float32)[:, 1:].copy()  # a character outside all terms has no row


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    """As torch's own, whose draws are several times slower on a CPU. Here one 64-bit draw decides four values."""
    if not training or not rate:
        return values
    if not values.is_cpu:
        return functional.dropout(values, rate)
    bits = torch.empty(values.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16).as_strided(values.shape, torch.empty_like(values).stride())
    return values * (draws >= round(rate * 2**16) - 2**15).to(values.dtype).div_(1 - rate)


class HashedEmbedding(nn.Embedding):
    """Words share rows by their hash, so that a checkpoint spells out none of them."""

    def forward(self, hashes: Tensor) -> Tensor:
        return super().forward(hashes % self.num_embeddings)


class StrokeEncoder(nn.Module):
    """Stroke vectors, a convolution, and attention pooling."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.strokes = nn.Embedding(6, _STROKE_VECTOR_SIZE)
        self.convolution = nn.Linear(3 * _STROKE_VECTOR_SIZE, size)
        self.attention = nn.Linear(size, 1, bias=False)

    def forward(self, inputs: Inputs) -> Tensor:
        # Only 216 windows of three strokes exist: the convolution runs once on each, and characters pool them.
        held = inputs["stroke_windows"]  # [distinct characters, strokes]
        windows = torch.from_numpy(_WINDOWS).to(held.device)  # [216, 3]: next, own and previous stroke
        convolved = self.convolution(self.strokes(windows).flatten(1)).tanh()  # [216, size]
        weights = self.attention(convolved).float().softmax(0) * (windows[:, 1:2] > 0)  # [216, 1]

        counts = weights.new_zeros(held.shape[0], 216).scatter_add(1, held, torch.ones_like(held, dtype=weights.dtype))
        pooled = counts @ (weights * convolved.float()) / (counts @ weights).clamp(min=1e-9)  # [distinct, size]
        return pooled.to(convolved.dtype).index_select(0, inputs["stroke_places"])


class FeatureEmbeddings(nn.Module):
    """Looks up each feature, and projects the lot to [characters, hidden]."""

    def __init__(self, config: CnerTaggerConfig) -> None:
        super().__init__()
        self.config = config
        self.characters = nn.Embedding(config.vocab_size, config.char_size)
        size = config.char_size
        if config.bigram_size:
            self.bigrams = HashedEmbedding(config.bigram_buckets, config.bigram_size)
            size += config.bigram_size
        if config.word_size:
            self.words = HashedEmbedding(config.word_buckets, config.word_size)
            self.word_positions = nn.Embedding(POSITIONS, _WORD_POSITION_SIZE)
            size += config.word_size + _WORD_POSITION_SIZE
        if config.stroke_size:
            self.strokes = StrokeEncoder(config.stroke_size)
            size += config.stroke_size
        if config.dictionary_size:
            # A row for each term type and position within a term.
            self.terms = nn.Embedding(config.term_type_count * (POSITIONS - 1), config.dictionary_size)
            size += config.dictionary_size
        self.projection = nn.Linear(size, config.hidden_size)

    def forward(self, features: Inputs) -> Tensor:
        config = self.config
        parts = [self._drop_rows(self.characters(features["char_ids"]), config.feature_dropout / 4)]
        if config.bigram_size:
            parts.append(self._drop_rows(self.bigrams(features["bigram_hashes"]), config.feature_dropout))
        if config.word_size:
            parts.append(self._drop_rows(self.words(features["word_hashes"]), config.feature_dropout))
            parts.append(self.word_positions(features["word_tags"]))
        if config.stroke_size:
            parts.append(self.strokes(features))
        if config.dictionary_size:
            parts.append(self._embed_terms(features["term_tags"]))
        return self.projection(dropout(torch.cat(parts, 1), config.dropout, self.training))

    def _drop_rows(self, vectors: Tensor, rate: float) -> Tensor:
        """What was never seen has a vector of zeros, so training must meet those too."""
        return vectors * torch.rand_like(vectors[:, :1]).ge_(rate) if self.training else vectors

    def _embed_terms(self, tags: Tensor) -> Tensor:
        if self.training:
            # Whole matches are dropped, lest the model trust the dictionary blindly.
            matches = ((tags == BEGIN) | (tags == SINGLE)).cumsum(0)  # [characters, term types]
            draws = torch.rand(len(tags) + 1, tags.shape[1], device=tags.device)
            tags = tags * (draws.gather(0, matches) >= self.config.term_dropout)
        one_hot = torch.from_numpy(_ONE_HOT).to(self.terms.weight)
        return functional.embedding(tags.int(), one_hot).flatten(1) @ self.terms.weight

"""From a network's emissions to spans, a block at a time. Every back end comes here."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from .labels import entity_types, layer_numbers
from .posterior import Layer, Posterior
from .sentences import BLANKS, FORCED_CUT, Block, blocks, to_offsets
from .spans import Spans, join_spans
from .voting import Assembly, Opinion, Vote, flat_in_layers

CONTEXT = 50  # characters that are read on each side of a forced cut


class Decoder:
    """For a model or an ensemble, from its config as a dict and each member's CRF scores."""

    def __init__(self, config: Mapping[str, Any], crfs: Sequence[Sequence[np.ndarray]]) -> None:
        self.labels = entity_types(config["id2label"], config.get("head_types"))
        self.layer_of = layer_numbers(self.labels, config.get("layers"))
        self.min_score = config.get("min_score", 0.0)
        self._is_ensemble, self._averaging = "members" in config, config.get("averaging", False)

        in_layer = self.layer_of[:, None] == np.arange(self.layer_of.max() + 1)  # [labels, layers]
        numbers_in_layer = np.where(in_layer, in_layer.cumsum(0) - 1, -1).T  # [layers, labels]
        self._layering = in_layer, numbers_in_layer
        self._layers = [
            [Layer(scores, np.flatnonzero(own), member.get("temperature", 1.0)) for own in in_layer.T]
            for member, scores in zip(config.get("members", [config]), crfs, strict=True)
        ]
        voters = np.zeros((len(self.labels), len(crfs)), np.bool_)
        for row, label in zip(voters, self.labels, strict=True):
            row[config.get("voters", {}).get(label, slice(None))] = True  # by default every member votes
        self.needed = np.flatnonzero(voters.any(0)).tolist()  # the members that have a vote
        self._voters = voters[:, self.needed]
        self._same_labels = np.tile(np.arange(len(self.labels)), (len(self.needed), 1))

    def read(self, emissions: Sequence[np.ndarray], block: Block) -> Opinion:
        """`emissions` has those of each needed member."""
        opinions: list[Opinion] = []
        for member, own in zip(self.needed, emissions, strict=True):
            layers = [Posterior(layer, own, block.offsets) for layer in self._layers[member]]
            opinions.append(layers[0] if len(layers) == 1 else Assembly(layers, *self._layering))
        if not self._is_ensemble:
            return opinions[0]
        return Vote(opinions, self._voters, self._same_labels, self.layer_of, self._averaging, self.min_score or 0.5)


def decode(
    sentence_starts: np.ndarray,
    read: Callable[[Block], Opinion],
    layer_of: np.ndarray,
    min_score: float = 0.0,
    threads: int = 1,
) -> Spans:
    """The spans of all sentences, in text order."""
    cuts = to_offsets(sentence_starts)
    has_text = sentence_starts[cuts[:-1]] != BLANKS
    own_starts, own_ends = cuts[:-1][has_text], cuts[1:][has_text]
    starts, ends = own_starts, own_ends  # of what the network reads
    is_forced = sentence_starts[starts] == FORCED_CUT
    if has_forced_cuts := np.count_nonzero(is_forced):
        starts, ends = _with_context(starts, ends, is_forced)

    def spans_of(block: Block) -> Spans:
        found = read(block).best_spans()
        spans = Spans(block.origins[found.starts], block.origins[found.ends - 1] + 1, found.labels, found.scores)
        if has_forced_cuts:  # a span is for the piece that it starts in to find
            owners = block.sentences[block.offsets.searchsorted(found.starts, "right") - 1]
            spans = spans.select((own_starts[owners] <= spans.starts) & (spans.starts < own_ends[owners]))
        return spans

    work = list(blocks(starts, ends))
    if threads > 1 and len(work) > 1:
        with ThreadPoolExecutor(threads) as pool:  # made anew each time, so that a forked process has threads too
            spans = join_spans(list(pool.map(spans_of, work)))
    else:
        spans = join_spans(list(map(spans_of, work)))
    if has_forced_cuts:
        spans = flat_in_layers(spans, layer_of)
    order = spans.text_order()
    return spans.select(order[spans.scores[order] >= min_score])


def _with_context(starts: np.ndarray, ends: np.ndarray, is_forced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each piece beside a forced cut reaches into its neighbour."""
    wider_starts, wider_ends = starts.copy(), ends.copy()
    after = np.flatnonzero(is_forced)
    wider_starts[after] = np.maximum(starts[after] - CONTEXT, starts[after - 1])
    wider_ends[after - 1] = np.minimum(starts[after] + CONTEXT, ends[after])
    return wider_starts, wider_ends

"""What a network reads of a block: its features, and every index that it needs.

The indices are worked out here, in NumPy, so that the networks are plain tensor steps, which can be exported.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .features import MAX_STROKES, Features
from .sentences import Block

_FEATURES = {
    "char_size": ("char_ids",),
    "bigram_size": ("bigram_hashes",),
    "word_size": ("word_hashes", "word_tags"),
    "stroke_size": ("stroke_codes",),
    "dictionary_size": ("term_tags",),
}
_OWN_FEATURES = {"cner-lattice": ("lattice_words",), "cner-transformer": ("char_codes",)}
_WITHOUT_LSTM = ("cner-cnn", "cner-lattice")


class NetworkInputs:
    """For a model or all members of an ensemble, from the config as a dict."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        members = config.get("members", [config])
        self.feature_names: set[str] = set()
        for member in members:
            for size, names in _FEATURES.items():
                if member[size]:
                    self.feature_names.update(names)
            self.feature_names.update(_OWN_FEATURES.get(member["model_type"], ()))
        self._gap = max((dilation for own in members for dilation in own.get("dilations", ())), default=0)
        self._has_lstm = any(own["model_type"] not in _WITHOUT_LSTM for own in members)

    def __call__(self, features: Features, block: Block, length_step: int = 1) -> Features:
        """The convolutions' strip gets a length that is a multiple of `length_step`."""
        inputs = {name: features[name].take(block.origins, 0) for name in self.feature_names}
        if "stroke_codes" in inputs:
            inputs |= stroke_windows(inputs.pop("stroke_codes"))
        if self._gap:
            inputs |= strip(block, self._gap, length_step)
        if self._has_lstm:
            inputs |= lstm_grids(block)
        return inputs


def stroke_windows(stroke_codes: np.ndarray) -> Features:
    """Each distinct character's windows of three strokes, as numbers below 216, and each character's row in that."""
    codes, places = np.unique(stroke_codes, return_inverse=True)
    later = codes[:, None] // 6 ** np.arange(MAX_STROKES - 1) % 216
    return {"stroke_windows": np.concatenate([codes[:, None] % 36 * 6, later], 1), "stroke_places": places}


def strip(block: Block, gap: int, length_step: int = 1) -> Features:
    """The sentences in one strip, parted by gaps that no filter reaches across."""
    characters = np.arange(len(block.origins))
    places = characters + np.arange(0, gap * len(block.sentences), gap).repeat(block.lengths)
    length = (int(places[-1]) // length_step + 1) * length_step
    sources, real = np.zeros(length, np.int64), np.zeros(length, np.float32)
    sources[places], real[places] = characters, 1
    return {"strip_sources": sources, "strip_real": real, "strip_places": places}


def lstm_grids(block: Block) -> Features:
    """For each direction, the character at each [step, sentence], and each character's place in that grid.

    Past its end, a sentence repeats its last character, which no earlier step can see.
    """
    rows, steps = block.grid()
    lengths = block.lengths
    taken = np.minimum(np.arange(lengths.max())[:, None], lengths - 1)  # [steps, sentences]
    return {
        "ahead_sources": block.offsets[:-1] + taken,
        "ahead_places": steps * len(lengths) + rows,
        "behind_sources": block.offsets[1:] - 1 - taken,
        "behind_places": (lengths[rows] - 1 - steps) * len(lengths) + rows,
    }

"""Pre-training on the generator's notes, which carry knowledge that a few hundred real ones lack."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from hf_cner.backends.loading import load_model
from hf_cner.data.layering import Layers, fit_to_layers
from hf_cner.data.notes import Note
from hf_cner.starter.generator import generate_notes
from hf_cner.training.adaptation import find_twins, relabel_notes
from hf_cner.training.predicting import predict

logger = logging.getLogger(__name__)

_NOTES_COMPARED = 2000


@dataclass(frozen=True)
class SyntheticNotes:
    count: int
    labels: Mapping[str, str]  # the user's name for each of the generator's types that they label too
    layers: Layers  # the user's

    @classmethod
    def suited_to(cls, notes: list[Note], layers: Layers, count: int) -> "SyntheticNotes | None":
        """The starter tags as the generator labels, so its spans in the user's notes show which types correspond."""
        starter, tokenizer = load_model("starter")
        types, sample = starter.config.entity_types, notes[:: 1 + len(notes) // _NOTES_COMPARED]
        twins = find_twins(types, sample, predict(starter, tokenizer, sample))
        labels = {old: twin.label for old, twin in twins.items()}
        labels |= {label: label for layer in layers for label in layer if label in types}
        if not labels:
            logger.warning("no pre-training: the synthetic notes share no entity type with yours")
            return None
        return cls(count, labels, layers)

    def draw(self, seed: int) -> list[Note]:
        """Where the generator nests two types that share one of the user's layers, the outer span stays."""
        return fit_to_layers(relabel_notes(generate_notes(self.count, seed), self.labels), self.layers)

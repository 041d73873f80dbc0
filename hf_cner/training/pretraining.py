"""Pre-training on the generator's notes, which carry knowledge that a few hundred real ones lack."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

from hf_cner.backends.loading import load_model
from hf_cner.data.notes import Note
from hf_cner.starter.generator import generate_notes
from hf_cner.training.adaptation import match_labels, relabel
from hf_cner.training.predicting import predict

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SyntheticNotes:
    count: int
    labels: Mapping[str, str]  # the user's name for each of the generator's types that they label too

    @classmethod
    def suited_to(cls, notes: list[Note], count: int) -> "SyntheticNotes | None":
        """The starter tags as the generator labels, so its spans in the user's notes show which types correspond."""
        starter, tokenizer = load_model("starter")
        fates = match_labels(starter.config.entity_types, notes, predict(starter, tokenizer, notes), (), {})
        wanted = {entity.label for note in notes for entity in note.entities}
        labels = {old: new for old, new in fates.items() if new in wanted}
        if not labels:
            logger.warning("no pre-training: the synthetic notes share no entity type with yours")
            return None
        return cls(count, labels)

    def draw(self, seed: int) -> list[Note]:
        notes = generate_notes(self.count, seed)
        relabelled = relabel([note.entities for note in notes], self.labels)
        return [replace(note, entities=entities) for note, entities in zip(notes, relabelled, strict=True)]

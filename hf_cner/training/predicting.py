"""A loaded model's entities for some notes, as the scorer and the trainer take them."""

from collections.abc import Sequence

from hf_cner.data.notes import Entity, Note
from hf_cner.model.base import CnerModel
from hf_cner.model.pipeline import CnerEnsemblePipeline
from hf_cner.model.tokenization import CnerTokenizer


def predict(model: CnerModel, tokenizer: CnerTokenizer, notes: Sequence[Note]) -> list[list[Entity]]:
    tagged = CnerEnsemblePipeline(model.eval(), tokenizer, device=model.device)(note.text for note in notes)
    return [[Entity(e["start"], e["end"], e["entity_group"], e["score"]) for e in entities] for entities in tagged]

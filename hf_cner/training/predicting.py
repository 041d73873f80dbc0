"""A loaded model's entities for some notes, as the scorer and the trainer take them."""

from collections.abc import Sequence
from typing import Any

from hf_cner.data.notes import Entity, Note
from hf_cner.evaluation.scores import comparable, score
from hf_cner.model.base import CnerModel
from hf_cner.model.notes_in import in_chunks
from hf_cner.model.spans import to_entities
from hf_cner.model.text import TextBatch
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.training.hardware import lower_precision, make_accelerator


def predict(model: CnerModel, tokenizer: CnerTokenizer, notes: Sequence[Note]) -> list[list[Entity]]:
    """The spans of every layer."""
    model.eval()
    if model.has_encoder:
        model.to(make_accelerator().device)
    predicted = []
    for texts in in_chunks(note.text for note in notes):
        batch = TextBatch(texts)
        with lower_precision(model):
            spans = model.find_spans(tokenizer.featurizer(batch, model.feature_names))
        for found in to_entities(batch, spans, model.config.entity_types):
            predicted.append([Entity(e["start"], e["end"], e["entity_group"], e["score"]) for e in found])
    return predicted


def score_model(model: CnerModel, tokenizer: CnerTokenizer, notes: Sequence[Note]) -> dict[str, Any]:
    """As `evaluate` would."""
    gold = [note.entities for note in notes]
    return score(gold, comparable(gold, predict(model, tokenizer, notes)))

"""Scoring a model, or a file of predictions, on labelled notes."""

import logging
import os
from pathlib import Path
from typing import Any

from hf_cner.data.corpus import read_evaluation_notes, read_predictions, read_splits
from hf_cner.data.notes import Entity, Note
from hf_cner.evaluation.analysis import mentions
from hf_cner.evaluation.provenance import has_learnt, read_record
from hf_cner.evaluation.report import write_report
from hf_cner.evaluation.scores import comparable, score
from hf_cner.hub.locating import model_folder
from hf_cner.io.writers.outputs import check_output
from hf_cner.model.errors import CnerError
from hf_cner.tagger import Tagger

logger = logging.getLogger(__name__)


def evaluate(
    data: Any, *, model: Any = None, predictions: str | Path | None = None, report: str | Path | None = None
) -> dict[str, Any]:
    """Score `model` or `predictions` on the test split of `data`, else its validation split, else all of it.

    Gives `{"strict": {"precision", "recall", "f1"}, "relaxed": {…}, "per_label": {…}, "ignored_labels": […]}`, in
    percent, and `"training_notes": True` if the model learnt from these very notes. `report` names an HTML file to
    write, with intervals and the errors.
    """
    if (model is None) == (predictions is None):
        raise CnerError("give either a model or predictions")
    if report is not None:
        check_output(Path(report), data, predictions)
    notes = read_evaluation_notes(data)
    if not any(note.entities for note in notes):
        raise CnerError("the notes to score hold no labelled entity")
    predicted = _predict(model, notes) if predictions is None else read_predictions(predictions, notes)
    gold = [note.entities for note in notes]
    scored = comparable(gold, predicted)
    scores = score(gold, scored)
    if inner := sum(len(set(found)) - len(set(kept)) for found, kept in zip(predicted, scored, strict=True)):
        logger.warning("the gold is flat, so only the outermost predictions are scored; left out: %s", f"{inner:,}")
    if model is not None and _has_learnt(model, notes):
        scores["training_notes"] = True
        logger.warning("the model learnt from these notes, so this is no test: expect less on new ones")
    if ignored := scores["ignored_labels"]:
        logger.warning("left out of the scores, because the gold never uses them: %s", ", ".join(ignored))
    if report is not None:
        write_report(report, notes, scored, _seen_terms(data, notes), learnt="training_notes" in scores)
    return scores


def _predict(model: Any, notes: list[Note]) -> list[list[Entity]]:
    tagged = Tagger(model, fields=[])([note.text for note in notes])
    return [[Entity(each["start"], each["end"], each["entity_group"]) for each in findings] for findings in tagged]


def _has_learnt(model: Any, notes: list[Note]) -> bool:
    names = [model] if isinstance(model, str | os.PathLike) else model
    return any(has_learnt(read_record(model_folder(name)), notes) for name in names)


def _seen_terms(data: Any, scored: list[Note]) -> set[str] | None:
    training = read_splits(data, ("train",)).get("train")
    return mentions(training) if training and training != scored else None  # data without splits is all "train"

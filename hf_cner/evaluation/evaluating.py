"""Scoring a model, or a file of predictions, on labelled notes."""

import logging
from pathlib import Path
from typing import Any

from hf_cner.data.corpus import read_evaluation_notes, read_predictions, read_splits
from hf_cner.data.notes import Entity, Note
from hf_cner.evaluation.analysis import mentions
from hf_cner.evaluation.report import write_report
from hf_cner.evaluation.scores import score
from hf_cner.io.writers.outputs import check_output
from hf_cner.model.errors import CnerError

logger = logging.getLogger(__name__)


def evaluate(
    data: Any, *, model: Any = None, predictions: str | Path | None = None, report: str | Path | None = None
) -> dict[str, Any]:
    """Score `model` or `predictions` on the test split of `data`, else its validation split, else all of it.

    Gives `{"strict": {"precision", "recall", "f1"}, "relaxed": {…}, "per_label": {…}, "ignored_labels": […]}`, in
    percent. `report` names an HTML file to write, with intervals and the errors.
    """
    if (model is None) == (predictions is None):
        raise CnerError("give either a model or predictions")
    if report is not None:
        check_output(Path(report), data, predictions)
    notes = read_evaluation_notes(data)
    if not any(note.entities for note in notes):
        raise CnerError("the notes to score hold no labelled entity")
    predicted = _predict(model, notes) if predictions is None else read_predictions(predictions, notes)
    scores = score([note.entities for note in notes], predicted)
    if ignored := scores["ignored_labels"]:
        logger.warning("left out of the scores, because the gold never uses them: %s", ", ".join(ignored))
    if report is not None:
        write_report(report, notes, predicted, _seen_terms(data, notes))
    return scores


def _predict(model: Any, notes: list[Note]) -> list[list[Entity]]:
    from hf_cner.tagger import pipeline  # scoring a file of predictions needs no PyTorch

    tagged = pipeline(model)([note.text for note in notes])
    return [[Entity(each["start"], each["end"], each["entity_group"]) for each in findings] for findings in tagged]


def _seen_terms(data: Any, scored: list[Note]) -> set[str] | None:
    training = read_splits(data, ("train",)).get("train")
    return mentions(training) if training and training != scored else None  # data without splits is all "train"

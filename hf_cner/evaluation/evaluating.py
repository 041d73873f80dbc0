"""Scoring a model, or a file of predictions, on labelled notes."""

import logging
import os
from pathlib import Path
from typing import Any

from hf_cner.data.corpus import read_evaluation_notes, read_splits
from hf_cner.data.notes import Entity, Note
from hf_cner.data.predictions import read_predictions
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
    data: Any,
    *,
    model: Any = None,
    predictions: str | Path | None = None,
    report: str | Path | None = None,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
) -> dict[str, Any]:
    """Score `model` or `predictions` on the test split of `data`, else its validation split, else all of it.

    Gives `{"strict": {"precision", "recall", "f1"}, "relaxed": {…}, "per_label": {…}, "ignored_labels": […]}`, in
    percent, and `"training_notes": True` if the model learnt from these very notes. `report` names an HTML file to
    write, with intervals and the errors.

    >>> gold = [{"text": "无恶心呕吐", "entities": [{"start": 1, "end": 3, "label": "独立症状"}]}]
    >>> evaluate(gold, model="starter")["strict"]  # it finds 呕吐 too
    {'precision': 50.0, 'recall': 100.0, 'f1': 66.66666666666667}
    """
    if (model is None) == (predictions is None):
        raise CnerError("give either a model or predictions")
    if report is not None:
        _check_report(Path(report), data, predictions)
    notes = read_evaluation_notes(data, encoding=encoding, skip_bad_rows=skip_bad_rows)
    gold = [note.entities for note in notes]
    if not any(gold):
        raise CnerError("the notes to score hold no labelled entity")
    if predictions is None:
        names = [model] if isinstance(model, str | os.PathLike) else model
        predicted, records = tag_notes(names, notes), [read_record(model_folder(name)) for name in names]
    else:
        predicted, records = read_predictions(predictions, notes, encoding=encoding, skip_bad_rows=skip_bad_rows), []

    scored = comparable(gold, predicted)
    scores = score(gold, scored)
    if inner := sum(map(len, predicted)) - sum(map(len, scored)):
        logger.warning("the gold is flat, so only the outermost predictions are scored; left out: %s", f"{inner:,}")
    if any(has_learnt(record, notes) for record in records):
        scores["training_notes"] = True
        logger.warning("the model learnt from these notes, so this is no test; %s", _what_to_expect(records))
    if ignored := scores["ignored_labels"]:
        logger.warning("left out of the scores, because the gold never uses them: %s", ", ".join(ignored))
    if report is not None:
        training = read_splits(data, ("train",), encoding=encoding, skip_bad_rows=skip_bad_rows).get("train")
        seen_terms = mentions(training) if training and training != notes else None  # without splits, all is "train"
        write_report(report, notes, scored, seen_terms, learnt="training_notes" in scores)
    return scores


def _check_report(report: Path, *inputs: object) -> None:
    """A new report replaces the last. A slip of the hand must not replace another kind of file."""
    check_output(report, *inputs)
    if report.exists() and report.suffix.lower() not in (".html", ".htm"):
        raise CnerError(f"{report} already exists; give the report a new name, or one that ends in .html")


def tag_notes(model: Any, notes: list[Note]) -> list[list[Entity]]:
    """The entities that users get from `model`, as the scorer takes them."""
    tagged = Tagger(model, fields=[])([note.text for note in notes])
    return [[Entity(each["start"], each["end"], each["entity_group"]) for each in findings] for findings in tagged]


def _what_to_expect(records: list[dict[str, Any]]) -> str:
    record, *others = records
    if others or not record["development"] or record["earlier_exposure"] != "none":
        return "expect less on new notes"
    return f"on held-out notes, its strict F was {record['development']['strict']['f1']:.2f}"

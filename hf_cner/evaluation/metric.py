"""The scorer as an `evaluate` metric. Nothing else imports this file, because `evaluate` is slow to import."""

from collections.abc import Iterable, Mapping
from typing import Any

import datasets
import evaluate

from hf_cner.data.notes import Entity
from hf_cner.evaluation.scores import score

Entities = Iterable[Mapping[str, Any]]

INPUTS = """
Args:
    predictions: for each note, a list of entities with `start`, `end` and `label` (or a pipeline's `entity_group`).
    references: the gold entities, in the same form.
Returns:
    `strict` and `relaxed` precision, recall and f1 in percent, the same `per_label`, and `ignored_labels`.
"""


class CnerMetric(evaluate.Metric):
    """Strict and relaxed entity scores on character offsets.

    >>> nausea = {"start": 1, "end": 3, "label": "独立症状"}
    >>> CnerMetric(keep_in_memory=True).compute(predictions=[[nausea]], references=[[nausea]])["strict"]
    {'precision': 100.0, 'recall': 100.0, 'f1': 100.0}
    """

    def _info(self) -> evaluate.MetricInfo:
        offset = datasets.Value("int64")
        entities = datasets.List({"start": offset, "end": offset, "label": datasets.Value("string")})
        return evaluate.MetricInfo(
            description="Strict and relaxed precision, recall and F for entities given by character offsets.",
            citation="",
            inputs_description=INPUTS,
            features=datasets.Features({"predictions": entities, "references": entities}),
        )

    def add(self, *, prediction: Entities, reference: Entities) -> None:
        """Add the entities of one note."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Iterable[Entities], references: Iterable[Entities]) -> None:
        """Add the entities of several notes."""
        super().add_batch(predictions=list(map(_spans, predictions)), references=list(map(_spans, references)))

    def _compute(self, predictions: Iterable[Entities], references: Iterable[Entities]) -> dict[str, Any]:
        gold = [[Entity(**span) for span in spans] for spans in references]
        return score(gold, [[Entity(**span) for span in spans] for spans in predictions])


def _spans(entities: Entities) -> list[dict[str, Any]]:
    # `evaluate` caches its inputs on disk, so the entities' text stays behind.
    return [
        {"start": entity["start"], "end": entity["end"], "label": entity.get("entity_group") or entity["label"]}
        for entity in entities
    ]

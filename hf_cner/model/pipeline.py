"""Our pipeline class: the stock pipeline's entities, without its Python loop over characters."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from transformers import Pipeline

from .errors import CnerError
from .notes_in import as_texts, in_chunks
from .publishing import save_checkpoint
from .spans import Spans, to_entities
from .text import TextBatch

Entities = list[dict[str, Any]]


class CnerEnsemblePipeline(Pipeline):
    """Tags notes with an ensemble or a single model. A string gives a list of entities, and a list gives lists.

    >>> ner("无恶心")  # doctest: +SKIP
    [{'entity_group': '独立症状', 'score': 0.99..., 'word': '恶心', 'start': 1, 'end': 3}]
    """

    _load_processor = False
    _load_image_processor = False
    _load_video_processor = False
    _load_feature_extractor = False
    _load_tokenizer = True

    @property
    def labels(self) -> list[str]:
        return self.model.config.entity_types

    def __call__(
        self, inputs: str | Iterable[str], batch_size: Any = None, num_workers: Any = None, **options: Any
    ) -> Any:
        """It takes the stock pipeline's arguments, but batches by itself."""
        settings = self._postprocess_params | self._sanitize_parameters(**options)[2]
        is_single = isinstance(inputs, str)
        results: list[Entities] = []
        for texts in in_chunks([inputs] if is_single else as_texts(inputs)):
            results += self.postprocess(self._forward(self.preprocess(texts)), **settings)
        return results[0] if is_single else results

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> None:
        """Write a whole checkpoint: weights, tokenizer, code, card and training record."""
        save_checkpoint(self.model, self.tokenizer, save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """See the model's `push_to_hub`."""
        return self.model.push_to_hub(repo_id, tokenizer=self.tokenizer, **options)

    def _sanitize_parameters(
        self, ignore_labels: Sequence[str] | None = None, aggregation_strategy: Any = None, stride: int | None = None
    ) -> tuple[dict[str, Any], ...]:
        """Every strategy gives the same entities, and nothing is cut, so `stride` has nothing to do."""
        if aggregation_strategy == "none":
            raise CnerError("this pipeline gives whole entities; for a tag per character use token-classification")
        return {}, {}, {} if ignore_labels is None else {"ignore_labels": ignore_labels}

    def preprocess(self, texts: list[str]) -> TextBatch:
        return TextBatch(texts)

    def _forward(self, batch: TextBatch) -> tuple[TextBatch, Spans]:
        return batch, self.model.find_spans(self.tokenizer.featurizer(batch, self.model.feature_names))

    def postprocess(self, outputs: tuple[TextBatch, Spans], ignore_labels: Sequence[str] = ()) -> list[Entities]:
        batch, spans = outputs
        is_wanted = np.array([label not in ignore_labels for label in self.labels])
        return to_entities(batch, spans.select(is_wanted[spans.labels]), self.labels)

"""Our pipeline class: the stock pipeline's entities, without its Python loop over characters."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from transformers import Pipeline

from .errors import CnerError
from .publishing import save_checkpoint
from .spans import Spans, to_entities
from .text import TextBatch, check_note

Entities = list[dict[str, Any]]

CHUNK_SIZE = 1 << 17  # characters whose features are held at once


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
    _models: Sequence[tuple[Any, Any]] = ()  # with their tokenizers, where a subclass takes a vote of several

    @property
    def labels(self) -> list[str]:
        return self.model.config.entity_types

    def __call__(self, inputs: str | Iterable[str]) -> Any:
        is_single = isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable)
        results: list[Entities] = []
        for texts in _chunks([inputs] if is_single else inputs):
            results += self.postprocess(self._forward(self.preprocess(texts)))
        return results[0] if is_single else results

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> None:
        """Write a whole checkpoint: weights, tokenizer, code, card and training record."""
        self._require_one_model()
        save_checkpoint(self.model, self.tokenizer, save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """See the model's `push_to_hub`."""
        self._require_one_model()
        return self.model.push_to_hub(repo_id, tokenizer=self.tokenizer, **options)

    def _require_one_model(self) -> None:
        if len(self._models) > 1:
            raise CnerError(
                f"a vote of {len(self._models)} separately trained models does not fit in one checkpoint: "
                "save or push each of them"
            )

    def _sanitize_parameters(self) -> tuple[dict[str, Any], ...]:
        return {}, {}, {}

    def preprocess(self, texts: list[str]) -> TextBatch:
        return TextBatch(texts)

    def _forward(self, batch: TextBatch) -> tuple[TextBatch, Spans]:
        return batch, self.model.find_spans(self.tokenizer.featurizer(batch, self.model.feature_names))

    def postprocess(self, outputs: tuple[TextBatch, Spans]) -> list[Entities]:
        return to_entities(*outputs, self.labels)


def _chunks(texts: Iterable[Any]) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for text in texts:
        check_note(text)
        chunk.append(text)
        size += len(text)
        if size >= CHUNK_SIZE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk

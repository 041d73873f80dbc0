"""Our pipeline class: the stock pipeline's entities, without its Python loop over characters."""

from collections.abc import Iterable, Iterator
from typing import Any

from transformers import Pipeline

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

    @property
    def labels(self) -> list[str]:
        return self.model.config.entity_types

    def __call__(self, inputs: str | Iterable[str]) -> Any:
        is_single = isinstance(inputs, str | bytes) or not isinstance(inputs, Iterable)
        results: list[Entities] = []
        for texts in _chunks([inputs] if is_single else inputs):
            results += self.postprocess(self._forward(self.preprocess(texts)))
        return results[0] if is_single else results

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

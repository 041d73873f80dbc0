"""`hf_cner.pipeline`: the model's own pipeline class, plus the clinical fields."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from hf_cner.clinical.findings import FindingRules
from hf_cner.inference.loading import load_model
from hf_cner.inference.locating import ModelName
from hf_cner.model.base import CnerModel
from hf_cner.model.decoding import decode
from hf_cner.model.errors import CnerError
from hf_cner.model.pipeline import CnerEnsemblePipeline, Entities
from hf_cner.model.spans import Spans
from hf_cner.model.text import TextBatch
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.voting import Vote


class FindingsPipeline(CnerEnsemblePipeline):
    """Entities with their assertion and site, from one model or from a vote of several."""

    def __init__(self, models: Sequence[tuple[CnerModel, CnerTokenizer]], device: str | None, **rules: Any) -> None:
        super().__init__(*models[0], task="cner-ensemble", device=device)
        self._models = [(model.to(self.device), tokenizer) for model, tokenizer in models]
        known = [model.config.entity_types for model, _ in models]
        self._labels = list(dict.fromkeys(label for labels in known for label in labels))
        self._own_labels = np.array(
            [[labels.index(label) if label in labels else -1 for label in self._labels] for labels in known]
        )
        self._rules = FindingRules(self._labels, **rules)

    @property
    def labels(self) -> list[str]:
        return self._rules.labels

    def _forward(self, batch: TextBatch) -> tuple[TextBatch, Spans]:
        if len(self._models) == 1:
            return super()._forward(batch)
        readers = [(model, tokenizer.featurizer(batch, model.feature_names)) for model, tokenizer in self._models]
        voters = self._own_labels.T >= 0  # a model has no vote on a type that it does not know
        return batch, decode(
            readers[0][1],
            lambda block: Vote([model.read(own, block) for model, own in readers], voters, list(self._own_labels)),
        )

    def postprocess(self, outputs: tuple[TextBatch, Spans]) -> list[Entities]:
        return self._rules(*outputs)


def pipeline(
    model: ModelName | Sequence[ModelName] | None = None, *, device: str | None = None, **rules: Any
) -> FindingsPipeline:
    """Open the starter model, a folder, a Hub id, or a list of them that vote.

    `dictionary`, `cues`, `site_labels` and `described_labels` go to `FindingRules`.

    >>> [(found["word"], found["assertion"]) for found in pipeline()("无恶心呕吐")]
    [('恶心', 'absent'), ('呕吐', 'absent')]
    """
    model = "starter" if model is None else model
    names = [model] if isinstance(model, str | os.PathLike) else model
    if not names:
        raise CnerError("the list of models is empty")
    return FindingsPipeline([load_model(name) for name in names], device, **rules)

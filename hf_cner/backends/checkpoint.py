"""Saved models, ready to find spans."""

from typing import Any

import numpy as np

from hf_cner.hub.locating import ModelName
from hf_cner.model.errors import CnerError
from hf_cner.model.spans import Spans
from hf_cner.model.text import TextBatch


class Checkpoint:
    def __init__(self, name: ModelName, device: Any, threads: Any, revision: Any, token: Any) -> None:
        from hf_cner.backends.loading import load_model

        self.model, self.tokenizer = load_model(name)


class Panel:
    def __init__(self, checkpoints: list[Checkpoint]) -> None:
        if not checkpoints:
            raise CnerError("the list of models is empty")
        self.checkpoints = checkpoints
        known = [each.model.config.entity_types for each in checkpoints]
        self.labels = list(dict.fromkeys(label for labels in known for label in labels))
        self._own_labels = np.array(
            [[labels.index(label) if label in labels else -1 for label in self.labels] for labels in known]
        )

    def find_spans(self, batch: TextBatch) -> Spans:
        from hf_cner.model.decoding import decode
        from hf_cner.model.voting import Vote

        readers = [
            (each.model, each.tokenizer.featurizer(batch, each.model.feature_names)) for each in self.checkpoints
        ]
        if len(readers) == 1:
            return readers[0][0].find_spans(readers[0][1])
        voters = self._own_labels.T >= 0  # a model has no vote on a type that it does not know
        return decode(
            readers[0][1],
            lambda block: Vote([model.read(own, block) for model, own in readers], voters, list(self._own_labels)),
        )

"""One checkpoint, or several that vote."""

from functools import partial

import numpy as np

from hf_cner.backends.checkpoint import Checkpoint
from hf_cner.model.decoding import decode
from hf_cner.model.errors import CnerError
from hf_cner.model.sentences import Block
from hf_cner.model.spans import Spans
from hf_cner.model.text import TextBatch
from hf_cner.model.voting import Vote


class Panel:
    """A model has no vote on a type that it does not know. A type's layer is that of the first model that knows it."""

    def __init__(self, checkpoints: list[Checkpoint]) -> None:
        if not checkpoints:
            raise CnerError("the list of models is empty")
        self.checkpoints = checkpoints
        decoders = [checkpoint.runner.decoder() for checkpoint in checkpoints]
        layers: dict[str, int] = {}
        for decoder in decoders:
            for label, layer in zip(decoder.labels, decoder.layer_of, strict=True):
                layers.setdefault(label, layer)
        self.labels, self.layer_of = list(layers), np.array(list(layers.values()))
        self._own_labels = np.array(
            [[own.labels.index(label) if label in own.labels else -1 for label in self.labels] for own in decoders]
        )

    def find_spans(self, batch: TextBatch) -> Spans:
        runners = [checkpoint.runner for checkpoint in self.checkpoints]
        readers = []
        for runner in runners:
            decoder, features = runner.decoder(), runner.features(batch)
            readers.append(partial(runner.read, decoder, features))
        sentence_starts, threads = features["sentence_starts"], min(runner.threads for runner in runners)
        if len(readers) == 1:
            return decode(sentence_starts, readers[0], decoder.layer_of, decoder.min_score, threads)

        def vote(block: Block) -> Vote:
            return Vote([read(block) for read in readers], self._own_labels.T >= 0, self._own_labels, self.layer_of)

        return decode(sentence_starts, vote, self.layer_of, threads=threads)

"""Running a model in PyTorch."""

from pathlib import Path

import torch

from hf_cner.backends.loading import load_model
from hf_cner.model.decoding import Decoder
from hf_cner.model.features import Features
from hf_cner.model.sentences import Block
from hf_cner.model.text import TextBatch
from hf_cner.model.voting import Opinion


class TorchRunner:
    threads = 1  # PyTorch has threads of its own

    def __init__(self, folder: Path, device: str | None, threads: int | None) -> None:
        """By default only a pre-trained encoder goes to a GPU: the small networks would wait for the copies."""
        self.model, self.tokenizer = load_model(folder)
        self.model.to(device or ("cuda" if self.model.has_encoder and torch.cuda.is_available() else "cpu"))
        if threads:
            torch.set_num_threads(threads)

    def decoder(self) -> Decoder:
        return self.model.decoder()

    def features(self, batch: TextBatch) -> Features:
        return self.tokenizer.featurizer(batch, self.model.feature_names)

    def read(self, decoder: Decoder, features: Features, block: Block) -> Opinion:
        return self.model.read(decoder, features, block)

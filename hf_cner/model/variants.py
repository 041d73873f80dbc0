"""The variants: one embedding block and one CRF around a thin encoder."""

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from .base import CnerModel
from .configuration import (
    CnerBiLstmCnnConfig,
    CnerBiLstmConfig,
    CnerBiLstmPlusCnnConfig,
    CnerCnnConfig,
    CnerLatticeConfig,
    CnerTaggerConfig,
    CnerTransformerConfig,
)
from .crf import BioesCrf
from .embeddings import FeatureEmbeddings, Inputs, dropout
from .encoders import BiLstm, Convolutions, tanh
from .errors import CnerError
from .features import LENGTH_BASE
from .lattice import LatticeLstm
from .sentences import Block


class CnerTagger(CnerModel):
    """A variant defines `build_encoder`, which returns the encoder's output size, and `encode`."""

    def __init__(self, config: CnerTaggerConfig) -> None:
        super().__init__(config)
        self.embeddings = FeatureEmbeddings(config)
        self.crf = BioesCrf(config.num_labels // 2)
        self.head = nn.Linear(self.build_encoder(config.hidden_size), self.crf.num_tags)
        self.post_init()

    def build_encoder(self, size: int) -> int:
        raise NotImplementedError

    def encode(self, embedded: Tensor, inputs: Inputs, block: Block) -> Tensor:
        raise NotImplementedError

    def get_input_embeddings(self) -> nn.Embedding:
        return self.embeddings.characters

    @property
    def networks(self) -> list["CnerTagger"]:
        return [self]

    def emissions(self, inputs: Inputs, block: Block) -> Tensor:
        encoded = self.encode(self.embeddings(inputs), inputs, block)
        return self.head(dropout(encoded, self.config.dropout, self.training))  # [characters, tags]


class CnerCnnForTokenClassification(CnerTagger):
    """CNN-CRF."""

    config_class = CnerCnnConfig

    def build_encoder(self, size: int) -> int:
        self.convolutions = Convolutions(size, self.config.dilations, self.config.dropout / 2)
        return size

    def encode(self, embedded: Tensor, inputs: Inputs, block: Block) -> Tensor:
        return self.convolutions(embedded, inputs)


class CnerBiLstmForTokenClassification(CnerTagger):
    """BiLSTM-CRF."""

    config_class = CnerBiLstmConfig

    def build_encoder(self, size: int) -> int:
        self.lstm = BiLstm(size, size)
        self.mix = nn.Linear(2 * size, size)
        return size

    def encode(self, embedded: Tensor, inputs: Inputs, block: Block) -> Tensor:
        return tanh(self.mix(self.lstm(embedded, inputs)))


class CnerBiLstmCnnForTokenClassification(CnerTagger):
    """BiLSTM-CNN-CRF: a convolution over the BiLSTM's output."""

    config_class = CnerBiLstmCnnConfig

    def build_encoder(self, size: int) -> int:
        self.lstm = BiLstm(size, size)
        self.mix = nn.Linear(2 * size, size)
        self.convolutions = Convolutions(size, self.config.dilations, self.config.dropout / 2)
        return size

    def encode(self, embedded: Tensor, inputs: Inputs, block: Block) -> Tensor:
        return self.convolutions(self.mix(self.lstm(embedded, inputs)), inputs)


class CnerBiLstmPlusCnnForTokenClassification(CnerTagger):
    """BiLSTM+CNN-CRF: the two side by side."""

    config_class = CnerBiLstmPlusCnnConfig

    def build_encoder(self, size: int) -> int:
        self.lstm = BiLstm(size, size)
        self.convolutions = Convolutions(size, self.config.dilations, self.config.dropout / 2)
        self.mix = nn.Linear(3 * size, size)
        return size

    def encode(self, embedded: Tensor, inputs: Inputs, block: Block) -> Tensor:
        return tanh(self.mix(torch.cat([self.lstm(embedded, inputs), self.convolutions(embedded, inputs)], 1)))


class CnerLatticeForTokenClassification(CnerTagger):
    """Lattice LSTM-CRF. Its words take their vectors from the word feature's table."""

    config_class = CnerLatticeConfig

    def build_encoder(self, size: int) -> int:
        if not self.config.word_size:
            raise CnerError("the lattice needs word vectors: word_size must be above 0")
        self.directions = nn.ModuleList(LatticeLstm(size, self.config.word_size, size, back) for back in (False, True))
        return 2 * size

    def encode(self, embedded: Tensor, inputs: Inputs, block: Block) -> Tensor:
        packed = inputs["lattice_words"].cpu()  # [characters, slots]
        present = packed > 0
        if self.training:
            present &= torch.rand(packed.shape) >= self.config.term_dropout
        lasts, slots = np.nonzero(present.numpy())
        hashes, lengths = np.divmod(packed.numpy()[lasts, slots], LENGTH_BASE)
        whole = lengths <= block.grid()[1][lasts] + 1  # a caller's truncation may have cut a word
        lasts, firsts = lasts[whole], (lasts - lengths + 1)[whole]
        words = self.embeddings.words(torch.from_numpy(hashes[whole]).to(embedded.device))
        words = dropout(words, self.config.dropout, self.training)
        return torch.cat([direction(embedded, words, firsts, lasts, block) for direction in self.directions], 1)


class CnerTransformerForTokenClassification(CnerTagger):
    """A pre-trained encoder that reads a token for each character, beside our features, under a BiLSTM."""

    config_class = CnerTransformerConfig
    _supports_sdpa = True
    TABLE_SIZE = 0x10000

    def build_encoder(self, size: int) -> int:
        self.encoder = AutoModel.from_config(AutoConfig.for_model(**self.config.encoder))
        if hasattr(self.encoder, "pooler"):
            self.encoder.pooler = None
        # The encoder's token for each code point, which makes its own tokenizer needless.
        self.register_buffer("tokens", torch.zeros(self.TABLE_SIZE, dtype=torch.int32))
        self.lstm = BiLstm(size + self.encoder.config.hidden_size, size)
        return 2 * size

    def encode(self, embedded: Tensor, inputs: Inputs, block: Block) -> Tensor:
        rows, steps, lengths = (torch.from_numpy(part).to(embedded.device) for part in (*block.grid(), block.lengths))
        tokens = rows.new_full((len(lengths), int(lengths.max()) + 2), self.config.closing_token)
        tokens[:, 0] = self.config.opening_token
        tokens[rows, steps + 1] = self.tokens[inputs["char_codes"].clamp(max=self.TABLE_SIZE - 1)].long()
        mask = torch.arange(tokens.shape[1], device=tokens.device) < lengths[:, None] + 2  # [sentences, tokens]
        states = self.encoder(input_ids=tokens, attention_mask=mask.long()).last_hidden_state[rows, steps + 1]
        return self.lstm(torch.cat([embedded, dropout(states, self.config.dropout, self.training)], 1), inputs)


VARIANTS: dict[str, type[CnerTagger]] = {
    variant.config_class.model_type.removeprefix("cner-"): variant for variant in CnerTagger.__subclasses__()
}

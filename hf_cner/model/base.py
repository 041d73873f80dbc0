"""What every variant and the ensemble share: the transformers interface, over flat features and spans."""

import math
import os
import shutil
from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.modeling_outputs import TokenClassifierOutput

from .crf import BioesCrf, to_numpy
from .decoding import Decoder, decode
from .embeddings import HashedEmbedding
from .errors import CnerError
from .features import FEATURE_NAMES, Features
from .graph_export import save_graph
from .guards import guard_stock_routes, refuse_push_on_save
from .labels import bio_numbers, layer_numbers
from .network_inputs import NetworkInputs
from .pipeline import CnerEnsemblePipeline
from .publishing import local_copy, push_checkpoint
from .quiet import quietly
from .sentences import BLANKS, BLOCK_SIZE, START, WRAP, Block, blocks, to_offsets
from .spans import Spans
from .stored_format import FORMAT_VERSION
from .tags import UNKNOWN, spans_to_logits, spread_over_words
from .tokenization import CnerTokenizer
from .voting import Opinion

LABEL_SETTINGS = ("id2label", "label2id", "head_types", "layers")  # an ensemble's members have the ensemble's
# oneDNN compiles a convolution for each length that it meets, and gives short strips to a far slower kernel.
_STRIP_STEP = 384
_TRAINING_BLOCK_SIZE, _GPU_BLOCK_SIZE = 2 * BLOCK_SIZE, 16 * BLOCK_SIZE
_IMPORTING_PROCESS = os.getpid()


class CnerModel(PreTrainedModel):
    origin: Path | None = None  # the folder, or the snapshot of the Hub, that the weights came from

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.register_for_auto_class("AutoModelForTokenClassification")

    @property
    def networks(self) -> Sequence[Any]:
        """The model itself, or an ensemble's members: each has `emissions` and `crf`."""
        raise NotImplementedError

    @property
    def has_encoder(self) -> bool:
        """Whether a pre-trained encoder is part of it."""
        return any(hasattr(network, "encoder") for network in self.networks)

    @cached_property
    def network_inputs(self) -> NetworkInputs:
        return NetworkInputs({"members": [network.config.to_dict() for network in self.networks]})

    @property
    def feature_names(self) -> set[str]:
        return self.network_inputs.feature_names

    def decoder(self) -> Decoder:
        """For the weights and the config as they are now."""
        self._checked_types()
        return Decoder(vars(self.config), [list(map(to_numpy, network.crf.scores)) for network in self.networks])

    def read(self, decoder: Decoder, features: Features, block: Block) -> Opinion:
        if os.getpid() != _IMPORTING_PROCESS:
            torch.set_num_threads(1)  # OpenMP's threads do not survive a fork, and waiting for them hangs
        in_training = [module for module in self.modules() if module.training]
        try:
            for module in in_training:
                module.training = False
            with torch.inference_mode():
                inputs = self._inputs(features, block)
                emissions = [to_numpy(self.networks[member].emissions(inputs, block)) for member in decoder.needed]
        finally:
            for module in in_training:
                module.training = True
        return decoder.read(emissions, block)

    def find_spans(self, features: Features) -> Spans:
        decoder = self.decoder()
        read = partial(self.read, decoder, features)
        return decode(features["sentence_starts"], read, decoder.layer_of, decoder.min_score)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        sentence_starts: Tensor | None = None,
        char_codes: Tensor | None = None,
        char_ids: Tensor | None = None,
        bigram_hashes: Tensor | None = None,
        stroke_codes: Tensor | None = None,
        word_hashes: Tensor | None = None,
        word_tags: Tensor | None = None,
        term_tags: Tensor | None = None,
        lattice_words: Tensor | None = None,
        labels: Tensor | None = None,
        word_continues: Tensor | None = None,
        return_dict: bool | None = None,
    ) -> TokenClassifierOutput | tuple[Tensor, ...]:
        """Takes the tokenizer's output, and BIO `labels`: [batch, length], or [batch, length, layers] if they nest.

        A label of -100 is unknown. `loss` is the CRF's negative log-likelihood per character. `logits`
        ([batch, length, BIO tags]) peak on the outermost entities, carry no gradient, and are left out in training.
        """
        # The features are spelt out in the signature because Trainer drops columns that it does not see there.
        tensors = (sentence_starts, char_codes, char_ids, bigram_hashes, stroke_codes, word_hashes, word_tags)
        given = dict(zip(FEATURE_NAMES, (*tensors, term_tags, lattice_words), strict=True))
        needed = {"sentence_starts", *self.feature_names}
        arrays = {name: tensor.cpu().numpy() for name, tensor in given.items() if name in needed and tensor is not None}
        if missing := sorted(needed - set(arrays)):
            raise CnerError(f"pass the model all that its tokenizer returns; missing: {', '.join(missing)}")
        is_read = arrays["sentence_starts"] != WRAP
        if attention_mask is not None:
            is_read &= attention_mask.bool().cpu().numpy()
        features = {name: array[is_read] for name, array in arrays.items()}
        flags = features["sentence_starts"]
        flags[(is_read.cumsum(1) == 1)[is_read] & (flags != BLANKS)] = START  # a caller's truncation may have cut one

        loss = logits = None
        if labels is not None:
            bio = self._own_numbers(labels.cpu().numpy()[is_read])
            if word_continues is not None:
                bio = spread_over_words(bio, word_continues.cpu().numpy()[is_read])
            loss = self._loss(features, bio)
        if labels is None or not self.training:
            logits = self._logits(self.find_spans(features), is_read)
        output = TokenClassifierOutput(loss=loss, logits=logits)
        return output if (self.config.return_dict if return_dict is None else return_dict) else output.to_tuple()

    def _checked_types(self) -> list[str]:
        types, rows = self.config.entity_types, self.networks[0].crf.num_tags // 4
        if len(types) != rows:
            raise CnerError(
                f"id2label names {len(types)} types, and the model has room for {rows}: "
                "pass id2label to from_pretrained, with ignore_mismatched_sizes=True"
            )
        return types

    def _own_numbers(self, labels: np.ndarray) -> np.ndarray:
        """The caller's tags as ours, as [characters, 1 or layers]."""
        numbers = bio_numbers(self.config.id2label, self._checked_types())
        if labels.max(initial=0) >= len(numbers):
            raise CnerError(f"label {labels.max()} is past the model's {len(numbers)} tags")
        bio = np.where(labels < 0, UNKNOWN, numbers[labels.clip(0)])
        return bio[:, None] if bio.ndim == 1 else bio

    def _inputs(self, features: Features, block: Block) -> dict[str, Tensor]:
        arrays, device = self.network_inputs(features, block, _STRIP_STEP), self.device
        return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}

    def _loss(self, features: Features, bio: np.ndarray) -> Tensor:
        layer_of = layer_numbers(self.config.entity_types, self.config.layers)
        layer_count = layer_of.max() + 1
        if bio.shape[1] not in (1, layer_count):
            raise CnerError(f"the labels have {bio.shape[1]} layers, and the model has {layer_count}")
        bio = np.broadcast_to(bio, (len(bio), layer_count))
        cuts = to_offsets(features["sentence_starts"])
        total = torch.zeros((), device=self.device, requires_grad=True)
        for block in blocks(cuts[:-1], cuts[1:], _TRAINING_BLOCK_SIZE if total.is_cpu else _GPU_BLOCK_SIZE):
            inputs = self._inputs(features, block)
            for network in self.networks:
                emissions = network.emissions(inputs, block)
                for layer, tags in enumerate(bio[block.origins].T):
                    if layer == 0 or (tags != UNKNOWN).any():  # the first keeps the graph whole, for DDP
                        own = np.flatnonzero(layer_of == layer)
                        total = total + network.crf.loss(emissions, tags, block.offsets, own)
        return total / max(len(bio) * len(self.networks), 1)

    def _logits(self, spans: Spans, is_read: np.ndarray) -> Tensor:
        spans, places, types = spans.select(spans.outermost()), np.flatnonzero(is_read), self.config.entity_types
        in_tokens = spans._replace(starts=places[spans.starts], ends=places[spans.ends - 1] + 1)
        logits = spans_to_logits(in_tokens, is_read.size, len(types))[:, bio_numbers(self.config.id2label, types)]
        return torch.from_numpy(logits.reshape(*is_read.shape, self.config.num_labels)).to(self.device)

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, HashedEmbedding):
            nn.init.zeros_(module.weight)  # so that a row that training never reaches says nothing
        elif isinstance(module, nn.Embedding):
            nn.init.normal_(module.weight, std=0.3)
        elif isinstance(module, nn.Linear):
            nn.init.normal_(module.weight, std=1 / math.sqrt(module.in_features))
            if module.bias is not None:
                nn.init.zeros_(module.bias)
        elif isinstance(module, nn.LSTM | BioesCrf):
            for parameter in module.parameters():
                nn.init.uniform_(parameter, -0.1, 0.1)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        kwargs.setdefault("use_kernels", False)  # or, on a GPU, transformers fetches an encoder's kernels from the Hub
        loaded = super().from_pretrained(pretrained_model_name_or_path, *args, **kwargs)
        model = loaded[0] if kwargs.get("output_loading_info") else loaded
        origin = local_copy(pretrained_model_name_or_path, kwargs)
        for own in (model, *model.networks):  # an ensemble's member, pushed alone, finds its tokenizer by this
            own.origin, own.name_or_path = origin, model.name_or_path
        return loaded

    def save_pretrained(self, save_directory: str | os.PathLike[str], push_to_hub: bool = False, **kwargs: Any) -> None:
        refuse_push_on_save(push_to_hub)
        self.config.custom_pipelines = {
            "cner-ensemble": {"impl": f"pipeline.{CnerEnsemblePipeline.__name__}", "pt": [self._auto_class]}
        }
        self.config.update({"format_version": FORMAT_VERSION, "head_types": self._checked_types()})
        with quietly():
            super().save_pretrained(save_directory, **kwargs)
        if not kwargs.get("is_main_process", True):
            return
        save_graph(self, Path(save_directory))
        # safetensors makes its files private, which would shut out colleagues who may read all the rest.
        for weights in Path(save_directory).glob("*.safetensors"):
            shutil.copymode(Path(save_directory, "config.json"), weights)

    def push_to_hub(self, repo_id: str, *, tokenizer: CnerTokenizer | None = None, **options: Any) -> str:
        """Send weights, tokenizer, code and card in one commit, and return the URL. `Repository` lists the options.

        Unless `private=False`, a new repository is private and an existing public one is refused.
        `tokenizer` defaults to the one that lay beside the model when it was loaded.
        """
        return push_checkpoint(self, tokenizer, repo_id, **options)


guard_stock_routes(lambda model: isinstance(model, CnerModel))

"""What every variant and the ensemble share: the transformers interface, over flat features and spans."""

import math
import os
import shutil
from functools import partial, wraps
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, TokenClassificationPipeline
from transformers.modeling_outputs import TokenClassifierOutput

from .crf import BioesCrf
from .decoding import decode
from .embeddings import HashedEmbedding
from .errors import CnerError
from .features import Features
from .pipeline import CnerEnsemblePipeline
from .publishing import push_checkpoint
from .quiet import quietly
from .repository import Token, refuse_push_on_save
from .sentences import Block, blocks, to_offsets
from .spans import Spans
from .tags import bio_to_bioes, spans_to_logits
from .tokenization import CnerTokenizer
from .voting import Opinion


class CnerModel(PreTrainedModel):
    feature_names: set[str]

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.register_for_auto_class("AutoModelForTokenClassification")

    def read(self, features: Features, block: Block) -> Opinion:
        raise NotImplementedError

    def block_loss(self, features: Features, block: Block, tags: np.ndarray) -> Tensor:
        raise NotImplementedError

    def find_spans(self, features: Features) -> Spans:
        return decode(features, partial(self.read, features))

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
    ) -> TokenClassifierOutput:
        """Takes the tokenizer's output, and BIO `labels` in which -100 counts as outside.

        `logits` ([batch, length, BIO tags]) peak on the decoded entities and carry no gradient. They are left
        out of a training step. `loss` is the CRF's negative log-likelihood per character.
        """
        given = locals()  # the features are spelt out above because Trainer drops columns that it does not see there
        if missing := [name for name in ("sentence_starts", *self.feature_names) if given[name] is None]:
            raise CnerError(f"pass the model all that its tokenizer returns; missing: {', '.join(sorted(missing))}")
        real = np.ones(input_ids.shape, np.bool_) if attention_mask is None else attention_mask.bool().cpu().numpy()
        features = {name: given[name].cpu().numpy()[real] for name in ("sentence_starts", *self.feature_names)}
        features["sentence_starts"][(real.cumsum(1) == 1)[real]] = 1

        loss = logits = None
        if labels is not None:
            sentences = to_offsets(features["sentence_starts"])
            bio = labels.cpu().numpy()[real]
            if bio.max(initial=0) >= self.config.num_labels:
                raise CnerError(f"label {bio.max()} is past the model's {self.config.num_labels} tags")
            tags = bio_to_bioes(bio, sentences)
            losses = (self.block_loss(features, block, tags[block.origins]) for block in blocks(sentences))
            loss = sum(losses, torch.zeros((), device=self.device, requires_grad=True)) / max(len(tags), 1)
        if labels is None or not self.training:
            padded = np.zeros((*real.shape, self.config.num_labels), np.float32)
            padded[real] = spans_to_logits(self.find_spans(features), real.sum(), len(self.config.entity_types))
            logits = torch.from_numpy(padded).to(self.device)
        return TokenClassifierOutput(loss=loss, logits=logits)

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

    def post_init(self) -> None:
        super().post_init()
        for module in self.modules():
            if isinstance(module, CnerModel):  # an ensemble's member, pushed alone, finds its tokenizer by this
                module.name_or_path = module.name_or_path or self.name_or_path

    def save_pretrained(self, save_directory: str | os.PathLike[str], push_to_hub: bool = False, **kwargs: Any) -> None:
        refuse_push_on_save(push_to_hub)
        self.config.custom_pipelines = {
            "cner-ensemble": {"impl": f"pipeline.{CnerEnsemblePipeline.__name__}", "pt": [self._auto_class]}
        }
        with quietly():
            super().save_pretrained(save_directory, **kwargs)
        # safetensors makes its files private, which would shut out colleagues who may read all the rest.
        for weights in Path(save_directory).glob("*.safetensors"):
            shutil.copymode(Path(save_directory, "config.json"), weights)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        tokenizer: CnerTokenizer | None = None,
        private: bool | None = True,
        token: Token = None,
        commit_message: str = "Upload model",
    ) -> str:
        """Send weights, tokenizer, code and card in one commit, and return the repository's URL.

        Unless `private=False`, a new repository is private and an existing public one is refused.
        `tokenizer` defaults to the one that lay beside the model when it was loaded.
        """
        return push_checkpoint(self, tokenizer, repo_id, private is False, token, commit_message)


def _guard_stock_pipeline() -> None:
    """Its `push_to_hub` creates a public repository before it calls on the model, so no override can step in.

    Pipelines of other models are left as they were.
    """
    inherited = TokenClassificationPipeline.push_to_hub

    @wraps(inherited)
    def push_to_hub(self: TokenClassificationPipeline, *args: Any, **kwargs: Any) -> Any:
        if isinstance(self.model, CnerModel):
            return self.model.push_to_hub(*args, tokenizer=self.tokenizer, **kwargs)
        return inherited(self, *args, **kwargs)

    TokenClassificationPipeline.push_to_hub = push_to_hub


_guard_stock_pipeline()

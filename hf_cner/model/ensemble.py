"""Several variants in one model, on one tokenizer."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from .base import CnerModel
from .configuration import CnerEnsembleConfig
from .features import Features
from .sentences import Block
from .variants import VARIANTS, CnerTagger
from .voting import Vote

_FOLDER_KEYS = ("_name_or_path", "auto_map", "custom_pipelines")


class CnerEnsembleForTokenClassification(CnerModel):
    """`members[i]` is a whole model, which can be run or saved on its own."""

    config_class = CnerEnsembleConfig
    _supports_sdpa = True

    def __init__(self, config: CnerEnsembleConfig, members: Sequence[CnerTagger] | None = None) -> None:
        super().__init__(config)
        self.members = cast(Sequence[CnerTagger], nn.ModuleList(members or map(_build_member, config.members)))
        self.feature_names = {name for member in self.members for name in member.feature_names}
        self.post_init()

    @classmethod
    def from_members(
        cls, members: Sequence[CnerTagger], voters: Mapping[str, list[int]] | None = None, averaging: bool = False
    ) -> "CnerEnsembleForTokenClassification":
        """The members must share a tokenizer and labels."""
        configs = [
            {key: value for key, value in member.config.to_diff_dict().items() if key not in _FOLDER_KEYS}
            for member in members
        ]
        config = CnerEnsembleConfig(
            id2label=members[0].config.id2label, members=configs, voters=dict(voters or {}), averaging=averaging
        )
        config.label2id = members[0].config.label2id
        return cls(config, members).eval()

    def read(self, features: Features, block: Block) -> Vote:
        labels = self.config.entity_types
        voters = np.zeros((len(labels), len(self.members)), np.bool_)
        for row, label in zip(voters, labels, strict=True):
            row[self.config.voters.get(label, slice(None))] = True
        needed = np.flatnonzero(voters.any(0)).tolist()
        opinions = [self.members[number].read(features, block) for number in needed]
        return Vote(opinions, voters[:, needed], [np.arange(len(labels))] * len(opinions), self.config.averaging)

    def block_loss(self, features: Features, block: Block, tags: np.ndarray) -> Tensor:
        return torch.stack([member.block_loss(features, block, tags) for member in self.members]).mean()


def _build_member(settings: dict[str, Any]) -> CnerTagger:
    variant = VARIANTS[settings["model_type"].removeprefix("cner-")]
    return variant(variant.config_class.from_dict(dict(settings)))

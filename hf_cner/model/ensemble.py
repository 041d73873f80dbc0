"""Several variants in one model, on one tokenizer."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from torch import nn

from .base import LABEL_SETTINGS, CnerModel
from .configuration import CnerEnsembleConfig
from .variants import VARIANTS, CnerTagger

_FOLDER_KEYS = ("_name_or_path", "auto_map", "custom_pipelines")


class CnerEnsembleForTokenClassification(CnerModel):
    """`members[i]` is a whole model, which can be run or saved on its own."""

    config_class = CnerEnsembleConfig
    _supports_sdpa = True

    def __init__(self, config: CnerEnsembleConfig, members: Sequence[CnerTagger] | None = None) -> None:
        super().__init__(config)
        self.members = cast(
            Sequence[CnerTagger], nn.ModuleList(members or (_build_member(own, config) for own in config.members))
        )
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
        shared = {name: getattr(members[0].config, name) for name in LABEL_SETTINGS}
        config = CnerEnsembleConfig(**shared, members=configs, voters=dict(voters or {}), averaging=averaging)
        return cls(config, members).eval()

    @property
    def networks(self) -> Sequence[CnerTagger]:
        return self.members


def _build_member(settings: dict[str, Any], ensemble: CnerEnsembleConfig) -> CnerTagger:
    variant = VARIANTS[settings["model_type"].removeprefix("cner-")]
    return variant(
        variant.config_class.from_dict(settings | {name: getattr(ensemble, name) for name in LABEL_SETTINGS})
    )

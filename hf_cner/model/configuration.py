"""A config for each variant, and one for the ensemble."""

from contextlib import suppress
from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig

from .errors import CnerError
from .guards import push_own_files, refuse_push_on_save
from .labels import entity_types
from .stored_format import FORMAT_VERSION, check_version


class CnerConfig(PreTrainedConfig):
    """`id2label` holds BIO tags, in any order, from which the entity types are read."""

    format_version: int = FORMAT_VERSION
    head_types: list[str] = field(default_factory=list)  # the types that the network's rows were trained for
    layers: list[list[str]] = field(default_factory=list)  # groups of types whose spans never overlap; by default, one

    def __post_init__(self, **kwargs: Any) -> None:
        check_version(self.format_version)
        super().__post_init__(**kwargs)
        with suppress(CnerError):  # the real tags may be set later
            self.head_types = self.entity_types

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.register_for_auto_class()

    def save_pretrained(self, save_directory: Any, push_to_hub: bool = False, **kwargs: Any) -> None:
        refuse_push_on_save(push_to_hub)
        super().save_pretrained(save_directory, **kwargs)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        return push_own_files(self, repo_id, **options)

    @property
    def entity_types(self) -> list[str]:
        return entity_types(self.id2label, self.head_types)


class CnerTaggerConfig(CnerConfig):
    """What the variants share. A feature of size 0 is left out."""

    vocab_size: int = 2
    term_type_count: int = 0
    char_size: int = 100
    bigram_size: int = 0
    bigram_buckets: int = 1 << 17
    word_size: int = 50
    word_buckets: int = 1 << 16
    stroke_size: int = 32
    dictionary_size: int = 50
    hidden_size: int = 128
    dropout: float = 0.3
    feature_dropout: float = 0.2  # of whole bigrams and words; characters are dropped at a quarter of it
    term_dropout: float = 0.15  # of dictionary matches
    min_score: float = 0.0  # less probable entities are left out
    temperature: float = 1.0  # divides the CRF's scores in tagging: above 1, the same spans get humbler scores


class CnerCnnConfig(CnerTaggerConfig):
    model_type = "cner-cnn"

    dilations: list[int] = field(default_factory=lambda: [1, 2, 4, 1])


class CnerBiLstmConfig(CnerTaggerConfig):
    model_type = "cner-bilstm"


class CnerBiLstmCnnConfig(CnerTaggerConfig):
    model_type = "cner-bilstm-cnn"

    dilations: list[int] = field(default_factory=lambda: [1])


class CnerBiLstmPlusCnnConfig(CnerTaggerConfig):
    model_type = "cner-bilstm-plus-cnn"

    dilations: list[int] = field(default_factory=lambda: [1, 2])


class CnerLatticeConfig(CnerTaggerConfig):
    model_type = "cner-lattice"


class CnerTransformerConfig(CnerTaggerConfig):
    model_type = "cner-transformer"

    encoder: dict[str, Any] = field(default_factory=dict)  # the pre-trained encoder's own config
    opening_token: int = 0
    closing_token: int = 0


class CnerEnsembleConfig(CnerConfig):
    model_type = "cner-ensemble"

    members: list[dict[str, Any]] = field(default_factory=list)  # their configs
    voters: dict[str, list[int]] = field(default_factory=dict)  # the members that vote on a type; by default, all
    averaging: bool = False  # keep spans by their mean probability, not by a majority
    min_score: float = 0.0  # less probable entities are left out; in averaging, it takes the place of the half

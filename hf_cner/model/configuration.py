"""A config for each variant, and one for the ensemble."""

from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig

from .errors import CnerError

FORMAT_VERSION = 1


class CnerConfig(PreTrainedConfig):
    """`id2label` holds BIO tags, from which the entity types are read."""

    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise CnerError(
                f"the model has format version {self.format_version}, and this release reads up to "
                f"{FORMAT_VERSION}: upgrade hf-cner"
            )
        super().__post_init__(**kwargs)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.register_for_auto_class()

    @property
    def entity_types(self) -> list[str]:
        return [self.id2label[tag][2:] for tag in range(1, len(self.id2label), 2)]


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

"""Recipes: small TOML files that say what to train and how."""

import os
import tomllib
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig

from hf_cner.model.errors import CnerError
from hf_cner.model.variants import VARIANTS

RECIPES = Path(__file__).parent / "recipes"
DEFAULT_ENCODER = "google-bert/bert-base-chinese"


@dataclass(frozen=True)
class Schedule:
    epochs: float = 10.0
    min_steps: int = 400  # few notes need more passes
    max_steps: int = 30_000
    batch_size: int = 1024  # characters, padding included
    cuda_batch_size: int = 4096  # on a GPU; the learning rates rise with the square root of the ratio
    learning_rate: float = 0.004
    encoder_learning_rate: float = 0.00005  # for a pre-trained encoder
    layer_decay: float = 1.0  # each of its layers gets this share of the rate of the one above
    pretraining_learning_rate: float = 0.004  # on synthetic notes
    weight_decay: float = 0.05
    replacement: float = 0.0  # the share of mentions that each epoch swaps for others of their type
    refit_share: float = 0.4  # the refit's epochs, as a share of the first fit's
    keep_best: bool = True  # score the development notes while training, and end with the weights that did best


@dataclass(frozen=True)
class Member:
    variant: str = "bilstm"
    encoder: str = DEFAULT_ENCODER  # for the transformer variant: a Hub id or a folder
    encoder_layers: int = 0  # keep only this many of its layers; 0 keeps all
    synthetic_notes: int = 0  # it first reads this many from the generator, once; by default the recipe's number
    model: dict[str, Any] = field(default_factory=dict)
    training: Schedule = Schedule()


@dataclass(frozen=True)
class Recipe:
    name: str
    members: tuple[Member, ...]
    fine_tuning: Schedule
    development_share: float = 0.2
    refit: bool = True
    layers: tuple[list[str], ...] = ()  # groups of types that never overlap; by default the notes decide
    growth_entities: int = 3000  # from this many on, fine-tuning also trains the members below; 0 never does
    cw2vec_epochs: int = 0
    averaging: bool = False  # of all members' span probabilities, in place of the per-type vote
    min_score: float = 0.0  # an ensemble leaves out less probable spans; in averaging, 0 stands for a half
    teacher_copies: int = 0  # for distillation: how many altered copies of each labelled note the teacher labels

    @property
    def synthetic_notes(self) -> int:
        return max((member.synthetic_notes for member in self.members), default=0)


def load_recipe(name: str | os.PathLike[str]) -> Recipe:
    """`[model]` and `[training]` hold what all `[[members]]` share; a member's own tables override them."""
    built_in = {path.stem: path for path in RECIPES.glob("*.toml")}
    path = built_in.get(str(name), Path(name))
    if not path.is_file():
        raise CnerError(f"{name}: no such recipe; give a TOML file or one of {', '.join(sorted(built_in))}")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        model, training = table.pop("model", {}), table.pop("training", {})
        shared = {"synthetic_notes": table.pop("synthetic_notes", 0)}
        members = tuple(_member(shared | entry, model, training) for entry in table.pop("members", [{}]))
        fine_tuning = _build(Schedule, _FINE_TUNING | table.pop("fine_tuning", {}))
        layers = _layers(table.pop("layers", []))
        recipe = _build(Recipe, table, name=path.stem, members=members, fine_tuning=fine_tuning, layers=layers)
    except (ValueError, TypeError, AttributeError) as error:
        raise CnerError(f"{path}: {error}") from error
    if not members:
        raise CnerError(f"{path}: members is empty")
    return recipe


_FINE_TUNING = {"epochs": 8.0, "min_steps": 300, "learning_rate": 0.004, "replacement": 0.1}
_SHARES = {"development_share", "replacement", "dropout", "feature_dropout", "term_dropout", "min_score"}
_POSITIVE = {"batch_size", "max_steps", "char_size", "hidden_size", "bigram_buckets", "word_buckets"}
_FROM_DATA = {"format_version", "vocab_size", "term_type_count", "encoder", "opening_token", "closing_token"}
_FROM_DATA |= {"layers", "head_types"}


def _layers(layers: Any) -> tuple[list[str], ...]:
    if not isinstance(layers, list) or not all(isinstance(layer, list) for layer in layers):
        raise ValueError("layers must be a list of lists of types")
    labels = [label for layer in layers for label in layer]
    if not all(isinstance(label, str) for label in labels) or len(set(labels)) < len(labels):
        raise ValueError("layers must name each type once, as a string")
    return tuple(layers)


def _member(entry: dict[str, Any], model: dict[str, Any], training: dict[str, Any]) -> Member:
    own_model, schedule = model | entry.pop("model", {}), _build(Schedule, training | entry.pop("training", {}))
    member = _build(Member, entry, model=own_model, training=schedule)
    if member.variant not in VARIANTS:
        raise ValueError(f"variant must be one of {', '.join(VARIANTS)}, not {member.variant}")
    inherited = _FROM_DATA | {setting.name for setting in fields(PreTrainedConfig)}
    defaults = asdict(VARIANTS[member.variant].config_class())
    _check(own_model, {name: value for name, value in defaults.items() if name not in inherited})
    return member


def _build(kind: Any, table: dict[str, Any], **given: Any) -> Any:
    _check(table, {setting.name: setting.default for setting in fields(kind) if setting.name not in given})
    return kind(**table, **given)


def _check(table: dict[str, Any], defaults: dict[str, Any]) -> None:
    for name, value in table.items():
        if name not in defaults:
            raise ValueError(f"unknown setting {name}; the known ones here are {', '.join(defaults)}")
        expected = type(defaults[name])
        if type(value) is not expected and (type(value), expected) != (int, float):
            raise ValueError(f"{name} must be of type {expected.__name__}")
        if expected is list and not (value and all(type(item) is int and item > 0 for item in value)):
            raise ValueError(f"{name} must list whole numbers above 0")
        lowest = 1 if name in _POSITIVE else 0
        if expected in (int, float) and (value < lowest or (name in _SHARES and value >= 1)):
            raise ValueError(f"{name} is out of range")

"""`hf_cner.train`: from scratch by a recipe, or on from a trained model."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from hf_cner.backends.loading import load_model
from hf_cner.data.notes import Entity, Note
from hf_cner.evaluation.scores import score
from hf_cner.hub.locating import ModelName
from hf_cner.model.base import CnerModel
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.errors import CnerError
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import CnerTagger
from hf_cner.training.adaptation import grow, match_labels, relabel, with_kept_types
from hf_cner.training.building import build_members
from hf_cner.training.members import Progress
from hf_cner.training.predicting import predict
from hf_cner.training.recipe import load_recipe
from hf_cner.training.run import Material, PathName, open_together, run
from hf_cner.training.workspace import Workspace

logger = logging.getLogger(__name__)

# A model that already finds most of the notes' spans has more to lose than to learn, so it takes smaller steps.
_CLOSE_AGREEMENT = 0.8
_GENTLE_LEARNING_RATE = 0.5


def train(
    data: Any,
    output: PathName,
    *,
    recipe: PathName = "quick",
    from_model: ModelName | None = None,
    unlabelled: PathName | None = None,
    dictionary: PathName | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    refit: bool | None = None,
    group_column: str | None = None,
    drop_labels: Collection[str] = (),
    rename_labels: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> dict[str, Any] | None:
    """Train on `data` (a path, a Hub id, a dataset or a list of notes) and save the model as the folder `output`.

    Returns what the folder's training.json holds. `development` has the scores from before any refit, and
    `before` those of `from_model`. Under `accelerate launch`, processes other than the first get None.
    """
    if from_model is None and (drop_labels or rename_labels):
        raise CnerError("only a model given with --from has types to drop or rename")
    if from_model is not None and unlabelled is not None:
        raise CnerError("--unlabelled trains fresh vectors, and --from keeps the model's own: give one or the other")
    if seed < 0:
        raise CnerError("the seed must not be negative")
    settings = load_recipe(recipe)
    if unlabelled is not None and not settings.cw2vec_epochs:
        raise CnerError(f"the recipe {settings.name} has no use for --unlabelled: its cw2vec_epochs is 0")
    if refit is not None:
        settings = replace(settings, refit=refit)
    workspace = Workspace(output, resume, overwrite)
    material = Material.read(data, settings, unlabelled, dictionary, group_column)

    if from_model is None:

        def build() -> tuple[Sequence[CnerTagger], CnerTokenizer]:
            tokenizer = material.fresh_tokenizer(settings)
            return build_members(settings, tokenizer, material.labels, material.texts, seed), tokenizer

        open_together(workspace, material.fingerprint(settings, seed))
        plans = [(member.variant, member.training) for member in settings.members]
        return run(workspace, material, settings, plans, build, seed, {"before": None}, progress)

    torch.manual_seed(seed)
    source, tokenizer = load_model(from_model)
    members, tokenizer, record = _adapt(source, tokenizer, material, drop_labels, rename_labels or {})
    is_local = from_model != "starter" and Path(from_model).expanduser().exists()
    record["base_model"] = "local" if is_local else str(from_model)
    schedule = settings.fine_tuning
    if record["agreement"] > _CLOSE_AGREEMENT:
        schedule = replace(schedule, learning_rate=schedule.learning_rate * _GENTLE_LEARNING_RATE)
    averaging = getattr(source.config, "averaging", False)
    settings = replace(settings, fine_tuning=schedule, averaging=averaging, synthetic_notes=0)
    open_together(workspace, material.fingerprint(settings, seed, str(from_model), record["old_types"]))
    plans = [(member.config.model_type.removeprefix("cner-"), settings.fine_tuning) for member in members]
    return run(workspace, material, settings, plans, lambda: (members, tokenizer), seed, record, progress)


def _adapt(
    source: CnerModel, tokenizer: CnerTokenizer, material: Material, drop: Collection[str], rename: Mapping[str, str]
) -> tuple[list[CnerTagger], CnerTokenizer, dict[str, Any]]:
    """Grow the source model, and add its spans of the kept types to `material`."""
    notes, cut = material.notes + material.held_out, len(material.notes)
    predicted = predict(source, tokenizer, notes)
    fates = match_labels(source.config.entity_types, notes, predicted, drop, rename)
    predicted = relabel(predicted, fates)
    survivors = [fates[label] for label in source.config.entity_types if label in fates]
    labels = list(dict.fromkeys([*survivors, *material.labels]))

    kept = sorted(set(survivors) - set(material.labels))
    if kept:
        logger.info("kept, and labelled in your notes by the source model: %s", ", ".join(kept))
    completed = with_kept_types(notes, predicted, kept)
    material.notes, material.held_out = completed[:cut], completed[cut:]
    tokenizer = tokenizer.extended(material.texts, material.terms)
    members = source.members if isinstance(source, CnerEnsembleForTokenClassification) else [source]
    gold = [note.entities for note in material.development]
    record = {
        "before": score(gold, predicted[cut:]) if any(gold) else None,
        "old_types": fates,
        "agreement": _agreement(completed, predicted),
    }
    return [grow(member, tokenizer, labels, fates) for member in members], tokenizer, record


def _agreement(notes: Sequence[Note], predicted: Sequence[Sequence[Entity]]) -> float:
    return score([note.entities for note in notes], list(map(list, predicted)))["strict"]["recall"] / 100

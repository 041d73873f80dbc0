"""`hf_cner.train`: from scratch by a recipe, or on from a trained model."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch

from hf_cner.backends.loading import load_model
from hf_cner.hub.locating import ModelName
from hf_cner.model.errors import CnerError
from hf_cner.training.batching import layers_of
from hf_cner.training.inheritance import Inheritance, inherit
from hf_cner.training.material import Material, PathName
from hf_cner.training.members import Progress
from hf_cner.training.recipe import Recipe, load_recipe
from hf_cner.training.run import provenance, run
from hf_cner.training.workspace import Workspace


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
    own_labels_only: bool = False,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any] | None:
    """Train on `data` (a path, a Hub id, a dataset or a list of notes) and save the model as the folder `output`.

    Returns what the folder's training.json holds. `development` has the scores from before any refit, and
    `before` those of `from_model`. Under `accelerate launch`, processes other than the first get None.

    >>> record = hf_cner.train("examples/new_hospital.jsonl", "runs/ours", from_model="starter")  # doctest: +SKIP
    >>> record["development_notes"], round(record["development"]["strict"]["f1"])  # doctest: +SKIP
    (6, 100)
    """
    if from_model is None and (drop_labels or rename_labels or own_labels_only):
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
    read = partial(Material.read, group_column=group_column, encoding=encoding, skip_bad_rows=skip_bad_rows)
    with workspace.claimed():
        if from_model is None:
            material = read(data, settings, unlabelled, dictionary)
            workspace.open(material.fingerprint(settings, seed))
            record = {"before": None} | provenance(material, settings, None)
            return run(workspace, material, settings, seed, record, progress)

        torch.manual_seed(seed)
        source, tokenizer = load_model(from_model)
        material = read(data, settings, None, dictionary, known_layers=layers_of(source))
        choices = drop_labels, rename_labels or {}, own_labels_only
        inheritance = inherit(source, tokenizer, material, settings.fine_tuning, seed, *choices)
        averaging = getattr(source.config, "averaging", False)
        settings = replace(_for_fine_tuning(settings, material, inheritance), averaging=averaging)
        is_local = from_model != "starter" and Path(from_model).expanduser().exists()
        record = inheritance.record | provenance(material, settings, from_model)
        record["base_model"] = "local" if is_local else str(from_model)
        workspace.open(material.fingerprint(settings, seed, str(from_model), record["old_types"]))
        return run(workspace, material, settings, seed, record, progress, inheritance)


def _for_fine_tuning(recipe: Recipe, material: Material, inheritance: Inheritance) -> Recipe:
    """The recipe's own members join in only if the source lacks their like, and the notes can feed them."""
    known = {model.config.model_type.removeprefix("cner-") for model in inheritance.members}
    entities = sum(len(note.entities) for note in material.notes)
    can_grow = len(inheritance.members) == 1 and 0 < recipe.growth_entities <= entities and bool(material.held_out)
    newcomers = tuple(member for member in recipe.members if can_grow and member.variant not in known)
    return replace(recipe, fine_tuning=inheritance.schedule, members=newcomers)

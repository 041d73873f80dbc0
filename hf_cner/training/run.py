"""One training run, from notes to a model folder. `train` and `distill` differ only in what they hand it."""

import json
import logging
from collections import Counter
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from hf_cner.backends.loading import load_model
from hf_cner.cards import write_card
from hf_cner.data.advice import site_without_labels, too_few_examples
from hf_cner.evaluation.provenance import describe_sets, earlier_exposure, read_record
from hf_cner.hub.locating import ModelName, model_folder
from hf_cner.io.files import reporting
from hf_cner.model.stored_format import RECORD
from hf_cner.training.assembling import Team, choose_team
from hf_cner.training.building import build_members
from hf_cner.training.hardware import make_accelerator
from hf_cner.training.inheritance import Inheritance
from hf_cner.training.material import Material
from hf_cner.training.members import MemberJob, Progress
from hf_cner.training.parallel import run_jobs
from hf_cner.training.pretraining import SyntheticNotes
from hf_cner.training.recipe import Recipe
from hf_cner.training.workspace import Workspace, save_model

logger = logging.getLogger(__name__)


def run(
    workspace: Workspace,
    material: Material,
    recipe: Recipe,
    seed: int,
    record: dict[str, Any],
    progress: Progress | None,
    inheritance: Inheritance | None = None,
) -> dict[str, Any] | None:
    """Fine-tune any inherited members, train the recipe's own beside them, and publish the result."""
    accelerator = make_accelerator()
    report = progress if progress and accelerator.is_main_process else lambda *_: None
    if accelerator.is_main_process:
        _advise(material, inheritance)
    jobs = _plan(workspace.folder, material, recipe, seed, inheritance)
    if accelerator.is_main_process and not all((job.folder / "initial").exists() for job in jobs):
        report("preparing", 0, 1)
        _save_initial_models(jobs, material, recipe, seed, inheritance)
        report("preparing", 1, 1)
    accelerator.wait_for_everyone()
    run_jobs(jobs, report)
    if not accelerator.is_main_process:
        return None

    team = Team(list(range(len(jobs))), {}, recipe.averaging, recipe.min_score)
    if inheritance:
        team = replace(team, voters=inheritance.voters, min_score=inheritance.min_score)
    newcomers = len(recipe.members) if inheritance else 0
    team, scores = choose_team([job.folder / "fitted" for job in jobs], material.development, team, newcomers)
    record = (
        record
        | scores
        | {
            "recipe": _without_paths(recipe),
            "seed": seed,
            "processes": accelerator.num_processes,
            "training_notes": len(material.notes),
            "development_notes": len(material.development),
            "unlabelled_characters": sum(map(len, material.unlabelled)),
            "synthetic_notes": max(job.synthetic.count if job.synthetic else 0 for job in jobs),
            "refit": bool(jobs[0].refit_notes),
            "voters": team.voters,
        }
    )
    finished = workspace.folder / "finished"
    save_model(*team.assemble([load_model(job.result) for job in jobs]), finished)
    with reporting(finished):
        (finished / RECORD).write_text(json.dumps(record, ensure_ascii=False, indent=1), encoding="utf-8")
        write_card(finished)
    workspace.publish(finished)
    return record


def provenance(material: Material, recipe: Recipe, earlier_model: ModelName | None) -> dict[str, Any]:
    """Which notes the new model will have learnt, and whether `earlier_model` knows the development notes."""
    earlier = {} if earlier_model is None else read_record(model_folder(earlier_model))
    exposure = "none" if earlier_model is None else earlier_exposure(earlier, material.notes, material.development)
    if earlier_model == "starter" and exposure == "possible":  # it learnt from no real note
        exposure = "none"
    return describe_sets(material.notes, material.development, recipe.refit, earlier, exposure)


def _advise(material: Material, inheritance: Inheritance | None) -> None:
    if len(material.layers) > 1:
        logger.info("types that overlap, learnt in layers: %s", " | ".join(map(", ".join, material.layers)))
    counts = Counter(entity.label for note in material.labelled + material.silver for entity in note.entities)
    known = set(inheritance.record["old_types"].values()) if inheritance else set()
    new_counts = {label: count for label, count in counts.items() if label not in known}
    for warning in too_few_examples(new_counts) + site_without_labels({*counts, *known}):
        logger.warning("%s", warning)


def _plan(
    folder: Path, material: Material, recipe: Recipe, seed: int, inheritance: Inheritance | None
) -> list[MemberJob]:
    synthetic = None
    if recipe.synthetic_notes:
        synthetic = SyntheticNotes.suited_to(material.notes, material.layers, recipe.synthetic_notes)
    inherited = inheritance.members if inheritance else []
    plans = [(model.config.model_type.removeprefix("cner-"), recipe.fine_tuning, 0) for model in inherited]
    plans += [(member.variant, member.training, member.synthetic_notes) for member in recipe.members]
    return [
        MemberJob(
            name=f"{variant} ({number + 1} of {len(plans)})" if len(plans) > 1 else variant,
            folder=folder / f"member-{number}",
            schedule=schedule,
            seed=seed * 1000 + number,
            notes=material.notes + material.silver,
            development=material.development,
            refit_notes=material.labelled if recipe.refit and material.held_out else [],
            synthetic=replace(synthetic, count=synthetic_notes) if synthetic and synthetic_notes else None,
            rehearsal=inheritance.rehearsal if inheritance and number < len(inherited) else [],
        )
        for number, (variant, schedule, synthetic_notes) in enumerate(plans)
    ]


def _save_initial_models(
    jobs: list[MemberJob], material: Material, recipe: Recipe, seed: int, inheritance: Inheritance | None
) -> None:
    tokenizer = inheritance.tokenizer if inheritance else material.fresh_tokenizer(recipe)
    models = list(inheritance.members) if inheritance else []
    if recipe.members:
        models += build_members(recipe, tokenizer, material.labels, material.layers, material.texts, seed)
    for job, model in zip(jobs, models, strict=True):
        save_model(model, tokenizer, job.folder / "initial")


def _without_paths(recipe: Recipe) -> dict[str, Any]:
    table = asdict(recipe)
    for member in table["members"]:
        if member["variant"] != "transformer" or Path(member["encoder"]).exists():
            member["encoder"] = None
    return table

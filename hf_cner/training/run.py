"""One training run, from notes to a model folder. `train` and `distill` differ only in what they hand it."""

import hashlib
import json
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from hf_cner.backends.loading import load_model
from hf_cner.cards import write_card
from hf_cner.data.corpus import read_splits
from hf_cner.data.notes import Note
from hf_cner.data.splitting import split_development
from hf_cner.evaluation.scores import score
from hf_cner.io.plain.inputs import read_texts
from hf_cner.io.term_files import read_dictionary
from hf_cner.model.base import CnerModel
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.errors import CnerError
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import CnerTagger
from hf_cner.starter.term_lists import built_in_strokes, built_in_terms
from hf_cner.training.batching import learnable
from hf_cner.training.loop import make_accelerator
from hf_cner.training.members import MemberJob, Progress
from hf_cner.training.parallel import run_jobs
from hf_cner.training.predicting import predict
from hf_cner.training.pretraining import SyntheticNotes
from hf_cner.training.recipe import Recipe, Schedule
from hf_cner.training.selection import choose_voters
from hf_cner.training.workspace import Workspace, save_model

logger = logging.getLogger(__name__)

PathName = str | os.PathLike[str]
RECORD = "training.json"


@dataclass
class Material:
    """What a run learns from."""

    notes: list[Note]
    held_out: list[Note]  # the development notes as the refit learns them
    development: list[Note]  # the same notes with all their gold spans, for scoring
    unlabelled: list[str]
    terms: dict[str, list[str]]  # the user's dictionary, by label
    silver: list[Note] = field(default_factory=list)  # labelled by a teacher

    @classmethod
    def read(
        cls,
        data: Any,
        recipe: Recipe,
        unlabelled: PathName | None,
        dictionary: PathName | None,
        group_column: str | None = None,
    ) -> "Material":
        splits = read_splits(data, ("train", "validation"), group_column=group_column)
        notes, development = splits.get("train", []), splits.get("validation")
        if development is None:
            notes, development = split_development(notes, recipe.development_share)
        terms = defaultdict(list)
        for term, label in read_dictionary(dictionary) if dictionary else []:
            terms[f"user:{label or ''}"].append(term)
        texts = read_texts(unlabelled) if unlabelled else []
        material = cls(learnable(notes), learnable(development), development, texts, dict(terms))
        if not any(note.entities for note in material.notes):
            source = data if isinstance(data, str | os.PathLike) else "the data"
            raise CnerError(f"{source}: the training notes hold no labelled entity")
        return material

    @property
    def texts(self) -> list[str]:
        return [note.text for note in (*self.notes, *self.held_out)] + self.unlabelled

    @property
    def labels(self) -> list[str]:
        return sorted({entity.label for note in (*self.notes, *self.held_out) for entity in note.entities})

    def fresh_tokenizer(self, recipe: Recipe) -> CnerTokenizer:
        terms = built_in_terms() | self.terms
        texts = self.texts + [note.text for note in self.silver]
        if recipe.synthetic_notes:
            texts += [term for listed in terms.values() for term in listed]
        return CnerTokenizer.empty(built_in_strokes()).extended(texts, terms)

    def fingerprint(self, *settings: object) -> str:
        digest = hashlib.sha256(ascii((settings, self.unlabelled, self.terms, len(self.notes))).encode())
        for note in (*self.notes, *self.held_out):
            digest.update(ascii((note.text, [(e.start, e.end, e.label) for e in note.entities])).encode())
        return digest.hexdigest()


def run(
    workspace: Workspace,
    material: Material,
    recipe: Recipe,
    plans: Sequence[tuple[str, Schedule]],
    build: Callable[[], tuple[Sequence[CnerTagger], CnerTokenizer]],
    seed: int,
    record: dict[str, Any],
    progress: Progress | None,
) -> dict[str, Any] | None:
    """Train a member for each (variant, schedule), from the models that `build` gives, and publish the result."""
    accelerator = make_accelerator()
    report = progress if progress and accelerator.is_main_process else lambda *_: None
    refit_notes = material.notes + material.held_out if recipe.refit and material.held_out else []
    synthetic = SyntheticNotes.suited_to(material.notes, recipe.synthetic_notes) if recipe.synthetic_notes else None
    jobs = [
        MemberJob(
            name=f"{variant} ({number + 1} of {len(plans)})" if len(plans) > 1 else variant,
            folder=workspace.folder / f"member-{number}",
            schedule=schedule,
            seed=seed * 1000 + number,
            notes=material.notes + material.silver,
            development=material.development,
            refit_notes=refit_notes,
            synthetic=synthetic,
        )
        for number, (variant, schedule) in enumerate(plans)
    ]
    if accelerator.is_main_process and not all((job.folder / "initial").exists() for job in jobs):
        report("preparing", 0, 1)
        models, tokenizer = build()
        for job, model in zip(jobs, models, strict=True):
            save_model(model, tokenizer, job.folder / "initial")
        del models
        report("preparing", 1, 1)
    accelerator.wait_for_everyone()
    run_jobs(jobs, report)
    if not accelerator.is_main_process:
        return None

    record = record | {
        "recipe": _without_paths(recipe),
        "seed": seed,
        "processes": accelerator.num_processes,
        "training_notes": len(material.notes),
        "development_notes": len(material.development),
        "unlabelled_characters": sum(map(len, material.unlabelled)),
        "synthetic_notes": synthetic.count if synthetic else 0,
        "refit": bool(refit_notes),
    }
    record |= _judge([job.folder / "fitted" for job in jobs], material.development, recipe.averaging)
    finished = workspace.folder / "finished"
    save_model(*_assemble([job.result for job in jobs], record["voters"], recipe.averaging), finished)
    (finished / RECORD).write_text(json.dumps(record, ensure_ascii=False, indent=1), encoding="utf-8")
    write_card(finished)
    workspace.publish(finished)
    return record


def _assemble(
    folders: Sequence[Path], voters: dict[str, list[int]], averaging: bool
) -> tuple[CnerModel, CnerTokenizer]:
    models, tokenizers = zip(*map(load_model, folders), strict=True)
    model = (
        models[0] if len(models) == 1 else CnerEnsembleForTokenClassification.from_members(models, voters, averaging)
    )
    return model, tokenizers[0]


def _judge(folders: Sequence[Path], development: list[Note], averaging: bool) -> dict[str, Any]:
    """Choose the voters and score the result, on models that have not seen the development notes."""
    gold = [note.entities for note in development]
    if not any(gold):
        logger.warning("the development notes hold no entity, so the model is not scored")
        return {"voters": {}, "development": None}
    model, tokenizer = _assemble(folders, {}, False)
    result: dict[str, Any] = {"voters": {}}
    if isinstance(model, CnerEnsembleForTokenClassification):
        predictions = [predict(member, tokenizer, development) for member in model.members]
        result["members"] = [score(gold, predicted) for predicted in predictions]
        result["plain_vote"] = score(gold, predict(model, tokenizer, development))
        model.config.averaging = averaging
        if not averaging:
            result["voters"] = model.config.voters = choose_voters(gold, predictions, model.config.entity_types)
    return result | {"development": score(gold, predict(model, tokenizer, development))}


def _without_paths(recipe: Recipe) -> dict[str, Any]:
    table = asdict(recipe)
    for member in table["members"]:
        if member["variant"] != "transformer" or Path(member["encoder"]).exists():
            member["encoder"] = None
    return table


def open_together(workspace: Workspace, fingerprint: str) -> None:
    """Under `accelerate launch`, every process has checked the output before the first one touches it."""
    accelerator = make_accelerator()
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        workspace.open(fingerprint)
    accelerator.wait_for_everyone()

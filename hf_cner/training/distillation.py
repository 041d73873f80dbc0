"""`hf_cner.distill`: any model or ensemble labels notes for a small, fast student."""

import json
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_cner.backends.loading import load_model
from hf_cner.data.notes import Entity, Note
from hf_cner.hub.locating import ModelName
from hf_cner.io.files import replacing
from hf_cner.model.base import CnerModel
from hf_cner.model.errors import CnerError
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import CnerTagger
from hf_cner.training.augmentation import MentionSwapper
from hf_cner.training.building import build_members
from hf_cner.training.loop import make_accelerator
from hf_cner.training.members import Progress
from hf_cner.training.predicting import predict
from hf_cner.training.recipe import load_recipe
from hf_cner.training.run import Material, PathName, open_together, run
from hf_cner.training.workspace import Workspace

_SWAPPED_SHARE = 0.5
_NOTES_PER_FILE = 500


def distill(
    teacher: ModelName,
    data: Any,
    output: PathName,
    *,
    recipe: PathName = "student",
    unlabelled: PathName | None = None,
    dictionary: PathName | None = None,
    seed: int = 0,
    resume: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any] | None:
    """Train a student on `data`, and on the teacher's labels for `unlabelled` and for altered copies of `data`.

    The result is an ordinary model folder. A teacher that has seen the development notes flatters their scores.
    """
    settings = load_recipe(recipe)
    workspace = Workspace(output, resume, overwrite)
    model, tokenizer = load_model(teacher)
    material = Material.read(data, settings, unlabelled, dictionary)
    labels = model.config.entity_types
    if set(labels) != set(material.labels):
        raise CnerError(
            f"the teacher tags {', '.join(sorted(labels))}, but the notes label {', '.join(material.labels)}: "
            "fine-tune the teacher on them first"
        )
    # The teacher's own dictionary is part of what it knows.
    material.terms = tokenizer.extended("", material.terms).terms
    open_together(workspace, material.fingerprint(settings, seed, str(teacher)))

    originals = material.notes + (material.held_out if settings.refit else [])
    swapper, rng = MentionSwapper(originals, material.terms), random.Random(seed)
    notes = [Note("", text) for text in dict.fromkeys(material.unlabelled)]
    notes += [swapper.swap(note, _SWAPPED_SHARE, rng) for note in originals * settings.teacher_copies]
    accelerator = make_accelerator()
    with accelerator.main_process_first():
        material.silver = _label(model.to(accelerator.device), tokenizer, notes, workspace.folder, progress)

    def build() -> tuple[Sequence[CnerTagger], CnerTokenizer]:
        own_tokenizer = material.fresh_tokenizer(settings)
        return build_members(settings, own_tokenizer, labels, material.texts, seed), own_tokenizer

    plans = [(member.variant, member.training) for member in settings.members]
    record = {"before": None, "teacher": model.config.model_type}
    return run(workspace, material, settings, plans, build, seed, record, progress)


def _label(
    model: CnerModel, tokenizer: CnerTokenizer, notes: list[Note], cache: Path, progress: Progress | None
) -> list[Note]:
    """The teacher's spans are cached, without their text, so that a resumed run does not ask twice."""
    labelled = []
    for first in range(0, len(notes), _NOTES_PER_FILE):
        part, file = notes[first : first + _NOTES_PER_FILE], cache / f"teacher-{first}.json"
        if not file.exists():
            rows = [[(e.start, e.end, e.label) for e in entities] for entities in predict(model, tokenizer, part)]
            with replacing(file) as temporary:
                temporary.write_text(json.dumps(rows))
        for note, spans in zip(part, json.loads(file.read_text()), strict=True):
            labelled.append(replace(note, entities=[Entity(*span) for span in spans]))
        if progress:
            progress("teacher", len(labelled), len(notes))
    return labelled

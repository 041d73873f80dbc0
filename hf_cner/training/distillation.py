"""`hf_cner.distill`: any model or ensemble labels notes for a small, fast student."""

import json
import random
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_cner.backends.loading import load_model
from hf_cner.data.layering import fit_to_layers, only_types
from hf_cner.data.notes import Entity, Note
from hf_cner.hub.locating import ModelName
from hf_cner.io.files import replacing
from hf_cner.model.base import CnerModel
from hf_cner.model.errors import CnerError
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.training.augmentation import MentionSwapper
from hf_cner.training.batching import layers_of
from hf_cner.training.hardware import make_accelerator
from hf_cner.training.material import Material, PathName
from hf_cner.training.members import Progress
from hf_cner.training.predicting import predict
from hf_cner.training.recipe import load_recipe
from hf_cner.training.run import provenance, run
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
    encoding: str | None = None,
    skip_bad_rows: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any] | None:
    """Train a student on `data`, and on the teacher's labels for `unlabelled` and for altered copies of `data`.

    The result is an ordinary model folder, with all the teacher's types.

    >>> record = hf_cner.distill("runs/ours", "examples/new_hospital.jsonl", "runs/student")  # doctest: +SKIP
    >>> record["teacher"], record["earlier_exposure"]  # doctest: +SKIP
    ('cner-cnn', 'certain')
    """
    settings = load_recipe(recipe)
    workspace = Workspace(output, resume, overwrite)
    with workspace.claimed():
        model, tokenizer = load_model(teacher)
        material = Material.read(
            data,
            settings,
            unlabelled,
            dictionary,
            encoding=encoding,
            skip_bad_rows=skip_bad_rows,
            known_layers=layers_of(model),
        )
        if unknown := sorted(set(material.labels) - set(model.config.entity_types)):
            raise CnerError(f"the teacher does not tag {', '.join(unknown)}: fine-tune it on the notes first")
        # The teacher's own dictionary is part of what it knows.
        material.terms = {kind: list(terms) for kind, terms in tokenizer.extended("", material.terms).terms.items()}
        record = {"before": None, "teacher": model.config.model_type} | provenance(material, settings, teacher)
        workspace.open(material.fingerprint(settings, seed, str(teacher)))

        # Copies of the development notes would spoil their score, unless the teacher has spoilt it already.
        originals = material.labelled if record["earlier_exposure"] == "certain" else material.notes
        swapper, rng = MentionSwapper(originals, material.terms), random.Random(seed)
        notes = [Note("", text) for text in dict.fromkeys(material.unlabelled)]
        notes += [swapper.swap(note, _SWAPPED_SHARE, rng) for note in originals * settings.teacher_copies]
        with make_accelerator().main_process_first():
            silver = _label(model, tokenizer, notes, workspace.folder, progress)
        _add_the_teachers_other_types(material, model, tokenizer)
        material.silver = fit_to_layers(silver, material.layers)
        return run(workspace, material, settings, seed, record, progress)


def _add_the_teachers_other_types(material: Material, model: CnerModel, tokenizer: CnerTokenizer) -> None:
    """Types that the notes never label get layers of their own, and the teacher's spans in the notes."""
    others = [label for label in model.config.entity_types if label not in material.labels]
    if not others:
        return
    material.layers += only_types(layers_of(model), others)
    for note, found in zip(material.labelled, predict(model, tokenizer, material.labelled), strict=True):
        note.entities += [entity for entity in found if entity.label in others]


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

"""What fine-tuning takes over from its source model, and how it keeps the types that the user does not label.

The user's types get layers of their own, and the kept types stay in theirs. The user's notes teach only the first.
Beside them the model rehearses the others, on synthetic notes and the user's texts as the source model labels them.
"""

import logging
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from hf_cner.data.layering import fit_to_layers, only_types
from hf_cner.data.notes import Note
from hf_cner.evaluation.scores import comparable, score
from hf_cner.model.base import CnerModel
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import CnerTagger
from hf_cner.starter.generator import generate_notes
from hf_cner.training.adaptation import choose_fates, find_twins, grow, relabel, relabel_notes
from hf_cner.training.batching import layers_of
from hf_cner.training.loop import REHEARSAL_SHARE, step_count
from hf_cner.training.material import Material
from hf_cner.training.predicting import predict
from hf_cner.training.recipe import Schedule

logger = logging.getLogger(__name__)

_MAX_SYNTHETIC_CHARACTERS = 200_000
_NOTES_PER_DRAW = 10


@dataclass(frozen=True)
class Inheritance:
    members: list[CnerTagger]  # the source's, with the new types and characters
    tokenizer: CnerTokenizer
    rehearsal: list[Note]
    voters: dict[str, list[int]]  # for each kept type, the members that know it
    record: dict[str, Any]


def inherit(
    source: CnerModel,
    tokenizer: CnerTokenizer,
    material: Material,
    schedule: Schedule,
    seed: int,
    drop: Collection[str],
    rename: Mapping[str, str],
    own_labels_only: bool,
) -> Inheritance:
    old_labels = source.config.entity_types
    predicted = predict(source, tokenizer, material.labelled)
    twins = find_twins(old_labels, material.labelled, predicted)
    fates = choose_fates(old_labels, twins, drop, rename)
    if own_labels_only:
        fates = {old: new for old, new in fates.items() if new in material.labels}

    # A type starts as its namesake, or else as the commonest old type that is renamed to it or coincides with it.
    origins = {label: label for label, fate in fates.items() if fate == label}
    for old in (*twins, *fates):
        if old in fates:
            origins.setdefault(fates[old], old)
    for old, twin in twins.items():
        origins.setdefault(twin.label, old)

    kept = [label for label in dict.fromkeys(fates.values()) if label not in material.labels]
    kept_layers = [[label for label in kept if origins[label] in layer] for layer in layers_of(source)]
    kept_layers = only_types(kept_layers, kept)
    rehearsal = []
    if kept:
        logger.info("kept beside your types (--own-labels-only drops them): %s", ", ".join(kept))
        texts = [replace(note, entities=found) for note, found in zip(material.notes, predicted, strict=False)]
        steps = step_count(material.notes, schedule)
        notes = _rehearsal(source, tokenizer, texts, steps * schedule.batch_size * REHEARSAL_SHARE, seed)
        rehearsal = fit_to_layers(relabel_notes(notes, fates), kept_layers)

    # The user's types come first, so that they win where a flat reading must choose between equal spans.
    labels = [*dict.fromkeys([*(fate for fate in fates.values() if fate not in kept), *material.labels]), *kept]
    tokenizer = tokenizer.extended(material.texts, material.terms)
    is_ensemble = isinstance(source, CnerEnsembleForTokenClassification)
    members = list(source.members) if is_ensemble else [source]
    old_voters = source.config.voters if is_ensemble else {}
    renamed = relabel(predicted, fates)
    record = {
        "before": _score(material.development, renamed[len(material.notes) :]),
        "old_types": fates,
        "agreement": _score(material.labelled, renamed)["strict"]["recall"] / 100,
    }
    if not any(note.entities for note in material.development):
        record["before"] = None
    return Inheritance(
        [grow(member, tokenizer, labels, material.layers + kept_layers, origins) for member in members],
        tokenizer,
        rehearsal,
        {label: old_voters.get(origins[label], list(range(len(members)))) for label in kept},
        record,
    )


def _score(notes: list[Note], predicted: list[list[Any]]) -> dict[str, Any]:
    gold = [note.entities for note in notes]
    return score(gold, comparable(gold, predicted))


def _rehearsal(source: CnerModel, tokenizer: CnerTokenizer, own: list[Note], size: float, seed: int) -> list[Note]:
    """About `size` characters as the source labels them. The user's texts, repeated if need be, are half or more."""
    wanted = min(size / 2, _MAX_SYNTHETIC_CHARACTERS)
    synthetic: list[Note] = []
    seeds = count(1_000_000 * (seed + 1))  # none that the starter or the examples were drawn with
    while sum(len(note.text) for note in synthetic) < wanted:
        synthetic += generate_notes(_NOTES_PER_DRAW, next(seeds))
    for note, found in zip(synthetic, predict(source, tokenizer, synthetic), strict=True):
        note.entities = found
    return synthetic + own * math.ceil(wanted / sum(len(note.text) for note in own))

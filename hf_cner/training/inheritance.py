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
from hf_cner.data.notes import EntityLists, Note
from hf_cner.evaluation.scores import comparable, score
from hf_cner.model.base import CnerModel
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import CnerTagger
from hf_cner.starter.generator import generate_notes
from hf_cner.training.adaptation import Twin, choose_fates, find_twins, grow, relabel, relabel_notes
from hf_cner.training.batching import layers_of
from hf_cner.training.loop import REHEARSAL_SHARE, step_count
from hf_cner.training.material import Material
from hf_cner.training.predicting import predict
from hf_cner.training.recipe import Schedule

logger = logging.getLogger(__name__)

_MAX_SYNTHETIC_CHARACTERS = 200_000
_NOTES_PER_DRAW = 10
# A model that already finds most of the notes' spans has more to lose than to learn.
_CLOSE_AGREEMENT = 0.8
_GENTLE_LEARNING_RATE = 0.5


@dataclass(frozen=True)
class Inheritance:
    members: list[CnerTagger]  # the source's, with the new types and characters
    tokenizer: CnerTokenizer
    schedule: Schedule
    rehearsal: list[Note]
    voters: dict[str, list[int]]  # for each kept type, the members that know it
    min_score: float  # of a source that is an ensemble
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
    predicted = predict(source, tokenizer, material.labelled)
    twins = find_twins(source.config.entity_types, material.labelled, predicted)
    fates = choose_fates(source.config.entity_types, twins, drop, rename)
    if own_labels_only:
        fates = {old: new for old, new in fates.items() if new in material.labels}
    origins, predicted = _origins(fates, twins), relabel(predicted, fates)
    kept = [label for label in origins if label not in material.labels]
    kept_layers = only_types(([own for own in kept if origins[own][0] in old] for old in layers_of(source)), kept)
    if kept:
        logger.info("kept beside your types (--own-labels-only drops them): %s", ", ".join(kept))

    rehearsed, steps = kept_layers, step_count(material.notes, schedule)
    agreement = _score(material.labelled, predicted)["strict"]["recall"] / 100
    if agreement > _CLOSE_AGREEMENT:
        schedule = replace(schedule, learning_rate=schedule.learning_rate * _GENTLE_LEARNING_RATE)
        if steps <= schedule.min_steps and set(material.labels) <= set(fates.values()):  # a few notes would narrow it
            rehearsed = material.layers + kept_layers
    rehearsal = []
    if rehearsed:
        half = min(steps * schedule.batch_size * REHEARSAL_SHARE / 2, _MAX_SYNTHETIC_CHARACTERS)
        synthetic = relabel_notes(_synthetic_notes(source, tokenizer, half, seed), fates)
        own = [
            replace(note, entities=note.entities + [entity for entity in found if entity.label in kept])
            for note, found in zip(material.notes, predicted, strict=False)
        ]
        rehearsal = fit_to_layers(synthetic + own * math.ceil(half / _characters(own)), rehearsed)

    # The user's types come first, so that they win where a flat reading must choose between equal spans.
    labels = [*dict.fromkeys([*(fate for fate in fates.values() if fate not in kept), *material.labels]), *kept]
    tokenizer = tokenizer.extended(material.texts, material.terms)
    members = [grow(own, tokenizer, labels, material.layers + kept_layers, origins) for own in source.networks]
    old_voters = getattr(source.config, "voters", {})
    voters = {label: old_voters.get(origins[label][0], list(range(len(members)))) for label in kept}
    if getattr(source.config, "averaging", False):  # its voters are not chosen anew, and some may not know a type
        voters |= {label: old_voters[olds[0]] for label, olds in origins.items() if olds[0] in old_voters}
    is_scored = any(note.entities for note in material.development)
    before = _score(material.development, predicted[len(material.notes) :]) if is_scored else None
    record = {"before": before, "old_types": fates, "agreement": agreement}
    min_score = getattr(source.config, "min_score", 0.0) if len(members) > 1 else 0.0
    return Inheritance(members, tokenizer, schedule, rehearsal, voters, min_score, record)


def _origins(fates: Mapping[str, str], twins: Mapping[str, Twin]) -> dict[str, list[str]]:
    """The old types that each type starts from. One that is not renamed still gives a new twin its start."""
    origins: dict[str, list[str]] = {}
    for old, new in fates.items():
        origins.setdefault(new, []).append(old)
    for old, twin in twins.items():
        if twin.label not in fates.values():
            origins.setdefault(twin.label, []).append(old)
    return origins


def _score(notes: list[Note], predicted: EntityLists) -> dict[str, Any]:
    gold = [note.entities for note in notes]
    return score(gold, comparable(gold, predicted))


def _synthetic_notes(source: CnerModel, tokenizer: CnerTokenizer, characters: float, seed: int) -> list[Note]:
    """As the source labels them, since its types and their cuts need not be the generator's."""
    notes: list[Note] = []
    seeds = count(1_000_000 * (seed + 1))  # none that the starter or the examples were drawn with
    while _characters(notes) < characters:
        notes += generate_notes(_NOTES_PER_DRAW, next(seeds))
    return [replace(note, entities=found) for note, found in zip(notes, predict(source, tokenizer, notes), strict=True)]


def _characters(notes: list[Note]) -> int:
    return sum(len(note.text) for note in notes)

"""Fitting a trained model to another hospital's labels, before it is fine-tuned."""

import copy
import logging
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch

from hf_cner.data.notes import Entity, Note
from hf_cner.model.errors import CnerError
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import CnerTagger
from hf_cner.training.building import shape_settings

logger = logging.getLogger(__name__)


def match_labels(
    old_labels: Sequence[str],
    notes: Sequence[Note],
    predicted: Sequence[Sequence[Entity]],
    drop: Collection[str],
    rename: Mapping[str, str],
) -> dict[str, str]:
    """What each old type becomes; dropped ones are absent. Of types that merge, the commonest comes first."""
    if unknown := sorted({*drop, *rename} - {*old_labels}):
        raise CnerError(f"the model has no type {', '.join(unknown)}; it has {', '.join(old_labels)}")
    found = Counter(entity.label for entities in predicted for entity in entities)
    new_labels = {entity.label for note in notes for entity in note.entities}
    coinciding: dict[str, Counter[str]] = {label: Counter() for label in old_labels}
    for note, entities in zip(notes, predicted, strict=True):
        covering = _covering(note)
        for old in entities:
            # Spans that share more than half of their union share the middle of each.
            new = covering[(old.start + old.end) // 2]
            if new and new.label not in old_labels and _shared(old, new) > 0.5:
                coinciding[old.label][new.label] += 1

    fates = {}
    for label in sorted(old_labels, key=lambda label: (label not in new_labels, -found[label])):
        if label in drop:
            continue
        fates[label] = rename.get(label, label)
        if label not in rename and label not in new_labels:
            twin, hits = max(coinciding[label].items(), key=lambda item: item[1], default=(label, 0))
            if hits >= 2 and 2 * hits > found[label]:
                fates[label] = twin
                logger.info(
                    "%s is treated as renamed to %s: %d of its %d spans coincide", label, twin, hits, found[label]
                )
    return fates


def relabel(predicted: Sequence[Sequence[Entity]], fates: Mapping[str, str]) -> list[list[Entity]]:
    return [[replace(e, label=fates[e.label]) for e in entities if e.label in fates] for entities in predicted]


def with_kept_types(notes: Sequence[Note], predicted: Sequence[Sequence[Entity]], kept: Collection[str]) -> list[Note]:
    """Add the source model's spans of the kept types, where the user's own leave room."""
    result = []
    for note, entities in zip(notes, predicted, strict=True):
        covering = _covering(note)
        added = [entity for entity in entities if entity.label in kept and not any(covering[entity.start : entity.end])]
        result.append(replace(note, entities=sorted([*note.entities, *added], key=lambda entity: entity.start)))
    return result


@torch.no_grad()
def grow(model: CnerTagger, tokenizer: CnerTokenizer, labels: Sequence[str], fates: Mapping[str, str]) -> CnerTagger:
    """A copy for the extended tokenizer and the new labels, with every old weight that still has a meaning."""
    config = copy.deepcopy(model.config)
    config.update(shape_settings(tokenizer, labels))
    grown = type(model)(config)

    sources = {new: old for old, new in reversed(list(fates.items()))}
    new_tags = _tags([labels.index(new) for new in sources])
    old_tags = _tags([model.config.entity_types.index(old) for old in sources.values()])
    old_weights = model.state_dict()
    for name, weight in grown.state_dict().items():
        old = old_weights[name].to(weight.device)
        if name == "crf.transitions":
            weight[new_tags[:, None], new_tags] = old[old_tags[:, None], old_tags]
        elif name.startswith(("crf.", "head.")):
            weight.zero_()[new_tags] = old[old_tags]
        else:  # new characters and term types come last, and say nothing until they are trained
            weight.zero_()[: len(old)] = old
    return grown.eval()


def _tags(labels: list[int]) -> np.ndarray:
    return np.array([0, *(4 * label + position for label in labels for position in range(1, 5))])


def _covering(note: Note) -> list[Entity | None]:
    covering: list[Entity | None] = [None] * len(note.text)
    for entity in note.entities:
        covering[entity.start : entity.end] = [entity] * (entity.end - entity.start)
    return covering


def _shared(one: Entity, other: Entity) -> float:
    return (min(one.end, other.end) - max(one.start, other.start)) / (
        max(one.end, other.end) - min(one.start, other.start)
    )

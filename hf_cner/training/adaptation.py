"""Fitting a trained model to another hospital's labels, before it is fine-tuned."""

import copy
import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from hf_cner.data.layering import Layers, overlapping_pairs
from hf_cner.data.notes import Entity, EntityLists, Note
from hf_cner.model.errors import CnerError
from hf_cner.model.tags import tags_of
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import CnerTagger
from hf_cner.training.building import shape_settings

logger = logging.getLogger(__name__)

# To make an old type part of a wider one loses a distinction, so it takes the evidence of many different terms.
_SAME_TYPE_SHARE = 0.8
_MIN_MERGED_TERMS = 10
_UNCALIBRATED_MIN_SCORE = 0.4


@dataclass(frozen=True)
class Twin:
    """The new type with which an old one mostly coincides."""

    label: str
    hits: int
    spans: int  # of the old type
    new_spans: int
    terms: frozenset[str]


def find_twins(old_labels: Sequence[str], notes: Sequence[Note], predicted: EntityLists) -> dict[str, Twin]:
    """For old types that the notes never label, the commonest first."""
    spans: Counter[str] = Counter()
    coinciding: dict[tuple[str, str], list[str]] = defaultdict(list)
    for note, entities in zip(notes, predicted, strict=True):
        swallowed, matched = set(), set()
        for old, new in _meetings(entities, note.entities):
            if _shared(old, new) > 0.5:
                matched.add(old)
                if new.label not in old_labels:
                    coinciding[old.label, new.label].append(note.text[new.start : new.end])
            elif new.start <= old.start and old.end <= new.end:
                swallowed.add(old)
        # Flat notes cannot label a span inside another, so such a span is no evidence either way.
        spans.update(entity.label for entity in set(entities) - (swallowed - matched))

    labelled = Counter(entity.label for note in notes for entity in note.entities)
    twins: dict[str, Twin] = {}
    for (old_label, new_label), terms in sorted(coinciding.items(), key=lambda item: -len(item[1])):
        if old_label not in labelled and len(terms) >= 2 and 2 * len(terms) > spans[old_label]:
            twins.setdefault(
                old_label, Twin(new_label, len(terms), spans[old_label], labelled[new_label], frozenset(terms))
            )
    return twins


def choose_fates(
    old_labels: Sequence[str], twins: Mapping[str, Twin], drop: Collection[str], rename: Mapping[str, str]
) -> dict[str, str]:
    """What each old type becomes. Dropped ones are absent."""
    if unknown := sorted({*drop, *rename} - {*old_labels}):
        raise CnerError(f"the model has no type {', '.join(unknown)}; it has {', '.join(old_labels)}")
    fates = {label: rename.get(label, label) for label in old_labels if label not in drop}
    undecided = {label: twin for label, twin in twins.items() if label in fates and label not in rename}
    for label, twin in undecided.items():
        merged = [other.terms for other in undecided.values() if other.label == twin.label]
        if twin.hits >= _SAME_TYPE_SHARE * twin.new_spans or len(set().union(*merged)) >= _MIN_MERGED_TERMS:
            fates[label] = twin.label
            logger.info(
                "%s is treated as renamed to %s: %d of its %d spans coincide", label, twin.label, twin.hits, twin.spans
            )
    return fates


def relabel(predicted: EntityLists, fates: Mapping[str, str]) -> list[list[Entity]]:
    return [
        [e if fates[e.label] == e.label else replace(e, label=fates[e.label]) for e in entities if e.label in fates]
        for entities in predicted
    ]


def relabel_notes(notes: Sequence[Note], fates: Mapping[str, str]) -> list[Note]:
    relabelled = relabel([note.entities for note in notes], fates)
    return [replace(note, entities=entities) for note, entities in zip(notes, relabelled, strict=True)]


@torch.no_grad()
def grow(
    model: CnerTagger, tokenizer: CnerTokenizer, labels: Sequence[str], layers: Layers, origins: Mapping[str, list[str]]
) -> CnerTagger:
    """A copy for the extended tokenizer and the new labels. Each starts as the mean of its old `origins`."""
    config = copy.deepcopy(model.config)
    config.update(shape_settings(tokenizer, labels, layers))
    # A calibration would not outlast training. Its temperature goes into the weights, which then learn faster.
    temperature = config.temperature
    if temperature != 1:
        config.update({"temperature": 1.0, "min_score": _UNCALIBRATED_MIN_SCORE})
    grown = type(model)(config)

    old_labels = model.config.entity_types
    shares = torch.zeros(grown.crf.num_tags, model.crf.num_tags)  # [new tags, old tags]
    for new, olds in origins.items():
        for old in olds:
            shares[tags_of(np.array([labels.index(new)])), tags_of(np.array([old_labels.index(old)]))] = 1 / len(olds)
    shares[0, 0] = 1
    # A type without origins scores as the outside tag does, and has no liking for any move.
    head_shares = shares.clone()
    head_shares[shares.sum(1) == 0, 0] = 1

    old_weights = model.state_dict()
    for name, weight in grown.state_dict().items():
        known = old_weights[name].to(weight.device)
        if name == "crf.transitions":
            weight[:] = shares @ known.float() @ shares.T / temperature
        elif name.startswith(("crf.", "head.")):
            weight[:] = (shares if name.startswith("crf.") else head_shares) @ known.float() / temperature
        else:  # new characters and term types come last, and say nothing until they are trained
            weight.zero_()[: len(known)] = known
    return grown.eval()


def _meetings(old: Sequence[Entity], new: Sequence[Entity]) -> list[tuple[Entity, Entity]]:
    """Each old span with each new one that it overlaps."""
    is_old = set(map(id, old))
    pairs = (pair if id(pair[0]) in is_old else pair[::-1] for pair in overlapping_pairs([*old, *new]))
    return [(one, other) for one, other in pairs if id(one) in is_old and id(other) not in is_old]


def _shared(one: Entity, other: Entity) -> float:
    """The share of their union that two spans have in common."""
    common = min(one.end, other.end) - max(one.start, other.start)
    return common / (max(one.end, other.end) - min(one.start, other.start))

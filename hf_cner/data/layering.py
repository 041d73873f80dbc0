"""Sharing out entity types among layers. A layer is flat, and spans of different layers may overlap."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from hf_cner.data.notes import Entity, EntityLists, Note
from hf_cner.io.tally import Tally
from hf_cner.model.spans import Spans

Layers = list[list[str]]

# Two types that overlap less often than either of these do so by an annotator's slip.
_MIN_OVERLAPS = 5
_MIN_SHARE = 0.03  # of the rarer type's spans
_STRAY_SHARE = 0.005  # of all spans


def find_layers(gold: EntityLists) -> Layers:
    """As few layers as keep apart the types that overlap as a rule.

    >>> find_layers([[Entity(0, 2, "diagnosis"), Entity(0, 1, "part"), Entity(5, 8, "drug")]] * 5)
    [['diagnosis', 'drug'], ['part']]
    """
    counts = Counter(entity.label for entities in gold for entity in entities)
    overlaps = count_overlaps(gold)

    def shared(label: str, others: Iterable[str]) -> int:
        return sum(overlaps[frozenset((label, other))] for other in others if other != label)

    def fits(label: str, layer: list[str]) -> bool:
        return all(
            shared(label, [other]) < max(_MIN_OVERLAPS, _MIN_SHARE * min(counts[label], counts[other]))
            for other in layer
        )

    def urgency(label: str) -> tuple[int, int]:
        return sum(not fits(label, layer) for layer in layers), shared(label, counts)

    # Graph colouring by saturation: the type with the fewest layers left to it chooses first.
    layers: Layers = []
    waiting = sorted(counts)
    while waiting:
        label = max(waiting, key=urgency)
        waiting.remove(label)
        if open_layers := [layer for layer in layers if fits(label, layer)]:
            min(open_layers, key=lambda layer: (shared(label, layer), -len(layer))).append(label)
        else:
            layers.append([label])
    return sorted(map(sorted, layers))


def is_flat(gold: EntityLists) -> bool:
    """Whether spans overlap only here and there, if at all."""
    strays = count_overlaps(gold).total()
    return strays <= _STRAY_SHARE * sum(map(len, gold)) and len(find_layers(gold)) <= 1


def count_overlaps(gold: EntityLists) -> Counter[frozenset[str]]:
    """How many pairs of spans overlap, by their types."""
    pairs = (pair for entities in gold for pair in overlapping_pairs(entities))
    return Counter(frozenset((one.label, other.label)) for one, other in pairs if one != other)


def fit_to_layers(notes: Iterable[Note], layers: Layers, tally: Tally | None = None) -> list[Note]:
    """Copies of the notes with the spans that these layers can hold, in text order. `tally` counts the others."""
    fitted = []
    for note in notes:
        held = []
        for layer in layers:
            held += outermost([entity for entity in note.entities if entity.label in layer])
        if tally is not None and len(held) < len(note.entities):
            for entity in in_text_order(set(note.entities) - set(held)):
                tally.add("spans not learnt, since a longer or earlier one of their layer overlaps", note.place(entity))
        fitted.append(replace(note, entities=in_text_order(held)))
    return fitted


def outermost(entities: Sequence[Entity]) -> list[Entity]:
    """A flat reading by the rule of `Spans.outermost`, in text order. Of equal spans, the first listed wins."""
    starts = np.array([entity.start for entity in entities], np.int64)
    ends = np.array([entity.end for entity in entities], np.int64)
    spans = Spans(starts, ends, labels=np.arange(len(entities)), scores=np.zeros(len(entities)))
    return in_text_order(compress(entities, spans.outermost().tolist()))


def in_text_order(entities: Iterable[Entity]) -> list[Entity]:
    """By start. A span comes before those that it holds."""
    return sorted(entities, key=lambda entity: (entity.start, -entity.end, entity.label))


def only_types(layers: Iterable[Iterable[str]], labels: Iterable[str]) -> Layers:
    """The layers cut down to these types, without those that become empty."""
    wanted = set(labels)
    return [own for layer in layers if (own := [label for label in layer if label in wanted])]


def overlapping_pairs(entities: Sequence[Entity]) -> Iterator[tuple[Entity, Entity]]:
    ordered = in_text_order(entities)
    for place, entity in enumerate(ordered):
        later = place + 1
        while later < len(ordered) and ordered[later].start < entity.end:
            yield entity, ordered[later]
            later += 1

"""What kind of error each wrong entity is, and how terms new to the model fare."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from hf_cner.data.notes import Entity, EntityLists, Note
from hf_cner.evaluation.scores import GOLD, count_matches, labels_of, overlapping, rates
from hf_cner.model.folding import fold

ERROR_KINDS = ("boundary", "type", "missed", "spurious")


class Comparison(NamedTuple):
    """The outcome of each distinct entity of one note: `correct`, or one of `ERROR_KINDS`."""

    gold: dict[Entity, str]
    predicted: dict[Entity, str]

    def outcomes(self) -> list[tuple[Entity, str]]:
        """Every gold entity, and the spurious predictions. So a wrong boundary or type counts once."""
        return [*self.gold.items(), *((entity, kind) for entity, kind in self.predicted.items() if kind == "spurious")]


def compare(gold: Iterable[Entity], predicted: Iterable[Entity]) -> Comparison:
    """Set exact matches aside, then judge each other entity by the unmatched ones of the other side.

    The same span with another type is a `type` error. Failing that, an overlap with the same type is a `boundary`
    error, and an overlap with another type a `type` error. With no overlap it is `missed` or `spurious`.
    """
    wanted, found = _distinct(gold), _distinct(predicted)
    return Comparison(_judge(wanted, found, "missed"), _judge(found, wanted, "spurious"))


def count_outcomes(comparisons: Iterable[Comparison]) -> Counter[tuple[str, str]]:
    """How often each (label, outcome) occurs."""
    return Counter((entity.label, kind) for comparison in comparisons for entity, kind in comparison.outcomes())


def mentions(notes: Iterable[Note]) -> set[str]:
    return {note.text[entity.start : entity.end] for note in notes for entity in note.entities}


def score_by_novelty(
    notes: Sequence[Note], predicted: EntityLists, seen_terms: Iterable[str]
) -> dict[str, dict[str, Any]]:
    """Strict scores and support, under `seen` for entities whose text is one of `seen_terms`, else under `unseen`."""
    known = {fold(term).strip() for term in seen_terms}
    gold = [note.entities for note in notes]

    def select(side: EntityLists, seen: bool) -> EntityLists:
        return [
            [entity for entity in entities if (fold(note.text[entity.start : entity.end]).strip() in known) == seen]
            for note, entities in zip(notes, side, strict=True)
        ]

    result = {}
    for name, seen in (("seen", True), ("unseen", False)):
        counts = count_matches(select(gold, seen), select(predicted, seen), labels_of(gold)).sum(axis=(0, 1))
        result[name] = {key: float(rate) for key, rate in rates(counts, "strict").items()}
        result[name]["support"] = int(counts[GOLD])
    return result


def _distinct(entities: Iterable[Entity]) -> set[Entity]:
    return {Entity(entity.start, entity.end, entity.label) for entity in entities}


def _judge(entities: set[Entity], others: set[Entity], when_alone: str) -> dict[Entity, str]:
    unmatched, rivals = entities - others, others - entities
    rival_spans = _spans(rivals)
    near_any = overlapping(_spans(unmatched), rival_spans)
    near_same_type = {
        label: overlapping(_spans(unmatched, label), _spans(rivals, label))
        for label in {entity.label for entity in unmatched}
    }

    def outcome(entity: Entity) -> str:
        span = entity.start, entity.end
        if entity in others:
            return "correct"
        if span in near_same_type[entity.label] and span not in rival_spans:
            return "boundary"
        return "type" if span in near_any else when_alone

    return {entity: outcome(entity) for entity in sorted(entities, key=lambda e: (e.start, e.end, e.label))}


def _spans(entities: set[Entity], label: str | None = None) -> set[tuple[int, int]]:
    return {(entity.start, entity.end) for entity in entities if label in (None, entity.label)}

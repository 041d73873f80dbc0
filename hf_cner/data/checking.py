"""What is wrong with labelled notes, found before any training."""

from collections import Counter
from dataclasses import dataclass, field

from hf_cner.data.advice import site_without_labels, too_few_examples
from hf_cner.data.corpus import no_notes
from hf_cner.data.layering import Layers, find_layers, fit_to_layers, in_text_order
from hf_cner.data.notes import BadRow, Entity, Note
from hf_cner.data.trimming import trimmed
from hf_cner.io.labelled.drafts import BadSpan
from hf_cner.io.labelled.sources import Source, open_splits
from hf_cner.io.layout import SPLITS
from hf_cner.io.tally import Tally


@dataclass(frozen=True)
class Problem:
    source: str  # "file:line"
    reason: str  # holds no note text


@dataclass(frozen=True)
class Inconsistency:
    """One mention with several labels. `sources` has the places of each label, the commonest label first."""

    mention: str
    sources: dict[str, list[str]]


@dataclass
class CheckReport:
    """Plain fields, which `dataclasses.asdict` makes ready for JSON."""

    notes: dict[str, int] = field(default_factory=dict)  # split: count
    labels: dict[str, dict[str, int]] = field(default_factory=dict)  # split: label: count, the commonest first
    layers: Layers = field(default_factory=list)  # the types that training would tag together
    warnings: list[str] = field(default_factory=list)
    bad_rows: list[Problem] = field(default_factory=list)
    bad_offsets: list[Problem] = field(default_factory=list)
    overlaps: list[Problem] = field(default_factory=list)  # only the spans that no layer can hold
    inconsistent: list[Inconsistency] = field(default_factory=list)  # the commonest mention first
    repeated_across_splits: list[Problem] = field(default_factory=list)
    repeated_within_split: list[Problem] = field(default_factory=list)

    @property
    def readable(self) -> bool:
        """Whether training and scoring would accept the data. The other findings do not stop them."""
        return not self.bad_rows and not self.bad_offsets


def check(source: Source, *, encoding: str | None = None) -> CheckReport:
    """Read every split to its end, going on past bad rows and spans.

    >>> report = check([{"text": "恶心", "entities": [{"start": 1, "end": 3, "label": "独立症状"}]}])
    >>> report.readable, report.bad_offsets[0].reason
    (False, 'the span 1..3 is empty or does not fit a note of 2 characters')
    """
    report = CheckReport()
    splits: dict[str, list[Note]] = {}
    with Tally() as tally:
        readers = open_splits(source, tally, encoding)
        for split in SPLITS:
            for item in readers.get(split, ()):
                if isinstance(item, BadRow):
                    problems = report.bad_offsets if isinstance(item, BadSpan) else report.bad_rows
                    problems.append(Problem(item.source, item.reason))
                else:
                    splits.setdefault(split, []).append(item)
    if not splits and report.readable:
        raise no_notes(source)
    for split, notes in splits.items():
        report.notes[split] = len(notes)
        report.labels[split] = dict(Counter(entity.label for note in notes for entity in note.entities).most_common())
    learnt = trimmed(splits.get("train", []) + splits.get("validation", []))
    report.layers = find_layers([note.entities for note in learnt])
    for note, fitted in zip(learnt, fit_to_layers(learnt, report.layers), strict=True):
        report.overlaps += _overlaps(note, fitted.entities, report.layers)
    if "train" in splits:
        report.warnings = too_few_examples(report.labels["train"]) + site_without_labels(report.labels["train"])
    report.inconsistent = _inconsistencies([note for notes in splits.values() for note in notes])
    _find_repeats(splits, report)
    return report


def _describe(entity: Entity) -> str:
    return f"{entity.start}..{entity.end} ({entity.label})"


def _overlaps(note: Note, held: list[Entity], layers: Layers) -> list[Problem]:
    problems = []
    for lost in in_text_order(set(note.entities) - set(held)):
        layer = next(layer for layer in layers if lost.label in layer)
        winner = next(each for each in held if each.label in layer and each.start < lost.end and lost.start < each.end)
        problems.append(Problem(note.place(lost), f"{_describe(lost)} overlaps {_describe(winner)}"))
    return problems


def _inconsistencies(notes: list[Note]) -> list[Inconsistency]:
    places: dict[str, dict[str, list[str]]] = {}
    for note in notes:
        for entity in note.entities:
            mention = note.text[entity.start : entity.end].strip()
            places.setdefault(mention, {}).setdefault(entity.label, []).append(note.place(entity))
    found = []
    for mention, by_label in places.items():
        if len(by_label) > 1:
            commonest_first = sorted(by_label.items(), key=lambda item: -len(item[1]))
            found.append(Inconsistency(mention, dict(commonest_first)))
    return sorted(found, key=lambda each: -sum(map(len, each.sources.values())))


def _find_repeats(splits: dict[str, list[Note]], report: CheckReport) -> None:
    first: dict[str, tuple[str, Note]] = {}
    for split, notes in splits.items():
        for note in notes:
            if not (text := "".join(note.text.split())):
                continue
            if text not in first:
                first[text] = split, note
                continue
            earlier_split, earlier = first[text]
            problems = report.repeated_within_split if earlier_split == split else report.repeated_across_splits
            problems.append(Problem(note.place(), f"the same text as {earlier.place()} ({earlier_split})"))

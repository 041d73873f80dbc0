"""The error report: scores with intervals, errors by kind, and gold beside predicted entities."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from hf_cner.data.notes import Entity, EntityLists, Note
from hf_cner.evaluation.analysis import ERROR_KINDS, Comparison, compare, count_outcomes, score_by_novelty
from hf_cner.evaluation.bootstrap import intervals
from hf_cner.evaluation.scores import overlapping, score
from hf_cner.io.writers.rendering import Mark, write_page

FREQUENT_ERRORS = 10
SENTENCE_END = re.compile(r"[。！？；\r\n]+")


class Passage(NamedTuple):
    start: int
    end: int
    gold: list[Mark]
    predicted: list[Mark]


def write_report(
    path: str | Path,
    notes: Sequence[Note],
    predicted: EntityLists,
    seen_terms: Iterable[str] | None = None,
    learnt: bool = False,
) -> None:
    """Write one offline page. `seen_terms` are the mentions that the model was trained on, if they are known."""
    gold = [note.entities for note in notes]
    scores = score(gold, predicted)
    scored = [[entity for entity in entities if entity.label in scores["per_label"]] for entities in predicted]
    comparisons = list(map(compare, gold, scored))
    errors = [[(entity, kind) for entity, kind in each.outcomes() if kind != "correct"] for each in comparisons]
    frequent: dict[str, Counter[tuple[str, str]]] = {kind: Counter() for kind in ERROR_KINDS}
    for note, note_errors in zip(notes, errors, strict=True):
        for entity, kind in note_errors:
            frequent[kind][note.text[entity.start : entity.end], entity.label] += 1
    worst_first = sorted(range(len(notes)), key=lambda index: -len(errors[index]))
    write_page(
        path,
        "report.html",
        note_count=len(notes),
        learnt=learnt,
        scores=scores,
        intervals=intervals(gold, scored),
        outcomes=count_outcomes(comparisons),
        frequent={kind: counter.most_common(FREQUENT_ERRORS) for kind, counter in frequent.items()},
        novelty=None if seen_terms is None else score_by_novelty(notes, scored, seen_terms),
        notes=((notes[i], len(errors[i]), _passages(notes[i].text, comparisons[i])) for i in worst_first),
    )


def _passages(text: str, comparison: Comparison) -> list[Passage]:
    """A row per sentence keeps the two columns level. No entity is cut."""
    gold, predicted = _marks(comparison.gold), _marks(comparison.predicted)
    ends = {(match.end(), match.end()) for match in SENTENCE_END.finditer(text)}
    ends -= overlapping(ends, [(mark.start, mark.end) for mark in gold + predicted])
    cuts = sorted({0, len(text), *(end for end, _ in ends)})
    passages = [Passage(start, end, [], []) for start, end in pairwise(cuts)]
    for mark in gold:
        passages[bisect_right(cuts, mark.start) - 1].gold.append(mark)
    for mark in predicted:
        passages[bisect_right(cuts, mark.start) - 1].predicted.append(mark)
    return passages


def _marks(outcomes: dict[Entity, str]) -> list[Mark]:
    return [
        Mark(entity.start, entity.end, entity.label, kind, f"{entity.label} {entity.start}–{entity.end} · {kind}")
        for entity, kind in outcomes.items()
    ]

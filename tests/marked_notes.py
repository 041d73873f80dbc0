"""Running the annotators without a model, on notes whose entities are marked. Marks may nest.

[body part] <description> {symptom} «drug» ⟦operation⟧ 〖diagnosis〗 ‹sign› ⟨test⟩ ⟪examination⟫
"""

from functools import cache

import numpy as np

from hf_cner.clinical.annotator import Reading, Settings
from hf_cner.clinical.annotators import annotators_for
from hf_cner.clinical.dictionary import Dictionary
from hf_cner.data.roles import role_masks
from hf_cner.model.spans import Spans, by_text, span_columns
from hf_cner.model.text import TextBatch

LABELS = ["解剖部位", "症状描述", "独立症状", "药物", "手术", "疾病和诊断", "异常所见", "实验室检验", "影像检查"]
OPENERS, CLOSERS = "[<{«⟦〖‹⟨⟪", "]>}»⟧〗›⟩⟫"
RULE_FIELDS = ("assertion", "cue", "site", "name")


def unmark(marked):
    """The text, and (start, end, label number) for each entity."""
    characters, entities, opened = [], [], []
    for character in marked:
        if character in OPENERS:
            opened.append(len(characters))
        elif character in CLOSERS:
            entities.append((opened.pop(), len(characters), CLOSERS.index(character)))
        else:
            characters.append(character)
    return "".join(characters), entities


@cache
def _annotators(fields, cues):
    return [build(Settings(cues)) for build in annotators_for(fields)]


def annotate(notes, fields=RULE_FIELDS, labels=LABELS, roles=None, cues=None, dictionary=None, headings=None):
    """A list of findings for each (text, entities)."""
    batch = TextBatch([text for text, _ in notes])
    rows = [(number, *entity) for number, (_, entities) in enumerate(notes) for entity in entities]
    numbers, starts, ends, kinds = np.array(rows, np.int64).reshape(-1, 4).T.copy()
    spans = Spans(batch.positions(numbers, starts), batch.positions(numbers, ends), kinds, np.full(len(rows), 0.5))
    spans = spans.in_text_order()
    if dictionary is not None:
        terms = Dictionary(dictionary, labels, np.arange(len(labels)) // 5)  # the first five are the parts
        spans, labels = terms.apply(batch, spans), terms.labels
    masks = role_masks(labels, roles or {})
    reading = Reading(batch, spans, labels, masks, headings, span_columns(batch, spans, labels))
    for annotator in _annotators(fields, cues):
        reading.columns |= annotator(reading)
    return by_text(batch, spans, reading.columns)


def tag(*marked, **settings):
    return annotate([unmark(note) for note in marked], **settings)

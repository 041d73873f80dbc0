"""spaCy's default `ner` component, on characters."""

import random
from collections.abc import Callable
from pathlib import Path

import spacy
from spacy.training import Example

from hf_cner.data.notes import Entity, Note

EPOCHS = 8


def train(notes: list[Note], output: Path) -> None:
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("zh")
    nlp.add_pipe("ner")
    examples = []
    for note in notes:
        gold = nlp.make_doc(note.text)
        spans = (gold.char_span(e.start, e.end, e.label, alignment_mode="contract") for e in note.entities)
        gold.ents = spacy.util.filter_spans(span for span in spans if span)
        examples.append(Example(nlp.make_doc(note.text), gold))
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(EPOCHS):
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, 4):
            nlp.update(batch, sgd=optimizer, drop=0.1)
    nlp.to_disk(output)


def load(path: Path) -> Callable[[list[str]], list[list[Entity]]]:
    nlp = spacy.load(path)
    return lambda texts: [
        [Entity(span.start_char, span.end_char, span.label_) for span in doc.ents]
        for doc in nlp.pipe(texts, batch_size=32)
    ]

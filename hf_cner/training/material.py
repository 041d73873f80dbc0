"""What a run learns from: the user's notes, split, trimmed and fitted to layers."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hf_cner.data.corpus import read_splits
from hf_cner.data.layering import Layers, count_overlaps, find_layers, fit_to_layers, only_types
from hf_cner.data.notes import Note
from hf_cner.data.splitting import split_development
from hf_cner.data.trimming import trimmed
from hf_cner.evaluation.scores import labels_of
from hf_cner.io.plain.inputs import read_texts
from hf_cner.io.tally import Tally
from hf_cner.io.term_files import read_dictionary
from hf_cner.model.errors import CnerError
from hf_cner.model.sentences import mark_sentences
from hf_cner.model.text import TextBatch
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.starter.term_lists import built_in_strokes, built_in_terms
from hf_cner.training.batching import gold_spans
from hf_cner.training.recipe import Recipe

PathName = str | os.PathLike[str]

_NOTES_AT_ONCE = 2000


@dataclass
class Material:
    notes: list[Note]
    held_out: list[Note]  # the development notes as the refit learns them
    development: list[Note]  # the same notes with all their gold spans, for scoring
    layers: Layers
    unlabelled: list[str]
    terms: dict[str, list[str]]  # the user's dictionary, by label
    silver: list[Note] = field(default_factory=list)  # labelled by a teacher

    @classmethod
    def read(
        cls,
        data: Any,
        recipe: Recipe,
        unlabelled: PathName | None,
        dictionary: PathName | None,
        *,
        group_column: str | None = None,
        encoding: str | None = None,
        skip_bad_rows: bool = False,
        known_layers: Sequence[list[str]] = (),
    ) -> "Material":
        """`known_layers` are those of a model that the run builds on."""
        splits = read_splits(
            data, ("train", "validation"), group_column=group_column, encoding=encoding, skip_bad_rows=skip_bad_rows
        )
        notes, development = splits.get("train", []), splits.get("validation")
        if development is None:
            notes, development = split_development(notes, recipe.development_share)
        terms = defaultdict(list)
        for term, label in read_dictionary(dictionary, encoding) if dictionary else []:
            terms[f"user:{label or ''}"].append(term)
        texts = read_texts(unlabelled, encoding) if unlabelled else []
        both = trimmed([*notes, *development])
        if not any(note.entities for note in both[: len(notes)]):
            source = data if isinstance(data, str | os.PathLike) else "the data"
            raise CnerError(f"{source}: the training notes hold no labelled entity")
        layers = _choose_layers(both, recipe, known_layers)
        with Tally() as tally:
            both = fit_to_layers(both, layers, tally)
            for first in range(0, len(both), _NOTES_AT_ONCE):
                _count_cut_spans(both[first : first + _NOTES_AT_ONCE], tally)
        return cls(both[: len(notes)], both[len(notes) :], development, layers, texts, dict(terms))

    @property
    def labelled(self) -> list[Note]:
        return self.notes + self.held_out

    @property
    def texts(self) -> list[str]:
        return [note.text for note in self.labelled] + self.unlabelled

    @property
    def labels(self) -> list[str]:
        return sorted(label for layer in self.layers for label in layer)

    def fresh_tokenizer(self, recipe: Recipe) -> CnerTokenizer:
        terms = built_in_terms() | self.terms
        texts = self.texts + [note.text for note in self.silver]
        if recipe.synthetic_notes:
            texts += [term for listed in terms.values() for term in listed]
        return CnerTokenizer.empty(built_in_strokes()).extended(texts, terms)

    def fingerprint(self, *settings: object) -> str:
        digest = hashlib.sha256(ascii((settings, self.unlabelled, self.terms, len(self.notes))).encode())
        for note in self.labelled:
            digest.update(ascii((note.text, [(e.start, e.end, e.label) for e in note.entities])).encode())
        return digest.hexdigest()


def _choose_layers(notes: list[Note], recipe: Recipe, known_layers: Sequence[list[str]]) -> Layers:
    gold = [note.entities for note in notes]
    labels = labels_of(gold)
    if recipe.layers:
        if missing := set(labels).difference(*recipe.layers):
            raise CnerError(f"the layers of the recipe {recipe.name} leave out {', '.join(sorted(missing))}")
        return only_types(recipe.layers, labels)
    found = find_layers(gold)
    known = only_types(known_layers, labels)
    # A few notes say less about layers than a trained model does, unless they are flat.
    if len(known) >= max(len(found), 2) and not set(labels).difference(*known):
        overlaps = count_overlaps(gold)
        within = sum(count for pair, count in overlaps.items() if len(only_types(known, pair)) == 1)
        if 10 * within < overlaps.total():
            return known
    return found


def _count_cut_spans(notes: list[Note], tally: Tally) -> None:
    batch = TextBatch([note.text for note in notes])
    spans = gold_spans(notes, batch, labels_of([note.entities for note in notes]))
    sentences = np.cumsum(mark_sentences(batch.codes, batch.offsets) > 0)
    owners = [(note, entity) for note in notes for entity in note.entities]
    for number in np.flatnonzero(sentences[spans.starts] != sentences[spans.ends - 1]):
        note, entity = owners[number]
        tally.add("spans that cross the end of a sentence, learnt in parts", note.place(entity))

"""From notes to training batches: sentences of like length, laid end to end as one row."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import torch

from hf_cner.data.layering import Layers, only_types
from hf_cner.data.notes import Entity, Note
from hf_cner.evaluation.scores import labels_of
from hf_cner.model.base import CnerModel
from hf_cner.model.folding import to_text
from hf_cner.model.labels import layer_numbers
from hf_cner.model.sentences import Block, to_offsets
from hf_cner.model.spans import Spans
from hf_cner.model.tags import UNKNOWN, spans_to_bio
from hf_cner.model.text import TextBatch
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.training.augmentation import MentionSwapper
from hf_cner.training.recipe import Schedule

Batch = dict[str, torch.Tensor]

_POOL_SIZE = 1 << 21  # characters whose features are held at once


def batches(
    notes: Sequence[Note], model: CnerModel, tokenizer: CnerTokenizer, schedule: Schedule, seed: int
) -> Iterator[Batch]:
    """Model inputs, epoch after epoch. The seed alone decides them.

    The spans must fit the model's layers. A layer whose types these notes never label is unknown, not empty.
    """
    types, layers = model.config.entity_types, layers_of(model)
    labelled = labels_of([note.entities for note in notes])
    # Wraps are told by the lines' lengths, which swapping changes. So they are taken out first, and only once.
    notes = list(map(_unwrapped, notes))
    swapper = MentionSwapper(notes, tokenizer.terms) if schedule.replacement else None
    pool_count = 1 + sum(len(note.text) for note in notes) // _POOL_SIZE
    for epoch in count():
        rng = random.Random(f"{seed} {epoch}")
        shuffled = rng.sample(notes, len(notes))
        for pool in (shuffled[first::pool_count] for first in range(pool_count)):
            if swapper:
                pool = [swapper.swap(note, schedule.replacement, rng) for note in pool]
            batch = TextBatch([note.text for note in pool], unwrap=False)
            columns = tokenizer.featurizer(batch, model.feature_names)
            spans = gold_spans(pool, batch, types)
            tags = np.full((len(batch.codes), len(layers)), UNKNOWN)
            for number, layer in enumerate(layers):
                if only_types([layer], labelled):
                    own = np.isin(types, layer)[spans.labels]
                    tags[:, number] = spans_to_bio(spans.select(own), len(batch.codes))
            columns["labels"] = tags
            sentences = to_offsets(columns["sentence_starts"])
            for bucket in _buckets(np.diff(sentences).tolist(), schedule.batch_size, rng):
                index = Block.gather(sentences, np.array(bucket)).origins
                inputs = {name: torch.from_numpy(values.take(index, 0)[None]) for name, values in columns.items()}
                yield inputs | {"input_ids": inputs["char_ids"]}


def joined(one: Batch, other: Batch) -> Batch:
    return {name: torch.cat([one[name], other[name]], 1) for name in one}


def layers_of(model: CnerModel) -> Layers:
    types = model.config.entity_types
    numbers = layer_numbers(types, model.config.layers)
    return [[types[own] for own in np.flatnonzero(numbers == layer)] for layer in range(numbers.max() + 1)]


def gold_spans(notes: Sequence[Note], batch: TextBatch, types: Sequence[str]) -> Spans:
    """The notes' entities, in their order, at their positions in `batch`."""
    numbers = {label: number for number, label in enumerate(types)}
    entities = [entity for note in notes for entity in note.entities]
    texts = np.repeat(np.arange(len(notes)), [len(note.entities) for note in notes])
    starts = batch.positions(texts, np.array([entity.start for entity in entities], np.int64))
    ends = batch.positions(texts, np.array([entity.end for entity in entities], np.int64))
    labels = np.array([numbers[entity.label] for entity in entities], np.int64)
    return Spans(starts, ends, labels, np.ones(len(entities)))


def _unwrapped(note: Note) -> Note:
    if "\n" not in note.text and "\r" not in note.text:
        return note
    batch = TextBatch([note.text])
    if batch.origins is None:
        return note
    types = labels_of([note.entities])
    starts, ends, labels, _ = (column.tolist() for column in gold_spans([note], batch, types))
    entities = [Entity(start, end, types[label]) for start, end, label in zip(starts, ends, labels, strict=True)]
    return replace(note, text=to_text(batch.written), entities=[each for each in entities if each.start < each.end])


def _buckets(lengths: list[int], size: int, rng: random.Random) -> list[list[int]]:
    buckets: list[list[int]] = [[]]
    longest = 0
    # The jitter mixes the buckets anew each epoch.
    for sentence in sorted(range(len(lengths)), key=lambda sentence: lengths[sentence] * rng.uniform(0.9, 1.1)):
        longest = max(longest, lengths[sentence])
        if buckets[-1] and longest * (len(buckets[-1]) + 1) > size:
            buckets.append([])
            longest = lengths[sentence]
        buckets[-1].append(sentence)
    rng.shuffle(buckets)
    return [bucket for bucket in buckets if bucket]

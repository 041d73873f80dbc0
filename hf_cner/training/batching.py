"""From notes to training batches: sentences of like length, laid end to end as one row."""

import logging
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import numpy as np
import torch

from hf_cner.data.flattening import flatten
from hf_cner.data.notes import Note
from hf_cner.model.base import CnerModel
from hf_cner.model.sentences import Block, mark_sentences, to_offsets
from hf_cner.model.spans import Spans
from hf_cner.model.tags import spans_to_bio
from hf_cner.model.text import TextBatch
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.training.augmentation import MentionSwapper
from hf_cner.training.recipe import Schedule

logger = logging.getLogger(__name__)

_POOL_SIZE = 1 << 21  # characters whose features are held at once


def learnable(notes: list[Note]) -> list[Note]:
    """The notes as a flat CRF can learn them: spans in order, with no overlaps and no blanks at their edges."""
    result = []
    for note in flatten(notes):
        batch = TextBatch([note.text], unwrap=False)
        cuts = mark_sentences(batch.codes, batch.offsets)
        entities = []
        for entity in sorted(note.entities, key=lambda entity: entity.start):
            mention = note.text[entity.start : entity.end]
            start, end = entity.end - len(mention.lstrip()), entity.start + len(mention.rstrip())
            where = f"{note.source or f'note {note.id}'}: the span {entity.start}..{entity.end}"
            if start >= end:
                logger.warning("%s is blank, and is not learnt", where)
                continue
            if cuts[start + 1 : end].any():
                logger.warning("%s crosses the end of a sentence, and is learnt in parts", where)
            entities.append(replace(entity, start=start, end=end))
        result.append(replace(note, entities=entities))
    return result


def batches(
    notes: Sequence[Note], model: CnerModel, tokenizer: CnerTokenizer, schedule: Schedule, seed: int
) -> Iterator[dict[str, torch.Tensor]]:
    """Model inputs, epoch after epoch. The seed alone decides them."""
    numbers = {label: number for number, label in enumerate(model.config.entity_types)}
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
            columns["labels"] = spans_to_bio(_spans(pool, batch, numbers), len(batch.codes))
            sentences = to_offsets(columns["sentence_starts"])
            for bucket in _buckets(np.diff(sentences).tolist(), schedule.batch_size, rng):
                index = Block.gather(sentences, np.array(bucket)).origins
                inputs = {name: torch.from_numpy(values[None, index]) for name, values in columns.items()}
                yield inputs | {"input_ids": inputs["char_ids"]}


def _spans(notes: Sequence[Note], batch: TextBatch, numbers: dict[str, int]) -> Spans:
    rows = [
        (offset + entity.start, offset + entity.end, numbers[entity.label])
        for note, offset in zip(notes, batch.offsets.tolist(), strict=False)
        for entity in note.entities
    ]
    starts, ends, labels = np.array(rows, np.int64).reshape(-1, 3).T
    return Spans(starts, ends, labels, np.ones(len(rows)))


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

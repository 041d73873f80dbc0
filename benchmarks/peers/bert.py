"""A plain BERT fine-tune with stock transformers classes: BIO tags on word pieces, sentence by sentence."""

import random
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from transformers import (
    AutoModelForTokenClassification,
    AutoTokenizer,
    DataCollatorForTokenClassification,
    TokenClassificationPipeline,
    get_linear_schedule_with_warmup,
    pipeline,
)

from hf_cner.data.notes import Entity, Note

ENCODER = "google-bert/bert-base-chinese"
SENTENCE = re.compile(r"[^。]{1,500}。?|。")
EPOCHS = 4
BATCH_TOKENS = 768


def train(notes: list[Note], output: Path) -> None:
    torch.manual_seed(0)
    shuffler = random.Random(0)
    types = sorted({entity.label for note in notes for entity in note.entities})
    tags = ["O", *(f"{prefix}-{label}" for label in types for prefix in "BI")]
    tokenizer = AutoTokenizer.from_pretrained(ENCODER, do_lower_case=True)
    model = AutoModelForTokenClassification.from_pretrained(ENCODER, id2label=dict(enumerate(tags))).train()

    examples = []
    for note in notes:
        character_tags = ["O"] * len(note.text)
        for entity in note.entities:
            character_tags[entity.start : entity.end] = [f"I-{entity.label}"] * (entity.end - entity.start)
            mention = note.text[entity.start : entity.end]
            character_tags[entity.end - len(mention.lstrip() or mention)] = f"B-{entity.label}"
        for sentence in SENTENCE.finditer(note.text):
            encoded = tokenizer(sentence.group(), return_offsets_mapping=True)
            labels = [
                tags.index(character_tags[sentence.start() + start]) if end else -100
                for start, end in encoded["offset_mapping"]
            ]
            if len(labels) > 2:
                examples.append({"input_ids": encoded["input_ids"], "labels": labels})

    batches: list[list[dict]] = []
    for _ in range(EPOCHS):
        epoch: list[list[dict]] = [[]]
        for example in sorted(examples, key=lambda example: len(example["labels"]) + 4 * shuffler.random()):
            if (len(epoch[-1]) + 1) * len(example["labels"]) > BATCH_TOKENS:
                epoch.append([])
            epoch[-1].append(example)
        batches += shuffler.sample(epoch, len(epoch))

    collate = DataCollatorForTokenClassification(tokenizer)
    optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5, fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
    has_bfloat16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
    for step, batch in enumerate(batches):
        with torch.autocast("cpu", enabled=has_bfloat16):
            loss = model(**collate(batch)).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if step % 20 == 0:
            print(f"BERT step {step}/{len(batches)}, loss {loss.item():.3f}", flush=True)
    model.save_pretrained(output)
    tokenizer.save_pretrained(output)


class ConstrainedPipeline(TokenClassificationPipeline):
    """Takes the best sequence of tags in which I-X follows only B-X or I-X. Its scores mean nothing."""

    def postprocess(self, all_outputs: list[dict], **options: object) -> list[dict]:
        tags = list(self.model.config.id2label.values())
        moves = np.array([[0 if new[0] != "I" or old[2:] == new[2:] else -np.inf for new in tags] for old in tags])
        for outputs in all_outputs:
            logits = outputs["logits"][0].float().numpy()
            best, sources = moves[0] + logits[0], []
            for row in logits[1:]:
                arriving = best[:, None] + moves
                sources.append(arriving.argmax(0))
                best = arriving.max(0) + row
            path = [best.argmax()]
            for source in reversed(sources):
                path.append(source[path[-1]])
            outputs["logits"] = torch.eye(len(tags))[None, path[::-1]]
        return super().postprocess(all_outputs, **options)


def load(path: Path, dtype: torch.dtype = torch.float32) -> Callable[[list[str]], list[list[Entity]]]:
    """The pipeline, on batches of sentences that are sorted by length."""
    options = {"aggregation_strategy": "simple", "dtype": dtype, "device": "cpu"}
    ner = pipeline("token-classification", str(path), pipeline_class=ConstrainedPipeline, **options)

    def tag(texts: list[str]) -> list[list[Entity]]:
        sentences = [(number, match) for number, text in enumerate(texts) for match in SENTENCE.finditer(text)]
        sentences.sort(key=lambda sentence: len(sentence[1].group()))
        results: list[list[Entity]] = [[] for _ in texts]
        tagged = ner([match.group() for _, match in sentences], batch_size=8)
        for (number, match), found in zip(sentences, tagged, strict=True):
            shift = match.start()
            results[number] += [Entity(e["start"] + shift, e["end"] + shift, e["entity_group"]) for e in found]
        return results

    return tag

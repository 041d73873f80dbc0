"""python-crfsuite on character n-grams and words, with BIOES tags."""

from collections.abc import Callable
from pathlib import Path

import pycrfsuite
import rjieba

from hf_cner.data.notes import Entity, Note


def features(text: str) -> list[list[str]]:
    words = rjieba.cut(text)
    holders = [word for word in words for _ in word]
    positions = "".join("S" if len(word) == 1 else "B" + "I" * (len(word) - 2) + "E" for word in words)
    padded = f"^^{text}$$"
    return [
        [
            "a" + padded[at],
            "b" + padded[at + 1],
            "c" + padded[at + 2],
            "d" + padded[at + 3],
            "e" + padded[at + 4],
            "f" + padded[at : at + 2],
            "g" + padded[at + 1 : at + 3],
            "h" + padded[at + 2 : at + 4],
            "i" + padded[at + 3 : at + 5],
            "j" + padded[at + 1 : at + 4],
            "p" + position,
            "w" + position + word,
        ]
        for at, (word, position) in enumerate(zip(holders, positions, strict=True))
    ]


def train(notes: list[Note], output: Path) -> None:
    trainer = pycrfsuite.Trainer(verbose=False, params={"c1": 0.1, "c2": 0.05, "max_iterations": 100})
    for note in notes:
        tags = ["O"] * len(note.text)
        for entity in note.entities:
            length = entity.end - entity.start
            positions = "S" if length == 1 else "B" + "I" * (length - 2) + "E"
            tags[entity.start : entity.end] = [position + entity.label for position in positions]
        trainer.append(features(note.text), tags)
    trainer.train(str(output))


def load(path: Path) -> Callable[[list[str]], list[list[Entity]]]:
    """It computes no scores, which would take it longer."""
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))

    def tag(text: str) -> list[Entity]:
        entities, start = [], 0
        for at, name in enumerate(tagger.tag(features(text))):
            if name[0] in "BS":
                start = at
            if name[0] in "ES":
                entities.append(Entity(start, at + 1, name[1:]))
        return entities

    return lambda texts: list(map(tag, texts))

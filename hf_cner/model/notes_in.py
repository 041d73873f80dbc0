"""What our pipelines take as notes, and how much of it they hold at once."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .errors import CnerError
from .text import check_note

CHUNK_SIZE = 1 << 18  # characters whose features are held at once


def as_texts(inputs: Any) -> Iterable[Any]:
    """Refuse a table, whose column names would be tagged in place of its notes."""
    if isinstance(inputs, Mapping) or hasattr(inputs, "columns") or hasattr(inputs, "column_names"):
        raise CnerError(f"pass the column that holds the notes, not a whole {type(inputs).__name__}")
    if isinstance(inputs, bytes):
        return [inputs]
    if isinstance(inputs, Iterable):
        return inputs
    if hasattr(inputs, "__getitem__") and hasattr(inputs, "__len__"):  # a PyTorch dataset, such as KeyDataset
        return (inputs[index] for index in range(len(inputs)))
    return [inputs]


def in_chunks(texts: Iterable[Any]) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for text in texts:
        check_note(text)
        chunk.append(text)
        size += len(text)
        if size >= CHUNK_SIZE:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk

"""What our pipelines take as notes, and how much of it they hold at once."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

from .errors import CnerError
from .text import check_note

CHUNK_SIZE = 1 << 18  # characters whose features are held at once

Item = TypeVar("Item")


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
    return in_groups(texts, _checked_length, CHUNK_SIZE)


def in_groups(items: Iterable[Item], weigh: Callable[[Item], int], full: int) -> Iterator[list[Item]]:
    """Each group ends with the item that brings its weight to `full`."""
    group, weight = [], 0
    for item in items:
        group.append(item)
        weight += weigh(item)
        if weight >= full:
            yield group
            group, weight = [], 0
    if group:
        yield group


def _checked_length(text: Any) -> int:
    check_note(text)
    return len(text)

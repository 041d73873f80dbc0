"""Entity types, as a config names them: their order in the network, their layers, and their BIO tags."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .errors import CnerError


def bio_names(labels: Sequence[str]) -> dict[int, str]:
    return dict(enumerate(["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]))


def entity_types(id2label: Mapping[Any, str], head_types: Sequence[str] | None) -> list[str]:
    """The types that `id2label` names, in the order of the network's rows.

    A type of `head_types` keeps its rows however the tags are numbered. New types take the rows that are left.
    """
    tags = [id2label[number] for number in sorted(id2label, key=int)]
    named = list(dict.fromkeys(str(tag)[2:] for tag in tags if tag != "O"))
    if sorted(map(str, tags)) != sorted(bio_names(named).values()):
        raise CnerError(
            "id2label must hold O, and both B-x and I-x for each type x, once each; "
            f"it holds {', '.join(map(str, tags[:12]))}"
        )
    new = [label for label in named if label not in (head_types or ())]
    rows = []
    for label in head_types or ():
        if label in named:
            rows.append(label)
        elif new:
            rows.append(new.pop(0))
    return rows + new


def layer_numbers(labels: Sequence[str], layers: Sequence[Sequence[str]] | None) -> np.ndarray:
    """The layer of each type, counted without gaps. A type that no layer lists is in the first."""
    listed = {label: number for number, layer in enumerate(layers or ()) for label in layer}
    return np.unique(np.array([listed.get(label, 0) for label in labels], np.int64), return_inverse=True)[1]


def bio_numbers(id2label: Mapping[int, str], labels: Sequence[str]) -> np.ndarray:
    """For each of the caller's tag numbers, ours: its place in `bio_names`."""
    ours = {name: number for number, name in bio_names(labels).items()}
    return np.array([ours[id2label[number]] for number in sorted(id2label, key=int)])

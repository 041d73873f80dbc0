"""The types that every reader gives and every writer takes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Entity:
    """A span of a note, in code points, with an exclusive end."""

    start: int
    end: int
    label: str
    score: float | None = None
    # Further keys of a JSON entity, such as its assertion. They are written back, and do not tell entities apart.
    attributes: dict[str, Any] | None = field(default=None, compare=False, repr=False)
    source: str = field(default="", compare=False, repr=False)  # "file:line", where it has a line of its own


EntityLists = Sequence[Sequence[Entity]]  # a list for each note


@dataclass(slots=True)
class Note:
    id: str
    text: str
    entities: list[Entity] = field(default_factory=list)
    source: str = ""  # "file:line", for messages
    group: str | None = None  # notes of one group (a patient) stay on one side of a split
    columns: dict[str, Any] = field(default_factory=dict)  # carried through to the output
    heading: str | None = None  # the name of the table column that held the text

    def place(self, entity: Entity | None = None) -> str:
        """Where the note, or one of its entities, came from."""
        return (entity and entity.source) or self.source or f"note {self.id}"


@dataclass(frozen=True, slots=True)
class BadRow:
    """An input row that cannot be tagged. `reason` never quotes the row."""

    source: str
    reason: str

    @classmethod
    def for_file(cls, path: object, error: Exception) -> "BadRow":
        return cls(str(path), str(error).removeprefix(f"{path}: "))

    def __str__(self) -> str:
        return f"{self.source}: {self.reason}"

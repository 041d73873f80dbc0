"""Notes in chunks, and a chunk as finished JSON Lines rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from hf_cner.clinical.annotators import choose_fields
from hf_cner.data.notes import Note
from hf_cner.io.writers.rows import Finding, encode_row
from hf_cner.io.writers.schema import Schema
from hf_cner.model.errors import CnerError
from hf_cner.model.notes_in import in_groups
from hf_cner.tagger import Tagger, merged_roles

CHUNK_SIZE = 1 << 16  # characters; more would take a worker's memory towards 300 MB, for little speed
NOTE_WEIGHT = 20  # added to each note's length, so that a run of empty notes also fills a chunk

T = TypeVar("T")


def chunked(items: Iterable[T], length: Callable[[T], int]) -> Iterator[list[T]]:
    return in_groups(items, lambda item: length(item) + NOTE_WEIGHT, CHUNK_SIZE)


class TaggedChunk(NamedTuple):
    rows: list[bytes]  # so that a parent process has nothing left to do but write them
    without_findings: int


class ChunkTagger:
    """`settings` are those of `hf_cner.pipeline`. The model loads on first use, so a worker can be sent this."""

    def __init__(self, settings: dict[str, Any], rename_labels: Mapping[str, str]) -> None:
        self._settings, self._rename_labels = settings, rename_labels

    @cached_property
    def tagger(self) -> Tagger:
        tagger = Tagger(**self._settings)
        if unknown := [label for label in self._rename_labels if label not in tagger.labels]:
            raise CnerError(f"cannot rename {unknown[0]}: the labels are {', '.join(tagger.labels)}")
        return tagger

    def __call__(self, notes: list[Note]) -> TaggedChunk:
        found = self.tagger.rows([note.text for note in notes], [note.heading for note in notes])
        for findings in found:
            for finding in findings:
                finding["score"] = int(finding["score"] * 10_000 + 0.5) / 10_000  # round() takes five times as long
        if self._rename_labels:
            found = list(map(self._renamed, found))
        return TaggedChunk(list(map(encode_row, notes, found)), found.count([]))

    def _renamed(self, findings: list[Finding]) -> list[Finding]:
        """Where two types get one name, a span that both had is given once."""
        distinct: dict[tuple[int, int, str], Finding] = {}
        for finding in findings:
            finding["label"] = self._rename_labels.get(finding["label"], finding["label"])
            distinct.setdefault((finding["start"], finding["end"], finding["label"]), finding)
        return list(distinct.values())


def schema_for(settings: Mapping[str, Any], rename_labels: Mapping[str, str]) -> Schema:
    """That of a `ChunkTagger`'s rows. It needs no model, which a process that has workers never loads."""

    def renamed(labels: Iterable[str]) -> set[str]:
        return {rename_labels.get(label, label) for label in labels}

    roles = merged_roles(settings.get("roles"), settings.get("site_labels"), settings.get("described_labels"))
    labels = settings.get("labels")
    return Schema(
        choose_fields(settings.get("fields")),
        {role: renamed(players) for role, players in roles.items()},
        None if labels is None else renamed(labels),
    )

"""The shapes in which corpora and tools write a note's spans in JSON. A new shape is mostly a new name here."""

from collections.abc import Iterable
from typing import Any

from hf_cner.io.labelled.drafts import Span
from hf_cner.io.labelled.offsets import whole_number
from hf_cner.model.errors import CnerError

SPAN_LIST_KEYS = ("entities", "label", "labels", "spans", "annotations", "mention_data", "mentions", "entity_list")

_START_KEYS = ("start", "start_pos", "start_idx", "start_offset", "start_index", "begin", "offset")
_END_KEYS = ("end", "end_pos", "end_idx", "end_offset", "end_index")
_LABEL_KEYS = ("label", "label_type", "type", "entity_group", "entity_type", "labels")
_MENTION_KEYS = ("text", "entity", "word", "mention")


def take(record: dict[str, Any], keys: Iterable[str], kind: Any = object) -> Any:
    """Remove and return the first of `keys` that has a value of this kind."""
    for key in keys:
        if record.get(key) is not None and isinstance(record[key], kind):
            return record.pop(key)
    return None


def as_list(spans: list[Any] | dict[str, Any]) -> list[Any]:
    if isinstance(spans, list):
        return spans
    values = list(spans.values())
    if all(isinstance(value, dict) for value in values):
        return [span for label, mentions in spans.items() for span in _places(label, mentions)]
    # A `datasets` Sequence holds its spans as a dict of columns.
    if not all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        raise CnerError("the row's entities must be a list")
    return [dict(zip(spans, row, strict=True)) for row in zip(*values, strict=True)]


def _places(label: str, mentions: dict[str, Any]) -> Iterable[dict[str, Any]]:
    """CLUENER's shape, {label: {mention: [[start, end]]}}."""
    for mention, places in mentions.items():
        if not isinstance(places, list) or not all(isinstance(place, list) and len(place) == 2 for place in places):
            raise CnerError("a mention's places must be a list of [start, end]")
        for start, end in places:
            yield {"start": start, "end": end, "label": label, "text": mention}


def read_spans(item: Any) -> list[Span]:
    """A span for each label of one item of a list."""
    if isinstance(item, list) and len(item) == 3:
        return [Span(*item)]
    if not isinstance(item, dict) or not any(key in item for key in _START_KEYS):
        raise CnerError('an entity must be an object with "start", "end" and "label", or a list of those three')
    rest = dict(item)
    start, end = take(rest, _START_KEYS), take(rest, _END_KEYS)
    labels, mention, score = take(rest, _LABEL_KEYS), take(rest, _MENTION_KEYS), rest.pop("score", None)
    if "start_idx" in item and mention is None:
        raise CnerError('a CMeEE span has no "entity" text, without which its end could be inclusive or exclusive')
    if type(mention) is int:
        mention = str(mention)
    if end is None and isinstance(mention, str):
        end = whole_number(start) + len(mention)
    labels = labels if isinstance(labels, list) and labels else [labels]
    return [Span(start, end, label, mention, score, rest) for label in labels]

"""Formats with an object per note: ours, CCKS-2019, CMeEE, doccano, Label Studio, and tokens with tags."""

from collections.abc import Iterable, Iterator
from typing import Any

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.cells import as_text, note_text, plain
from hf_cner.io.json_rows import Row
from hf_cner.io.labelled.drafts import ASTRAL, UTF16, Draft, Span
from hf_cner.io.labelled.token_tags import parse_tag, tagged_draft
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

_TEXT_KEYS = ("text", "originalText", "data")
_SPAN_LIST_KEYS = ("entities", "label", "labels", "spans")
_TAG_KEYS = ("ner_tags", "tags", "labels")
_TASK_KEYS = ("annotations", "completions", "predictions")
_OFFSET_KEYS = (("start", "end"), ("start_pos", "end_pos"), ("start_idx", "end_idx"), ("start_offset", "end_offset"))
_LABEL_KEYS = ("label", "label_type", "type", "entity_group", "labels")
_MENTION_KEYS = ("text", "entity", "word", "mention")


def is_labelled(row: Row | BadRow) -> bool:
    keys = (*_SPAN_LIST_KEYS, *_TAG_KEYS, *_TASK_KEYS)
    return (
        not isinstance(row, BadRow)
        and any(isinstance(row[1].get(key), list | dict) for key in keys)
        and any(key in row[1] for key in (*_TEXT_KEYS, "tokens"))
    )


def read_records(rows: Iterable[Row | BadRow], tally: Tally) -> Iterator[Draft | BadRow]:
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        source, record = row
        try:
            draft = _read_record(plain(record), source, tally)
        except CnerError as error:
            yield BadRow(source, str(error))
        except RecursionError:
            yield BadRow(source, "the row is nested too deeply")
        else:
            if draft is not None:
                yield draft


def _take(record: dict[str, Any], keys: Iterable[str], kind: Any = object) -> Any:
    """Remove and return the first of `keys` that has a value of this kind."""
    for key in keys:
        if record.get(key) is not None and isinstance(record[key], kind):
            return record.pop(key)
    return None


def _read_record(record: dict[str, Any], source: str, tally: Tally) -> Draft | None:
    if isinstance(record.get("data"), dict):
        return _label_studio_task(record, source, tally)
    if "tokens" in record and not any(isinstance(record.get(key), list) for key in ("entities", "spans")):
        return _with_columns(_tokens_and_tags(record, source, tally), record)
    text = _take(record, _TEXT_KEYS, str)
    if text is None:
        raise CnerError('the row has no "text" string')
    draft = Draft(Note("", note_text(text), source=source))
    # doccano may put a list of a note's classes under "label", beside "entities".
    spans = _take(record, _SPAN_LIST_KEYS, list | dict)
    if spans is None:
        raise CnerError('the row has no "entities" list; a note without entities needs an empty one')
    for span in _as_list(spans):
        draft.spans += _spans(span)
        if isinstance(span, list) or "start_offset" in span:
            draft.counting = UTF16
    if draft.counting == UTF16 and ASTRAL.search(text):
        tally.add("doccano notes with emoji or rare characters, whose offsets are read as UTF-16 units", source)
    return _with_columns(draft, record)


def _with_columns(draft: Draft, rest: dict[str, Any]) -> Draft:
    draft.note.id = as_text(rest.pop("id", None))
    draft.note.group = as_text(rest.pop("group", None)) or None
    draft.note.columns = rest
    return draft


def _as_list(spans: list[Any] | dict[str, Any]) -> list[Any]:
    """A `datasets` Sequence holds its spans as a dict of columns."""
    if isinstance(spans, list):
        return spans
    columns = list(spans.values())
    if not all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        raise CnerError("the row's entities must be a list")
    return [dict(zip(spans, values, strict=True)) for values in zip(*columns, strict=True)]


def _spans(item: Any) -> list[Span]:
    if isinstance(item, list) and len(item) == 3:
        return [Span(*item)]
    keys = next((keys for keys in _OFFSET_KEYS if isinstance(item, dict) and keys[0] in item), None)
    if keys is None:
        raise CnerError('an entity must be an object with "start", "end" and "label", or a list of those three')
    rest = dict(item)
    start, end = rest.pop(keys[0]), rest.pop(keys[1], None)
    labels, mention, score = _take(rest, _LABEL_KEYS), _take(rest, _MENTION_KEYS), rest.pop("score", None)
    if keys[0] == "start_idx" and mention is None:
        raise CnerError('a CMeEE span has no "entity" text, without which its end could be inclusive or exclusive')
    if type(mention) is int:
        mention = str(mention)
    labels = labels if isinstance(labels, list) and labels else [labels]
    return [Span(start, end, label, mention, score, rest) for label in labels]


def _tokens_and_tags(record: dict[str, Any], source: str, tally: Tally) -> Draft:
    tokens, tags = record.pop("tokens"), _take(record, _TAG_KEYS, list)
    if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
        raise CnerError('"tokens" must be a list of strings')
    if tags is None or len(tags) != len(tokens):
        raise CnerError(f'the row has {len(tokens)} tokens and {len(tags or ())} "ner_tags"')
    parsed = []
    for index, tag in enumerate(tags):
        if not isinstance(tag, str):
            raise CnerError("the tags have no names; store them as strings, or as a ClassLabel feature")
        if (role_and_label := parse_tag(tag)) is None:
            raise CnerError(f"the tag of token {index} is not a tag such as O or B-type")
        parsed.append(role_and_label)
    draft = tagged_draft(tokens, parsed, [source] * len(tokens), source, tally)
    if record.pop("text", draft.note.text) != draft.note.text:
        tally.add("texts that differ from their joined tokens, which are used instead", source)
    return draft


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _label_studio_task(task: dict[str, Any], source: str, tally: Tally) -> Draft | None:
    data = task["data"]
    strings = [key for key, value in data.items() if isinstance(value, str) and key not in ("id", "group")]
    text = _take(data, strings if len(strings) == 1 else ["text"], str)
    if text is None:
        raise CnerError('the task\'s "data" has no "text" string')
    # An export lists every task, and one that nobody has labelled is not a note without entities.
    exported = "annotations" in task or "completions" in task
    versions = _objects(_take(task, _TASK_KEYS[:2] if exported else _TASK_KEYS))
    versions = [version for version in versions if not version.get("was_cancelled")]
    if not versions:
        tally.add("Label Studio tasks without an annotation, skipped", source)
        return None
    if len(versions) > 1:
        tally.add("Label Studio tasks with several annotations, of which the ground truth or the last is read", source)
    chosen = next((version for version in versions if version.get("ground_truth")), versions[-1])
    if not isinstance(chosen.get("result"), list):
        raise CnerError('an annotation has no "result" list')
    draft = Draft(Note("", note_text(text), source=source))
    for region in chosen["result"]:
        value = region.get("value") if isinstance(region, dict) else None
        if not isinstance(value, dict) or "labels" not in value:
            tally.add("annotations that are not spans, skipped", source)
            continue
        if isinstance(value.get("text"), str) and "\\n" not in text:
            value["text"] = value["text"].replace("\\n", "\n")  # the editor spells out a line end in a mention
        draft.spans += _spans({"score": region.get("score"), **value})
    return _with_columns(draft, {"id": task.get("id"), **data})

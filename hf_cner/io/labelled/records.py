"""Formats with an object per note: a text with spans, or tokens with tags."""

from collections.abc import Iterable, Iterator
from typing import Any

from hf_cner.data.notes import BadRow, Note
from hf_cner.io.cells import as_text, note_text, plain
from hf_cner.io.json_rows import Row
from hf_cner.io.labelled import label_studio
from hf_cner.io.labelled.drafts import Draft
from hf_cner.io.labelled.offsets import UTF16
from hf_cner.io.labelled.span_lists import SPAN_LIST_KEYS, as_list, read_spans, take
from hf_cner.io.labelled.token_tags import parse_tag, tagged_draft
from hf_cner.io.plain.column_names import TEXT_NAMES, may_hold_text, simplified
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

_TEXT_KEYS = ("text", "originalText", "data")
_TOKEN_KEYS = ("tokens", "character", "characters", "chars", "words")
_TAG_KEYS = ("ner_tags", "tags", "labels", "character_label", "ner", "label")


def is_labelled(row: Row | BadRow) -> bool:
    if isinstance(row, BadRow):
        return False
    _, record = row
    keys = (*SPAN_LIST_KEYS, *_TAG_KEYS, *label_studio.TASK_KEYS)
    has_labels = any(isinstance(record.get(key), list | dict) for key in keys) or label_studio.is_flat_export(record)
    has_text = any(key in record for key in (*_TEXT_KEYS, *_TOKEN_KEYS)) or bool(_text_keys(record))
    return has_labels and has_text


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


def _read_record(record: dict[str, Any], source: str, tally: Tally) -> Draft | None:
    if isinstance(record.get("data"), dict):
        regions = label_studio.task_regions(record, source, tally)
        if regions is None:
            return None
        return _label_studio_note({"id": record.get("id"), **record["data"]}, regions, source)
    has_tokens = any(isinstance(record.get(key), list) for key in _TOKEN_KEYS)
    has_spans = any(isinstance(record.get(key), list) for key in SPAN_LIST_KEYS if key not in _TAG_KEYS)
    if has_tokens and not has_spans and not _holds_spans(record):
        return _with_columns(_tokens_and_tags(record, source, tally), record)
    if label_studio.is_flat_export(record) and (regions := label_studio.take_flat_regions(record)):
        return _label_studio_note(record, regions, source)
    # doccano may put a list of a note's classes under "label", beside "entities".
    key = next((key for key in SPAN_LIST_KEYS if isinstance(record.get(key), list | dict)), None)
    if key is None and not label_studio.is_flat_export(record):
        raise CnerError('the row has no "entities" list; a note without entities needs an empty one')
    items = as_list(record.pop(key)) if key else []
    draft = _text_and_spans(record, _text_keys(record), items, source)
    has_triples = any(isinstance(item, list) for item in items)
    has_doccano_keys = any(isinstance(item, dict) and "start_offset" in item for item in items)
    # spaCy has doccano's triples too, but under "entities", and counts code points.
    if has_doccano_keys or (has_triples and key != "entities"):
        draft.counting = UTF16
    return draft


def _holds_spans(record: dict[str, Any]) -> bool:
    """Whether a key that may hold tags holds spans."""
    lists = [record[key] for key in _TAG_KEYS if isinstance(record.get(key), list)]
    return any(isinstance(item, list | dict) for items in lists for item in items)


def _string_keys(record: dict[str, Any]) -> list[str]:
    keys = ["text"] if "text" in record else [key for key in record if key not in ("id", "group")]
    return [key for key in keys if isinstance(record[key], str)]


def _text_keys(record: dict[str, Any]) -> list[str]:
    """The keys that may hold the note, which go by the same names as a table's columns."""
    strings = _string_keys(record)
    return (
        [key for key in _TEXT_KEYS if key in strings][:1]
        or [key for key in strings if simplified(key) in TEXT_NAMES]
        or [key for key in strings if may_hold_text(simplified(key))]
    )


def _label_studio_note(data: dict[str, Any], regions: list[Any], source: str) -> Draft:
    # A project may call its text anything.
    draft = _text_and_spans(data, _text_keys(data) or _string_keys(data), regions, source)
    label_studio.refuse_an_address(draft.note.text)
    return draft


def _text_and_spans(record: dict[str, Any], text_keys: list[str], items: list[Any], source: str) -> Draft:
    if len(text_keys) != 1:
        raise CnerError('the row has no "text" string')
    note = Note("", note_text(record.pop(text_keys[0])), source=source)
    return _with_columns(Draft(note, [span for item in items for span in read_spans(item)]), record)


def _with_columns(draft: Draft, rest: dict[str, Any]) -> Draft:
    draft.note.id = as_text(rest.pop("id", None))
    draft.note.group = as_text(rest.pop("group", None)) or None
    draft.note.columns = rest
    return draft


def _tokens_and_tags(record: dict[str, Any], source: str, tally: Tally) -> Draft:
    tokens, tags = take(record, _TOKEN_KEYS, list), take(record, _TAG_KEYS, list)
    if not all(isinstance(token, str) for token in tokens):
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
    if take(record, _text_keys(record)[:1]) not in (None, draft.note.text):
        tally.add("texts that differ from their joined tokens, which are used instead", source)
    return draft

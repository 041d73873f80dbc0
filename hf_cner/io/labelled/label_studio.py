"""Label Studio's exports: JSON, with a task per note, and JSON-MIN, with a flat row per annotation."""

import re
from typing import Any

from hf_cner.io.labelled.span_lists import take
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

_ANNOTATION_KEYS = ("annotations", "completions")
TASK_KEYS = (*_ANNOTATION_KEYS, "predictions")

_ADDRESS = re.compile(r"(/data/(upload|local-files)/|(https?|s3|gs|azure-blob)://)[^\r\n]*")


def refuse_an_address(text: str) -> None:
    if _ADDRESS.fullmatch(text):
        raise CnerError("the text is only a file's path or address; import the notes themselves, and export again")


def task_regions(task: dict[str, Any], source: str, tally: Tally) -> list[dict[str, Any]] | None:
    """The spans of a task, or None if nobody has labelled it, which does not make it a note without entities."""
    is_exported = any(key in task for key in _ANNOTATION_KEYS)
    versions = take(task, _ANNOTATION_KEYS if is_exported else ["predictions"], list) or []
    versions = [version for version in versions if isinstance(version, dict) and not version.get("was_cancelled")]
    if not versions:
        tally.add("Label Studio tasks without an annotation, skipped", source)
        return None
    if len(versions) > 1:
        tally.add("Label Studio tasks with several annotations, of which the ground truth or the last is read", source)
    chosen = next((version for version in versions if version.get("ground_truth")), versions[-1])
    if not isinstance(chosen.get("result"), list):
        raise CnerError('an annotation has no "result" list')
    regions = []
    for region in chosen["result"]:
        value = region.get("value") if isinstance(region, dict) else None
        if isinstance(value, dict) and "labels" in value:
            regions.append({"score": region.get("score"), **value})
        else:
            tally.add("annotations that are not spans, skipped", source)
    return regions


def is_flat_export(record: dict[str, Any]) -> bool:
    return record.get("annotation_id") is not None or any(map(_holds_regions, record.values()))


def take_flat_regions(record: dict[str, Any]) -> list[dict[str, Any]]:
    """JSON-MIN names each list of spans after its control, and leaves it out where a note has none."""
    keys = [key for key, value in record.items() if _holds_regions(value)]
    return [region for key in keys for region in record.pop(key)]


def _holds_regions(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(item, dict) and {"start", "labels"} <= set(item) for item in value
    )

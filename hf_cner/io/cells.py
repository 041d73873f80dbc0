"""Single values from users' files: note texts, ids and carried columns."""

import datetime
import math
from typing import Any

from hf_cner.io.text_files import NOT_TEXT, is_damaged
from hf_cner.model.errors import CnerError
from hf_cner.model.text import check_note


def note_text(value: Any) -> str:
    check_note(value)
    if is_damaged(value):
        raise CnerError(NOT_TEXT)
    return value


def plain(value: Any) -> Any:
    """The value in a form that JSON can hold: dates in ISO form, NaN as None."""
    if isinstance(value, str):
        if is_damaged(value):
            raise CnerError(NOT_TEXT)
        return value
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    return str(value)


def as_text(value: Any) -> str:
    """An id or a group as text: 7 and 7.0 give "7", and a missing value gives ""."""
    value = plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()

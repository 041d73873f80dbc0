"""The one rule for whether a name means the Hub, for models and datasets alike."""

import re
from pathlib import Path

HUB_ID = re.compile(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", re.ASCII)
_FILE_SUFFIX = re.compile(r"\.(jsonl?|txt|conll|bio|bmes|ann|parquet|[ct]sv|xlsx|zip)$", re.IGNORECASE)


def is_hub_id(name: object) -> bool:
    """A string of the form `owner/name`, whose owner is no folder here and which does not end as a file does."""
    if not isinstance(name, str) or not HUB_ID.fullmatch(name):
        return False
    return not _FILE_SUFFIX.search(name) and not Path(name.split("/")[0]).exists()

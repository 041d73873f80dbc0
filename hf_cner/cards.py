"""The card of a model folder."""

import json
import os
from pathlib import Path

from hf_cner.io.files import replacing
from hf_cner.model.card import render_card

__all__ = ["render_card", "write_card"]


def write_card(folder: str | os.PathLike[str]) -> None:
    """Write README.md from the folder's config.json and, if it has one, its training.json."""
    config, record = Path(folder, "config.json"), Path(folder, "training.json")
    card = render_card(json.loads(config.read_bytes()), json.loads(record.read_bytes()) if record.exists() else None)
    with replacing(Path(folder, "README.md")) as temporary:
        temporary.write_text(card, encoding="utf-8")

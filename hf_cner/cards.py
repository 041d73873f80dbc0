"""The card of a model folder."""

from pathlib import Path

from hf_cner.io.files import StrPath, replacing
from hf_cner.model.card import render_card
from hf_cner.model.stored_format import CARD, RECORD, read_config, read_json


def write_card(folder: StrPath) -> None:
    """Write README.md from the folder's config.json and, if it has one, its training.json.

    >>> hf_cner.pipeline().save_pretrained("ours")
    >>> write_card("ours")
    >>> "language: zh" in Path("ours/README.md").read_text(encoding="utf-8")
    True
    """
    folder = Path(folder)
    record = read_json(folder / RECORD) if (folder / RECORD).exists() else None
    card = render_card(read_config(folder), record)
    with replacing(folder / CARD) as temporary:
        temporary.write_text(card, encoding="utf-8")

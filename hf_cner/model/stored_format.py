"""A checkpoint's files and its format version. Version 2 added layers; a checkpoint of version 1 has one layer."""

import json
from pathlib import Path
from typing import Any

from .errors import CnerError
from .features import parse_strokes
from .graph_names import GRAPH_FILES

FORMAT_VERSION = 2

CARD, CONFIG, RECORD, WEIGHTS = "README.md", "config.json", "training.json", "model.safetensors"
TOKENIZER_CONFIG, VOCABULARY, TERMS, STROKES = "tokenizer_config.json", "tokenizer.json", "terms.json", "strokes.txt"
DATA_FILES = [CARD, CONFIG, RECORD, WEIGHTS, GRAPH_FILES, TOKENIZER_CONFIG, VOCABULARY, TERMS, STROKES]  # all but code


def check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise CnerError(
            f"the model has format version {version}, and this release reads up to {FORMAT_VERSION}: upgrade hf-cner"
        )


def read_config(folder: Path) -> dict[str, Any]:
    config = read_json(folder / CONFIG)
    if not str(config.get("model_type")).startswith("cner-"):
        raise CnerError(f"{folder} is not an hf_cner model")
    check_version(config.get("format_version", 1))
    return config


def read_json(file: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_part(file))
    except json.JSONDecodeError:
        content = None
    if not isinstance(content, dict):
        raise CnerError(f"{file} is damaged: it is not a JSON object")
    return content


def read_strokes(file: Path, count: int | None) -> dict[str, str]:
    strokes = parse_strokes(read_part(file))
    if len(strokes) != count:  # unlike JSON, a cut-off table would still parse
        raise CnerError(f"{file} is incomplete")
    return strokes


def read_part(file: Path) -> str:
    """One of a checkpoint's text files."""
    try:
        return file.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise CnerError(f"{file.parent} is not a whole hf_cner model: it lacks {file.name}") from None
    except UnicodeDecodeError:
        raise CnerError(f"{file} is damaged: it is not UTF-8") from None

"""A digest of all that decides a note's findings, so that a job resumes only from work that still holds."""

import hashlib
import os
from importlib.metadata import version
from pathlib import Path
from typing import Any

from hf_cner.clinical.annotators import choose_fields
from hf_cner.hub.locating import model_folder
from hf_cner.io.files import existing, list_files, reporting

MODEL_FILES = (".json", ".txt", ".safetensors")
WITHOUT_EFFECT = ("token", "threads")


def fingerprint(settings: dict[str, Any]) -> str:
    """Contents count, not paths: a folder may have been retrained, or moved."""
    facts = {name: value for name, value in settings.items() if value is not None and name not in WITHOUT_EFFECT}
    model = settings.get("model") or "starter"
    names = model if isinstance(model, list | tuple) else [model]
    folders = [model_folder(name, settings.get("revision"), settings.get("token")) for name in names]
    files = [file for folder in folders for file in sorted(folder.iterdir()) if file.suffix in MODEL_FILES]
    facts["model"] = list(map(_contents, files))
    facts["fields"] = [field.name for field in choose_fields(settings.get("fields"))]
    for name in ("dictionary", "cues"):
        if isinstance(settings.get(name), str | os.PathLike):
            facts[name] = _contents(settings[name])
    facts["codes"] = {
        label: _contents(coder) if isinstance(coder, str | os.PathLike) else coder.fingerprint
        for label, coder in (settings.get("codes") or {}).items()
    }
    return hashlib.sha256(repr((version("hf-cner"), sorted(facts.items()))).encode()).hexdigest()[:16]


def _contents(file_or_folder: str | os.PathLike[str]) -> list[str]:
    path = existing(file_or_folder)
    return list(map(_digest, list_files(path) if path.is_dir() else [path]))


def _digest(path: Path) -> str:
    with reporting(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

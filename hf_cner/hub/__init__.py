"""Sending models and datasets to the Hugging Face Hub: in one commit, and private unless `public`."""

import os
from collections.abc import Sequence
from pathlib import Path

from hf_cner.hub.locating import ModelName
from hf_cner.model.errors import CnerError


def push(model_dir: ModelName, repo_id: str, *, public: bool = False) -> str:
    """Send a model (a folder, or `starter`) with its tokenizer, card and the installed code, and return its URL.

    The model is opened first, so a damaged one is never sent.

    >>> push("starter", "our-hospital/cner")  # doctest: +SKIP
    'https://huggingface.co/our-hospital/cner'
    """
    from hf_cner.backends.loading import load_model  # late, as below: locating a model needs neither

    model, tokenizer = load_model(model_dir)
    return model.push_to_hub(repo_id, tokenizer=tokenizer, private=not public)


def upload_folder(
    folder: str | os.PathLike[str],
    repo_id: str,
    *,
    files: Sequence[str],
    repo_type: str = "model",
    public: bool = False,
) -> str:
    """Send these files of `folder`, and no others, and return the repository's URL."""
    from hf_cner.model.repository import Repository

    if missing := [name for name in files if not Path(folder, name).is_file()]:
        raise CnerError(f"{folder} lacks {', '.join(missing)}, so nothing was sent")
    return Repository(repo_id, private=not public, repo_type=repo_type).commit(Path(folder), files)

"""From a model's name to its folder."""

import os
from pathlib import Path

from hf_cner.model.errors import CnerError
from hf_cner.model.hub_ids import is_hub_id
from hf_cner.model.stored_format import DATA_FILES

ModelName = str | os.PathLike[str]

STARTER = Path(__file__).parents[1] / "starter" / "model"


def model_folder(name: ModelName, revision: str | None = None, token: str | bool | None = None) -> Path:
    """A Hub id is downloaded with its code, which we never run, so that transformers can open it offline too."""
    if name == "starter":
        return STARTER
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    if not is_hub_id(name):
        raise CnerError(f"{name}: no such model folder")
    from huggingface_hub import snapshot_download  # late, so that a local model does not wait for it

    from hf_cner.model.repository import explaining

    with explaining(f"{name} is no folder, and the Hub did not supply it"):
        return Path(snapshot_download(str(name), allow_patterns=[*DATA_FILES, "*.py"], revision=revision, token=token))

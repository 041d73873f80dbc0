"""From a model's name to its folder."""

import os
from pathlib import Path

from huggingface_hub import snapshot_download

from hf_cner.model.errors import CnerError
from hf_cner.model.repository import explaining

ModelName = str | os.PathLike[str]

STARTER = Path(__file__).parents[1] / "starter" / "model"


def model_folder(name: ModelName) -> Path:
    """Only a name of the form `owner/model`, whose first part is no folder, is looked up on the Hub."""
    if name == "starter":
        return STARTER
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    if not isinstance(name, str) or len(path.parts) != 2 or Path(path.parts[0]).exists() or name.startswith("."):
        raise CnerError(f"{name}: no such model folder")
    from hf_cner.model.publishing import DATA_FILES  # late, since it brings PyTorch

    with explaining(f"{name} is no folder, and the Hub did not supply it"):
        return Path(snapshot_download(name, allow_patterns=DATA_FILES))

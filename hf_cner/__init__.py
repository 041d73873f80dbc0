"""Clinical entities from Chinese medical notes. Importing this registers the models with transformers."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hf_cner.model.errors import CnerError

if TYPE_CHECKING:
    from hf_cner.data.loader import load_dataset
    from hf_cner.inference.evaluating import evaluate
    from hf_cner.inference.pipeline import pipeline
    from hf_cner.training.distillation import distill
    from hf_cner.training.train import train

__all__ = ["CnerError", "distill", "evaluate", "load_dataset", "pipeline", "train"]

# Each is imported on first use, so that tagging does not wait for the training stack.
_HOMES = {
    "distill": "training.distillation",
    "evaluate": "inference.evaluating",
    "load_dataset": "data.loader",
    "pipeline": "inference.pipeline",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


# Loading this module registers the Auto classes, and takes seconds. The command waits until it needs a model.
if not sys.argv or Path(sys.argv[0]).name not in ("hf-cner", "hf-cner.exe"):
    import_module(f"{__name__}.inference.loading")

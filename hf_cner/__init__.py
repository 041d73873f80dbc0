"""Clinical entities from Chinese medical notes. Importing this registers the models with transformers.

>>> ner = hf_cner.pipeline()
>>> [(found["word"], found["entity_group"], found["assertion"]) for found in ner("否认高血压")]
[('高血压', '疾病和诊断', 'absent')]
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from hf_cner.model.errors import CnerError
from hf_cner.model.import_hooks import after_import

if TYPE_CHECKING:
    from hf_cner.coding.coder import coder
    from hf_cner.data.loader import load_dataset
    from hf_cner.evaluation.evaluating import evaluate
    from hf_cner.tagger import pipeline
    from hf_cner.training.distillation import distill
    from hf_cner.training.train import train

__all__ = ["CnerError", "coder", "distill", "evaluate", "load_dataset", "pipeline", "train"]

# Each is imported on first use, so that tagging does not wait for the training stack.
_HOMES = {
    "coder": "coding.coder",
    "distill": "training.distillation",
    "evaluate": "evaluation.evaluating",
    "load_dataset": "data.loader",
    "pipeline": "tagger",
    "train": "training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]


def _register_with_transformers() -> None:
    if find_spec("torch"):  # transformers itself can do without
        import_module(f"{__name__}.backends.loading")


after_import("transformers", _register_with_transformers, waiting_for=(f"{__name__}.model.",))

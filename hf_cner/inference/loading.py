"""The Auto classes, and opening a model by folder or Hub id, with one clear message when that fails."""

import json
import os
from pathlib import Path

from huggingface_hub import snapshot_download
from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer

from hf_cner.model.base import CnerModel
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.errors import CnerError
from hf_cner.model.publishing import DATA_FILES
from hf_cner.model.quiet import quietly
from hf_cner.model.repository import explaining
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import VARIANTS

ModelName = str | os.PathLike[str]

STARTER = Path(__file__).parents[1] / "starter" / "model"
MODEL_CLASSES: dict[str, type[CnerModel]] = {
    **{model.config_class.model_type: model for model in VARIANTS.values()},
    CnerEnsembleForTokenClassification.config_class.model_type: CnerEnsembleForTokenClassification,
}

for _model_type, _model in MODEL_CLASSES.items():
    AutoConfig.register(_model_type, _model.config_class, exist_ok=True)
    AutoModelForTokenClassification.register(_model.config_class, _model, exist_ok=True)
    AutoTokenizer.register(_model.config_class, CnerTokenizer, exist_ok=True)


def model_folder(name: ModelName) -> Path:
    """Only a name of the form `owner/model`, whose first part is no folder, is looked up on the Hub."""
    if name == "starter":
        return STARTER
    path = Path(name).expanduser()
    if path.is_dir():
        return path
    if not isinstance(name, str) or len(path.parts) != 2 or Path(path.parts[0]).exists() or name.startswith("."):
        raise CnerError(f"{name}: no such model folder")
    with explaining(f"{name} is no folder, and the Hub did not supply it"):
        return Path(snapshot_download(name, allow_patterns=DATA_FILES))


@quietly()
def load_model(name: ModelName) -> tuple[CnerModel, CnerTokenizer]:
    """Runs the installed code, never the checkpoint's own."""
    folder = model_folder(name)
    settings = {}
    for file in ("config.json", "tokenizer_config.json", "tokenizer.json", "terms.json"):
        try:
            settings[file] = json.loads((folder / file).read_bytes())
        except FileNotFoundError:
            raise CnerError(f"{name} is not a whole hf_cner model: it lacks {file}") from None
        except ValueError:
            raise CnerError(f"{folder / file} is damaged: it is not valid JSON") from None
        if settings["config.json"].get("model_type") not in MODEL_CLASSES:
            raise CnerError(f"{name} is not an hf_cner model, or needs a newer release")

    part = "model.safetensors or config.json"
    try:
        model, report = MODEL_CLASSES[settings["config.json"]["model_type"]].from_pretrained(
            folder, output_loading_info=True, use_safetensors=True
        )
        part = "strokes.txt or a tokenizer file"
        tokenizer = CnerTokenizer.from_pretrained(folder)
    except CnerError:
        raise
    except Exception as error:
        raise CnerError(f"{name}: {part} is missing or damaged ({type(error).__name__})") from error
    if report["missing_keys"] or report["unexpected_keys"]:
        raise CnerError(f"{name}: the weights in model.safetensors are not those that config.json describes")
    return model, tokenizer

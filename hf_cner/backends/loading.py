"""The Auto classes, and opening a model by folder or Hub id, with one clear message when that fails."""

from transformers import AutoConfig, AutoModelForTokenClassification, AutoTokenizer

from hf_cner.hub.locating import ModelName, model_folder
from hf_cner.model.base import CnerModel
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.errors import CnerError
from hf_cner.model.quiet import quietly
from hf_cner.model.stored_format import TERMS, TOKENIZER_CONFIG, VOCABULARY, read_config, read_json
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import VARIANTS

MODEL_CLASSES: dict[str, type[CnerModel]] = {
    **{model.config_class.model_type: model for model in VARIANTS.values()},
    CnerEnsembleForTokenClassification.config_class.model_type: CnerEnsembleForTokenClassification,
}

for _model_type, _model in MODEL_CLASSES.items():
    AutoConfig.register(_model_type, _model.config_class, exist_ok=True)
    AutoModelForTokenClassification.register(_model.config_class, _model, exist_ok=True)
    AutoTokenizer.register(_model.config_class, CnerTokenizer, exist_ok=True)


@quietly()
def load_model(name: ModelName) -> tuple[CnerModel, CnerTokenizer]:
    """Runs the installed code, never the checkpoint's own."""
    folder = model_folder(name)
    model_type = read_config(folder)["model_type"]
    if model_type not in MODEL_CLASSES:
        raise CnerError(f"{name} needs a newer release of hf-cner")
    for file in (TOKENIZER_CONFIG, VOCABULARY, TERMS):  # transformers would not say which is damaged
        read_json(folder / file)

    part = "model.safetensors or config.json"
    try:
        model, report = MODEL_CLASSES[model_type].from_pretrained(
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

"""Fresh models, with whatever can be known before training: cw2vec vectors and pre-trained encoders."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from hf_cner.data.layering import Layers
from hf_cner.model.errors import CnerError
from hf_cner.model.features import UNKNOWN_ID, word_features
from hf_cner.model.labels import bio_names
from hf_cner.model.quiet import quietly
from hf_cner.model.text import TextBatch
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import VARIANTS, CnerTagger, CnerTransformerForTokenClassification
from hf_cner.training.cw2vec import Vectors, train_vectors
from hf_cner.training.recipe import Member, Recipe


def shape_settings(tokenizer: CnerTokenizer, labels: Sequence[str], layers: Sequence[list[str]] = ()) -> dict[str, Any]:
    names = bio_names(labels)
    return {
        "vocab_size": len(tokenizer),
        "term_type_count": len(tokenizer.terms),
        "head_types": list(labels),
        "layers": list(layers) if len(layers) > 1 else [],
        "id2label": names,
        "label2id": {name: number for number, name in names.items()},
    }


def build_members(
    recipe: Recipe, tokenizer: CnerTokenizer, labels: Sequence[str], layers: Layers, texts: Sequence[str], seed: int
) -> list[CnerTagger]:
    @cache
    def vectors(char_size: int, word_size: int) -> tuple[Vectors, Vectors]:
        return train_vectors(texts, tokenizer.strokes, char_size, word_size, recipe.cw2vec_epochs, seed)

    torch.manual_seed(seed)
    # Encoders come first, so that a wrong name fails before the slow work.
    models = [_build(member, shape_settings(tokenizer, labels, layers)) for member in recipe.members]
    widest = max(model.config.word_size for model in models)  # lets members without words share a run
    for model in models:
        model.embeddings.characters.weight.data[UNKNOWN_ID] = 0
        if recipe.cw2vec_epochs:
            load_vectors(model, tokenizer, *vectors(model.config.char_size, model.config.word_size or widest))
    return models


@torch.no_grad()
def load_vectors(model: CnerTagger, tokenizer: CnerTokenizer, characters: Vectors, words: Vectors) -> None:
    vocab = tokenizer.get_vocab()
    model.embeddings.characters.weight.zero_()
    model.embeddings.characters.weight[[vocab[unit] for unit in characters.units]] = torch.from_numpy(characters.values)
    if words.units and model.config.word_size:
        batch = TextBatch(words.units)
        hashes = word_features(batch.codes, batch.offsets)[0][batch.offsets[:-1]]
        # Of words that share a row, the most frequent one supplies it.
        rows, firsts = np.unique(hashes % model.config.word_buckets, return_index=True)
        model.embeddings.words.weight[rows] = torch.from_numpy(words.values[firsts])


def _build(member: Member, settings: dict[str, Any]) -> CnerTagger:
    variant = VARIANTS[member.variant]
    if variant is CnerTransformerForTokenClassification:
        return _build_transformer(member, settings)
    return variant(variant.config_class(**member.model, **settings))


@quietly()
def _build_transformer(member: Member, settings: dict[str, Any]) -> CnerTagger:
    depth = {"num_hidden_layers": member.encoder_layers} if member.encoder_layers else {}
    try:
        pieces = AutoTokenizer.from_pretrained(member.encoder, trust_remote_code=False)
        encoder = AutoModel.from_pretrained(
            member.encoder, trust_remote_code=False, use_kernels=False, dtype=torch.float32, **depth
        )
    except (OSError, ValueError) as error:
        raise CnerError(f"cannot open the encoder {member.encoder}: {str(error).splitlines()[0]}") from error
    opening, *_, closing = pieces("a")["input_ids"]
    config = {key: value for key, value in encoder.config.to_diff_dict().items() if key != "_name_or_path"}
    if "attention_probs_dropout_prob" in config:
        config["attention_probs_dropout_prob"] = 0.0  # it takes a tenth of a step on a CPU
    variant = CnerTransformerForTokenClassification
    model = variant(
        variant.config_class(**member.model, **settings, encoder=config, opening_token=opening, closing_token=closing)
    )
    model.encoder.load_state_dict({name: encoder.state_dict()[name] for name in model.encoder.state_dict()})

    characters = [chr(0xFFFD if 0xD800 <= code < 0xE000 else code) for code in range(variant.TABLE_SIZE)]
    # The last piece, since some tokenizers put a word marker first. Blanks have no piece at all.
    tokens = pieces(characters, add_special_tokens=False)["input_ids"]
    model.tokens = torch.tensor([own[-1] if own else pieces.unk_token_id for own in tokens], dtype=torch.int32)
    return model

"""Layers, forced cuts, traditional characters and wraps, whatever the weights."""

import copy

import numpy as np
import pytest
import torch
import transformers
from tiny import LABELS, make_notes, random_model, triples

import hf_cner
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.folding import FOLD, fold
from hf_cner.model.pipeline import CnerEnsemblePipeline
from hf_cner.model.sentences import MAX_SENTENCE_LENGTH

TEXTS = [note.text for note in make_notes(6, seed=5)]
LAYERS = [LABELS[::2], LABELS[1::2]]


@pytest.fixture
def layered(tokenizer):
    model = random_model("cnn", tokenizer)
    model.config.layers = LAYERS
    return model


def only(model, labels):
    """A flat model in which no other type can be tagged."""
    flat = copy.deepcopy(model)
    flat.config.layers = []
    for number, label in enumerate(LABELS):
        if label not in labels:
            flat.head.bias.data[4 * number + 1 : 4 * number + 5] = -60
    return flat


def test_each_layer_tags_as_a_flat_model_of_its_types(layered, tokenizer):
    parts = [CnerEnsemblePipeline(only(layered, labels), tokenizer)(TEXTS) for labels in LAYERS]
    ensemble = CnerEnsembleForTokenClassification.from_members([layered, layered])
    for model in (layered, ensemble):
        for found, *own in zip(CnerEnsemblePipeline(model, tokenizer)(TEXTS), *parts, strict=True):
            expected = sorted(sum(own, []), key=lambda e: (e["start"], -e["end"], LABELS.index(e["entity_group"])))
            assert triples(found) == triples(expected)
            assert [e["score"] for e in found] == pytest.approx([e["score"] for e in expected], abs=1e-4)


def test_the_loss_is_the_sum_over_layers(layered, tokenizer):
    inputs = tokenizer("上腹疼痛", return_tensors="pt")
    labels = torch.tensor([[[1, 3], [2, 4], [0, 4], [0, 4]]])
    alone = [only(layered, own)(**inputs, labels=labels[..., number]).loss for number, own in enumerate(LAYERS)]
    torch.testing.assert_close(layered(**inputs, labels=labels).loss, sum(alone))


def test_the_stock_pipeline_gives_the_outermost_spans(layered, tokenizer):
    stock = transformers.pipeline("token-classification", layered, tokenizer=tokenizer, aggregation_strategy="simple")
    for found, everything in zip(stock(TEXTS), CnerEnsemblePipeline(layered, tokenizer)(TEXTS), strict=True):
        kept = []
        for start, end, label in sorted(triples(everything), key=lambda span: span[0] - span[1]):
            if all(end <= other[0] or other[1] <= start for other in kept):
                kept.append((start, end, label))
        assert triples(found) == sorted(kept) and len(kept) < len(everything)


@pytest.mark.parametrize("start", range(MAX_SENTENCE_LENGTH - 6, MAX_SENTENCE_LENGTH + 2))
def test_an_entity_across_a_forced_cut_is_whole(start):
    before = ("一般情况可" * 50)[: start - 2] + "口服"
    found = hf_cner.pipeline(labels=["药物"], fields=[])(before + "阿司匹林治疗" + "一般情况可" * 50)
    assert triples(found) == [(start, start + 4, "药物")]


def test_no_entity_lies_in_the_blanks_between_sentences(any_model, tokenizer):
    texts = ["\n\n咳嗽\n\n\n发热。  \r\n 痛 \n", "\n" * 500]
    stock = transformers.pipeline("token-classification", any_model, tokenizer=tokenizer, aggregation_strategy="simple")
    for ner in (CnerEnsemblePipeline(any_model, tokenizer), stock):
        assert all(entity["word"].strip() for found in ner(texts) for entity in found)


def test_script_and_wraps_change_no_entity(any_model, tokenizer):
    ner = CnerEnsemblePipeline(any_model, tokenizer)
    plain, changed = ner(["无恶心、呕吐，发热，头晕", "無噁心、\r\n嘔吐，\n發熱，頭暈"])
    assert [(fold(e["word"]).replace("\n", ""), e["score"]) for e in changed] == [
        (fold(e["word"]), pytest.approx(e["score"], abs=1e-4)) for e in plain
    ]


def test_a_traditional_character_that_was_learnt_is_not_folded(tokenizer):
    vocab = tokenizer.get_vocab() | {"發": len(tokenizer)}
    encoded = type(tokenizer)(vocab, {"症状": ["發熱"]}, tokenizer.strokes)(["發熱", "发热"])
    assert encoded["char_ids"] == [[vocab["發"], vocab["热"]], [vocab["发"], vocab["热"]]]
    assert encoded["term_tags"] == [[[1], [3]], [[0], [0]]]


def test_folding_twice_changes_nothing_more():
    assert np.array_equal(FOLD[FOLD], FOLD)

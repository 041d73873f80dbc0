import logging
from dataclasses import replace

import pytest
import torch
from tiny import LABELS, make_notes, random_model, triples

import hf_cner
from hf_cner.model.pipeline import CnerEnsemblePipeline
from hf_cner.model.variants import VARIANTS
from hf_cner.training.adaptation import grow


def renamed(notes, names):
    return [
        replace(note, entities=[replace(e, label=names.get(e.label, e.label)) for e in note.entities]) for note in notes
    ]


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_grown_model_keeps_its_weights_by_name(variant, tokenizer):
    model, texts = random_model(variant, tokenizer), [note.text for note in make_notes(3, seed=1)]
    larger, labels = tokenizer.extended("肝脾", {"user:": ["肝脾"]}), ["检查", "drug", *reversed(LABELS[:3]), "手术"]
    grown = grow(model, larger, labels, [labels], {label.replace("药物", "drug"): label for label in LABELS})
    with torch.no_grad():
        grown.head.bias[1:5] = -100  # silence the new type, so that only old weights speak
    expected = [
        [(start, end, label.replace("药物", "drug")) for start, end, label in triples(found)]
        for found in CnerEnsemblePipeline(model, tokenizer)(texts)
    ]
    assert list(map(triples, CnerEnsemblePipeline(grown, larger)(texts))) == expected
    assert grown.config.vocab_size == model.config.vocab_size + 2


@pytest.mark.parametrize("source", ["model_dir", "ensemble_dir"])
def test_a_new_type_is_learnt_and_the_old_ones_stay(source, request, tiny_recipe, tmp_path):
    notes, output = make_notes(30, seed=5, labels=["检查"]), tmp_path / "model"
    result = hf_cner.train(notes, output, recipe=tiny_recipe, from_model=request.getfixturevalue(source))
    assert result["before"]["strict"]["f1"] == 0
    assert result["development"]["strict"]["f1"] > 90
    before, after = (
        hf_cner.evaluate(make_notes(30, seed=9), model=model) for model in (request.getfixturevalue(source), output)
    )
    assert after["strict"]["f1"] > before["strict"]["f1"] - 3
    assert after["per_label"]["药物"]["strict"]["f1"] > 95


def test_coinciding_types_are_renamed_and_options_win(model_dir, tiny_recipe, tmp_path, caplog):
    names = {"药物": "drug", "独立症状": "symptom", "症状描述": "symptom"}
    notes = renamed(make_notes(15, seed=4, labels=names), names)
    with caplog.at_level(logging.INFO):
        options = {"drop_labels": ["手术"], "rename_labels": {"解剖部位": "body"}}
        result = hf_cner.train(notes, tmp_path / "model", recipe=tiny_recipe, from_model=model_dir, **options)
    assert sorted(hf_cner.pipeline(tmp_path / "model").labels) == ["body", "drug", "symptom"]
    assert "药物 is treated as renamed to drug" in caplog.text
    assert result["before"]["strict"]["f1"] > 90


def test_an_unknown_old_type_is_refused(model_dir, sample_notes, tmp_path):
    with pytest.raises(hf_cner.CnerError, match="no type 检验"):
        hf_cner.train(sample_notes, tmp_path / "model", from_model=model_dir, drop_labels=["检验"])

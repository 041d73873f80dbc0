import logging
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
import torch
from tiny import LABELS, make_notes, random_model, triples

import hf_cner
from hf_cner.data.notes import Entity, Note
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
    grown = grow(model, larger, labels, [labels], {label.replace("药物", "drug"): [label] for label in LABELS})
    with torch.no_grad():
        grown.head.bias[1:5] = -100  # silence the new type, so that only old weights speak
    expected = [
        [(start, end, label.replace("药物", "drug")) for start, end, label in triples(found)]
        for found in CnerEnsemblePipeline(model, tokenizer)(texts)
    ]
    assert list(map(triples, CnerEnsemblePipeline(grown, larger)(texts))) == expected
    assert grown.config.vocab_size == model.config.vocab_size + 2


def test_an_ensemble_learns_a_new_type_and_keeps_the_old_ones(ensemble_dir, tiny_recipe, tmp_path):
    notes, output = make_notes(30, seed=5, labels=["检查"]), tmp_path / "model"
    result = hf_cner.train(notes, output, recipe=tiny_recipe, from_model=ensemble_dir, refit=False)
    assert result["before"]["strict"]["f1"] == 0
    assert result["development"]["strict"]["f1"] > 90
    # Rehearsal keeps the source's mistakes too, and so tiny a model cuts the synthetic notes' body parts wrongly.
    assert hf_cner.evaluate(make_notes(30, 9, ["药物", "手术", "独立症状"]), model=output)["strict"]["f1"] > 95


def test_coinciding_types_are_renamed_and_options_win(model_dir, brief_recipe, tmp_path, caplog):
    names = {"药物": "drug", "独立症状": "symptom", "症状描述": "symptom"}
    notes = renamed(make_notes(15, seed=4, labels=names), names)
    with caplog.at_level(logging.INFO):
        options = {"drop_labels": ["手术"], "rename_labels": {"解剖部位": "body"}}
        result = hf_cner.train(notes, tmp_path / "model", recipe=brief_recipe, from_model=model_dir, **options)
    assert sorted(hf_cner.pipeline(tmp_path / "model").labels) == ["body", "drug", "symptom"]
    assert "药物 is treated as renamed to drug" in caplog.text
    assert result["before"]["strict"]["f1"] > 90


def test_an_unknown_old_type_is_refused(model_dir, sample_notes, tmp_path):
    with pytest.raises(hf_cner.CnerError, match="no type 检验"):
        hf_cner.train(sample_notes, tmp_path / "model", from_model=model_dir, drop_labels=["检验"])


def test_short_sentences_with_new_types_leave_the_kept_types_alone(tmp_path):
    patterns = product(
        ["晨起已查", "门诊完善"], ["血常规", "心电图", "脑电图"], ["。予呼吸机辅助。", "正常。予监护仪监测。"]
    )
    notes = []
    for before, test, after in patterns:
        text = before + test + after
        notes.append(Note(text, text, [Entity(4, 7, "检查"), Entity(len(text) - 6, len(text) - 3, "器械")]))
    (tmp_path / "brief.toml").write_text("[fine_tuning]\nmin_steps = 120\n")
    result = hf_cner.train(notes, tmp_path / "model", from_model="starter", recipe=tmp_path / "brief.toml", refit=False)
    examples = Path(__file__).parents[1] / "examples" / "notes.jsonl"
    before, after = (
        hf_cner.evaluate(examples, model=model)["strict"]["f1"] for model in ("starter", tmp_path / "model")
    )
    assert after > before - 2 and result["development"]["strict"]["f1"] > 70


def test_a_kept_type_lives_inside_the_users_spans(model_dir, tiny_recipe, brief_recipe, tmp_path):
    notes = make_notes(30, seed=5, labels=["解剖部位", "症状描述"])
    for note in notes:  # the part, its symptom and what follows, so that no old type coincides
        note.entities = [Entity(e.start - 2, note.text.index("。", e.end), "主诉") for e in note.entities[::2]]
    hf_cner.train(notes, tmp_path / "both", recipe=tiny_recipe, from_model=model_dir, refit=False)
    hf_cner.train(notes, tmp_path / "own", recipe=brief_recipe, from_model=model_dir, own_labels_only=True)
    found = hf_cner.pipeline(tmp_path / "both")("患者左下肢麻木，伴恶心。")
    assert [each["word"] for each in found] == ["患者左下肢麻木，伴恶心", "左下肢", "麻木", "恶心"]
    assert hf_cner.pipeline(tmp_path / "own").labels == ["主诉"]


def test_a_model_grows_when_a_fresh_member_does_better(model_dir, tiny_recipe, brief_recipe, tmp_path):
    recipe = tiny_recipe.read_text().replace("bilstm", "cnn").replace("learning_rate = 0.02", "learning_rate = 0")
    (tmp_path / "recipe.toml").write_text("growth_entities = 10\nrefit = false\n" + recipe)
    notes = make_notes(30, seed=5, labels=["检查"])
    result = hf_cner.train(notes, tmp_path / "model", recipe=tmp_path / "recipe.toml", from_model=model_dir)
    assert len(result["members"]) == 2 and result["development"]["strict"]["f1"] > 90
    assert all(result["voters"][label] == [0] for label in LABELS)
    before, after = (hf_cner.evaluate(make_notes(30, seed=9), model=model) for model in (model_dir, tmp_path / "model"))
    assert after["strict"]["f1"] > before["strict"]["f1"] - 2
    again = hf_cner.train(make_notes(9, seed=6), tmp_path / "again", recipe=brief_recipe, from_model=tmp_path / "model")
    assert len(again["members"]) == 2 and again["development"]["strict"]["f1"] > 80


def test_a_model_of_the_first_format_fine_tunes(tiny_recipe, tmp_path):
    source = Path(__file__).parent / "fixtures" / "format-1"
    notes = make_notes(30, seed=5, labels=["检查"])
    longer = tmp_path / "longer.toml"  # the new type starts from nothing
    longer.write_text(tiny_recipe.read_text().replace("min_steps = 80", "min_steps = 200"))
    result = hf_cner.train(notes, tmp_path / "model", recipe=longer, from_model=source, refit=False)
    assert result["development"]["strict"]["f1"] > 90 and result["earlier_exposure"] == "possible"
    assert hf_cner.pipeline(tmp_path / "model").labels == ["检查", *hf_cner.pipeline(source).labels]

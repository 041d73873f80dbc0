"""Saving and loading whole checkpoints, without a Hub."""

import json
import shutil

import pytest
from safetensors.torch import load_file, save_file
from tiny import triples
from transformers import AutoModelForTokenClassification
from transformers.utils import logging

import hf_cner
from hf_cner.backends.loading import load_model

NOTE = "患者上腹部疼痛，无恶心呕吐。"


def record(folder):
    return json.loads((folder / "training.json").read_bytes())


@pytest.fixture
def copy(model_dir, tmp_path):
    return shutil.copytree(model_dir, tmp_path / "copy")


def test_a_pipeline_saves_over_its_own_folder(copy, model_dir):
    (copy / "mine.txt").write_text("kept")
    ner = hf_cner.pipeline(copy)
    before = ner(NOTE)
    ner.save_pretrained(copy)
    assert before and hf_cner.pipeline(copy)(NOTE) == before
    assert triples(ner(NOTE)) == triples(before)
    assert record(copy) == record(model_dir)
    assert (copy / "mine.txt").read_text() == "kept"
    assert list(copy.glob(".*")) == []


def test_half_precision_weights_keep_their_record(copy, tmp_path):
    weights = {name: tensor.half() for name, tensor in load_file(copy / "model.safetensors").items()}
    save_file(weights, copy / "model.safetensors", {"format": "pt"})
    hf_cner.pipeline(copy).save_pretrained(tmp_path / "saved")
    assert record(tmp_path / "saved") == record(copy)


def test_other_voters_lose_the_record(ensemble_dir, tmp_path):
    ner = hf_cner.pipeline(ensemble_dir)
    ner.model.config.voters = {"药物": [2, 0]}
    ner.save_pretrained(tmp_path)
    assert record(tmp_path) == {}
    assert "No scores are recorded" in (tmp_path / "README.md").read_text(encoding="utf-8")


def test_a_vote_is_not_saved_as_its_first_model(model_dir, ensemble_dir, tmp_path):
    with pytest.raises(hf_cner.CnerError, match="2 separately trained"):
        hf_cner.pipeline([model_dir, ensemble_dir]).save_pretrained(tmp_path / "vote")
    assert not (tmp_path / "vote").exists()


def test_a_failed_save_leaves_the_earlier_model(copy, ensemble_dir, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    before = {file.name: file.read_bytes() for file in copy.iterdir()}
    ner = hf_cner.pipeline(ensemble_dir)
    monkeypatch.setattr(ner.tokenizer, "save_pretrained", fail)
    with pytest.raises(hf_cner.CnerError, match="No space left"):
        ner.save_pretrained(copy)
    assert {file.name: file.read_bytes() for file in copy.iterdir()} == before


def test_a_card_never_replaces_another_readme(model_dir, tmp_path):
    (tmp_path / "README.md").write_text("My project")
    with pytest.raises(hf_cner.CnerError, match="README.md and no model"):
        hf_cner.pipeline(model_dir).save_pretrained(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["My project"]


def test_a_damaged_record_is_named(copy, tmp_path):
    (copy / "training.json").write_text("{")
    with pytest.raises(hf_cner.CnerError, match="training.json is damaged"):
        hf_cner.pipeline(copy).save_pretrained(tmp_path / "saved")


def test_every_saved_model_names_code_that_it_holds(any_model, tmp_path):
    for number, model in enumerate([any_model, *getattr(any_model, "members", [])]):
        folder = tmp_path / str(number)
        model.save_pretrained(folder)
        config = json.loads((folder / "config.json").read_bytes())
        assert config["auto_map"]["AutoModelForTokenClassification"].endswith(f".{type(model).__name__}")
        assert config["auto_map"]["AutoConfig"].endswith(f".{type(model.config).__name__}")
        for reference in (*config["auto_map"].values(), config["custom_pipelines"]["cner-ensemble"]["impl"]):
            module, name = reference.split(".")
            assert f"class {name}(" in (folder / f"{module}.py").read_text(encoding="utf-8")


def test_loading_and_saving_are_quiet_and_leave_transformers_as_it_was(copy, tmp_path, capfd, caplog, monkeypatch):
    monkeypatch.setattr(logging, "_tqdm_active", True)
    monkeypatch.setattr(logging.get_logger(), "propagate", True)
    caplog.set_level(logging.WARNING, "transformers")
    capfd.readouterr()

    load_model(copy)[0].save_pretrained(tmp_path / "saved")
    weights = {name: tensor.clone() for name, tensor in load_file(copy / "model.safetensors").items()}
    del weights["head.bias"]
    save_file(weights, copy / "model.safetensors", {"format": "pt"})
    with pytest.raises(hf_cner.CnerError):
        load_model(copy)
    assert (*capfd.readouterr(), caplog.text) == ("", "", "")

    AutoModelForTokenClassification.from_pretrained(copy)
    assert "Loading weights" in capfd.readouterr().err
    assert "head.bias" in caplog.text

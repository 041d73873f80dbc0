"""ONNX Runtime against PyTorch, and what tagging imports."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import make_notes, random_model, triples

import hf_cner
from hf_cner.backends.on_onnx import OnnxRunner
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.pipeline import CnerEnsemblePipeline

TEXTS = ["痛", "", "𬌗😷" + "痛" * 450, *(note.text for note in make_notes(60, seed=3))]


def save(model, tokenizer, folder):
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def runs_on_onnx(ner):
    return isinstance(ner._panel.checkpoints[0].runner, OnnxRunner)


def assert_same(found, expected):
    assert list(map(triples, found)) == list(map(triples, expected))
    scores = [[entity["score"] for entities in results for entity in entities] for results in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3) != []


def python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, check=True, capture_output=True, text=True, timeout=200
    )


@pytest.fixture
def saved(tokenizer, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return save(random_model("cnn", tokenizer), tokenizer, tmp_path / "model")


@pytest.mark.parametrize("threads", [1, 3])
def test_both_back_ends_give_the_same_spans(tokenizer, tmp_path, threads):
    members = [random_model(variant, tokenizer) for variant in ("cnn", "bilstm", "bilstm-cnn", "bilstm-plus-cnn")]
    voters = {"药物": [0], "手术": [1], "解剖部位": [2], "独立症状": [3]}
    model = CnerEnsembleForTokenClassification.from_members(members, voters)
    ner = hf_cner.pipeline(save(model, tokenizer, tmp_path), fields=[], threads=threads)
    assert runs_on_onnx(ner)
    assert_same(ner(TEXTS), CnerEnsemblePipeline(model, tokenizer)(TEXTS))


def test_edits_to_the_model_count(saved):
    ner = hf_cner.pipeline(saved)
    assert any(ner(TEXTS))
    ner.model.head.bias.data[0] = 1000
    assert not any(ner(TEXTS))


@pytest.mark.parametrize("edit", ["weights", "config"])
def test_the_graph_is_never_stale(saved, edit):
    before = hf_cner.pipeline(saved)(TEXTS)
    if edit == "weights":
        weights = {name: tensor.flip(0) for name, tensor in load_file(saved / "model.safetensors").items()}
        save_file(weights, saved / "model.safetensors", {"format": "pt"})
    else:
        config = json.loads((saved / "config.json").read_bytes())
        (saved / "config.json").write_text(json.dumps(config | {"dilations": [3, 1, 1, 5]}))
    ner = hf_cner.pipeline(saved)
    found = ner(TEXTS)
    assert runs_on_onnx(ner) and found != before
    assert_same(found, CnerEnsemblePipeline(ner.model, ner.tokenizer)(TEXTS))


def test_a_missing_graph_is_exported_once_and_a_lean_install_says_so(saved, monkeypatch):
    expected = hf_cner.pipeline(saved)(TEXTS)
    next(saved.glob("*.onnx")).unlink()
    with monkeypatch.context() as lean:
        lean.setattr("importlib.util.find_spec", lambda name: None)
        with pytest.raises(hf_cner.CnerError, match="lean install"):
            hf_cner.pipeline(saved)
    assert hf_cner.pipeline(saved)(TEXTS) == expected
    monkeypatch.setattr("importlib.util.find_spec", lambda name: None)
    assert hf_cner.pipeline(saved)(TEXTS) == expected


def test_a_folder_that_was_replaced_is_not_mistaken_for_the_open_model(saved):
    ner = hf_cner.pipeline(saved)
    shutil.rmtree(saved)
    assert ner(TEXTS)
    with pytest.raises(hf_cner.CnerError, match="has changed"):
        ner.model  # noqa: B018


@pytest.mark.parametrize(("device", "message"), [("gpu", "no device gpu"), ("cuda:99", "cannot use cuda:99")])
def test_a_device_that_is_not_there(device, message):
    with pytest.raises(hf_cner.CnerError, match=message):
        hf_cner.pipeline(device=device)


def test_tagging_imports_no_torch_then_registers_and_survives_a_fork(saved):
    python(
        """
import os, signal, sys
import hf_cner

texts = ["无恶心呕吐，上腹部疼痛。"] * 2000
ner = hf_cner.pipeline(sys.argv[1])
assert not {"torch", "transformers", "datasets", "huggingface_hub"} & set(sys.modules)

def tag_here_and_in_a_fork():
    count = len(ner(texts))
    if not os.fork():
        signal.alarm(60)
        os._exit(len(ner(texts)) != count)
    assert os.wait()[1] == 0

tag_here_and_in_a_fork()
from transformers import AutoModelForTokenClassification
assert type(AutoModelForTokenClassification.from_pretrained(sys.argv[1])) is type(ner.model)
tag_here_and_in_a_fork()
""",
        saved,
        OMP_NUM_THREADS="2",
    )


def test_onnx_runtimes_telemetry_is_off(saved, tmp_path, monkeypatch):
    """With it on, ONNX Runtime keeps a device id and a queue of events in the home folder."""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.delenv("XDG_CACHE_HOME")
    (home := tmp_path / "home").mkdir()
    code = "import hf_cner, os, sys; hf_cner.pipeline(sys.argv[1])('痛'); print(os.environ['ORT_DISABLE_TELEMETRY'])"
    assert python(code, saved, HOME=str(home)).stdout == "1\n"
    assert list(home.rglob("*")) == []


def test_the_cache_follows_an_edit_to_an_imported_file(tmp_path):
    package = tmp_path / "loops"
    package.mkdir()
    header = "from hf_cner.model.compiling import compiled\n"
    (package / "outer.py").write_text(f"{header}from .inner import STEP\n@compiled\ndef answer(): return STEP\n")
    for step in (1, 22):
        (package / "inner.py").write_text(f"STEP = {step}\n")
        code = "import sys; sys.path.append(sys.argv[1]); from loops.outer import answer; print(answer())"
        assert python(code, tmp_path).stdout == f"{step}\n"


def test_it_compiles_where_nothing_can_be_written(monkeypatch, tmp_path):
    from hf_cner.model import compiling

    monkeypatch.setattr("os.access", lambda *_: False)
    monkeypatch.setattr(compiling, "_cache_folder", compiling._cache_folder.__wrapped__)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    doubled = compiling.compiled(lambda number: 2 * number)
    assert doubled(4) == 8 and doubled.stats.cache_path is None


def test_tracing_leaves_the_model_as_it_was(tokenizer, tmp_path):
    model = random_model("bilstm", tokenizer).train()
    before = torch.get_rng_state()
    model.save_pretrained(tmp_path)
    assert model.training and torch.equal(before, torch.get_rng_state())

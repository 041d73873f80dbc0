"""Checkpoints as released. Never rebuild a fixture: a change of format needs a migration and a new one.

All learnt tiny.py. format-1 is an ensemble of all six variants, and format-1-single a BiLSTM with its card and record.
format-2 has two layers, sorted tags and a graph. test_hub.py pushes those of format 1.
"""

import json
import shutil
from pathlib import Path

import pytest
from tiny import MENTIONS, make_notes, triples

import hf_cner
from hf_cner.cards import write_card

FIXTURES = Path(__file__).parent / "fixtures"
FORMAT_1 = ["format-1", "format-1-single"]


def assert_tags_as_released(ner, name):
    for row in map(json.loads, (FIXTURES / f"{name}.expected.jsonl").read_bytes().splitlines()):
        found = ner(row["text"])
        assert triples(found) == [tuple(entity[:3]) for entity in row["entities"]] != []
        assert [entity["score"] for entity in found] == pytest.approx([own[3] for own in row["entities"]], abs=1e-4)


@pytest.mark.parametrize("name", [*FORMAT_1, "format-2"])
def test_a_stored_format_gives_the_same_entities_and_scores(name):
    ner = hf_cner.pipeline(FIXTURES / name)
    assert ner.model  # which makes PyTorch run it
    assert_tags_as_released(ner, name)


@pytest.mark.parametrize("name", ["format-1-single", "format-2"])
def test_the_same_in_onnx_runtime(name, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # format 1 has no graph, so one is exported and kept there
    assert_tags_as_released(hf_cner.pipeline(FIXTURES / name), name)


@pytest.mark.parametrize("name", FORMAT_1)
def test_format_1_is_fine_tuned_with_a_new_type_and_keeps_the_old(name, tmp_path, tiny_recipe, monkeypatch):
    monkeypatch.setattr("hf_cner.training.loop.step_count", lambda *_: 2)
    notes = make_notes(10, seed=1, labels=list(MENTIONS))
    record = hf_cner.train(notes, tmp_path, recipe=tiny_recipe, from_model=FIXTURES / name, refit=False)
    ner = hf_cner.pipeline(tmp_path)
    assert record["before"]["per_label"]["药物"]["strict"]["f1"] == 100
    assert set(ner.labels) == set(MENTIONS) and (1, 5, "药物") in triples(ner("服阿司匹林。"))


def test_a_record_of_format_1_gives_a_card(tmp_path):
    folder = shutil.copytree(FIXTURES / "format-1-single", tmp_path / "copy", ignore=shutil.ignore_patterns("*.md"))
    write_card(folder)
    f1 = json.loads((folder / "training.json").read_bytes())["development"]["strict"]["f1"]
    assert f"| {f1:.2f} |" in (folder / "README.md").read_text(encoding="utf-8")

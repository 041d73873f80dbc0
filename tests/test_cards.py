import json
import re
import shutil
import sys
import tomllib
from pathlib import Path

import pytest
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from transformers.dynamic_module_utils import get_imports

from hf_cner.cards import write_card
from hf_cner.model import card as card_module
from hf_cner.model.card import PACKAGES, render_card, with_usage_of

ROOT = Path(__file__).parents[1]


def read(folder):
    return [json.loads((folder / name).read_bytes()) for name in ("config.json", "training.json")]


def shown(card):
    """The card's lines and table cells, as a Markdown parser sees them. Markup appears as None."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(ModelCard(card).text)
    return [
        "".join(part.content for part in token.children) if {p.type for p in token.children} == {"text"} else None
        for token in tokens
        if token.type == "inline"
    ]


@pytest.mark.parametrize("fixture", ["model_dir", "ensemble_dir"])
def test_a_folders_card_has_its_scores_and_nothing_private(request, fixture, tmp_path, sample_notes):
    source = request.getfixturevalue(fixture)
    folder = shutil.copytree(source, tmp_path / "ward-seven", ignore=shutil.ignore_patterns("README.md"))
    write_card(folder)
    card, (config, record) = ModelCard.load(folder / "README.md"), read(folder)

    assert (card.data.pipeline_tag, card.data.language, card.data.base_model) == ("token-classification", "zh", None)
    assert {(r.metric_config, r.metric_type): r.metric_value for r in card.data.eval_results} == {
        (match, metric): pytest.approx(value, abs=0.0051)
        for match in ("strict", "relaxed")
        for metric, value in record["development"][match].items()
    }
    for words in ("not a medical device", "memorise", "char-similar", "before the refit", record["recipe"]["name"]):
        assert words in card.text
    assert len(re.findall(r"^\| \d+ \| .*CRF", card.text, re.MULTILINE)) == len(config.get("members", [config]))

    text = str(card).replace(card_module.EXAMPLE, "")
    assert not any(place in text for place in ("ward-seven", str(tmp_path.parent), str(ROOT)))
    quoted = {note.text[start : start + 2] for note in sample_notes for start in range(len(note.text) - 1)}
    for label in record["development"]["per_label"]:
        text = text.replace(label, "")
    assert [pair for pair in quoted if not pair.isascii() and pair in text] == []


def test_without_a_record_no_score_is_claimed(model_dir, tmp_path):
    shutil.copy(model_dir / "config.json", tmp_path)
    write_card(tmp_path)
    card = ModelCard.load(tmp_path / "README.md")
    assert card.data.eval_results is None
    assert "No scores are recorded" in card.text


def test_without_a_refit_none_is_mentioned(model_dir):
    config, record = read(model_dir)
    assert "refit" not in render_card(config, record | {"refit": False})


def test_test_scores_stand_beside_development_scores(model_dir):
    config, record = read(model_dir)
    scores = record["development"] | {"strict": {"precision": 11.111, "recall": 22.222, "f1": 14.815}}
    card = ModelCard(render_card(config, record, dataset="Ward: 7", test_scores=scores, remarks="Made for *Ward 7*."))
    strict = {r.dataset_split: r for r in card.data.eval_results if r.metric_name == "strict recall"}
    assert strict.keys() == {"test", "validation"}
    assert (strict["test"].dataset_name, strict["test"].metric_value) == ("Ward: 7", 22.22)
    assert "| 11.11 | 22.22 |" in card.text
    assert "Made for *Ward 7*." in card.text


@pytest.mark.parametrize(
    ("base", "named"), [("clinic/cner", ["clinic/cner"]), ("starter", None), ("local", None), ("/data/ward/x", None)]
)
def test_only_a_hub_id_is_named_as_the_base_model(model_dir, base, named):
    config, record = read(model_dir)
    card = render_card(config, record | {"base_model": base, "old_types": {}})
    assert ModelCard(card).data.base_model == named
    assert "/data/ward" not in card


def test_a_pre_trained_encoder_is_the_base_model(model_dir):
    config, record = read(model_dir)
    record["recipe"]["members"][0]["encoder"] = "google-bert/bert-base-chinese"
    assert ModelCard(render_card(config, record)).data.base_model == ["google-bert/bert-base-chinese"]


@pytest.mark.parametrize(
    "label",
    [
        "a|b",
        "<img src=x>",
        "[x](http://x)",
        "*a* _b_ `c` ~~d~~",
        "&amp;",
        "a\\",
        "{{ 1 }}",
        "x\n---\ny: 1",
        "1. a",
        "# a",
    ],
)
def test_a_label_stays_text(ensemble_dir, label):
    config, record = read(ensemble_dir)
    config |= {"id2label": {"0": "O", "1": f"B-{label}", "2": f"I-{label}"}, "voters": {label: [0]}}
    record["development"]["per_label"] = {label: record["development"]["per_label"]["药物"]}
    lines, label = shown(render_card(config, record)), " ".join(label.split())
    assert label in lines
    assert f"It finds these types of entity, and no others: {label}." in lines
    assert f"Voting on {label}: number 1." in lines


def test_new_usage_leaves_the_rest_of_a_card(model_dir):
    config, record = read(model_dir)
    local, pushed = (render_card(config, record, name=name) + "Ours.\n" for name in ("starter", "clinic/cner"))
    assert with_usage_of(local, "clinic/cner") == pushed


def test_the_card_lists_what_the_checkpoints_code_imports():
    imported = {name for file in (ROOT / "hf_cner" / "model").glob("*.py") for name in get_imports(file)}
    brought_along = {
        "yaml",
        "huggingface_hub",
        "jinja2",
        "numpy",
        "safetensors",
        "tokenizers",
    }  # by transformers and torch
    listed = {re.split("[<>=]", package)[0].replace("pytorch-crf", "torchcrf") for package in PACKAGES}
    assert imported - sys.stdlib_module_names - brought_along == listed
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    assert PACKAGES[0] in declared

"""Checkpoints as released. Never rebuild a fixture: a change of format needs a migration and a new one."""

import json
from pathlib import Path

import pytest
from tiny import triples

import hf_cner

FIXTURES = Path(__file__).parent / "fixtures"


def test_format_1_gives_the_same_entities_and_scores():
    ner = hf_cner.pipeline(FIXTURES / "format-1")  # all six variants, trained on the model-written notes of tiny.py
    for row in map(json.loads, (FIXTURES / "format-1.expected.jsonl").read_bytes().splitlines()):
        found = ner(row["text"])
        assert triples(found) == [tuple(entity[:3]) for entity in row["entities"]] != []
        assert [entity["score"] for entity in found] == pytest.approx([own[3] for own in row["entities"]], abs=1e-4)

"""Checkpoints as released. Never rebuild a fixture: a change of format needs a migration and a new one."""

import json
from pathlib import Path

import pytest
from tiny import triples

import hf_cner

FIXTURES = Path(__file__).parent / "fixtures"


# Format 1 is an ensemble of all six variants. Format 2 has two layers, sorted tags and a graph. Both learnt tiny.py.
@pytest.mark.parametrize(("name", "on_torch"), [("format-1", True), ("format-2", False), ("format-2", True)])
def test_a_stored_format_gives_the_same_entities_and_scores(name, on_torch):
    ner = hf_cner.pipeline(FIXTURES / name)
    assert not on_torch or ner.model
    for row in map(json.loads, (FIXTURES / f"{name}.expected.jsonl").read_bytes().splitlines()):
        found = ner(row["text"])
        assert triples(found) == [tuple(entity[:3]) for entity in row["entities"]] != []
        assert [entity["score"] for entity in found] == pytest.approx([own[3] for own in row["entities"]], abs=1e-4)

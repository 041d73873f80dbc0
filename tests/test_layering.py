import random
from itertools import combinations

import pytest
from tiny import make_notes

import hf_cner
from hf_cner.data.layering import count_overlaps, find_layers, fit_to_layers, is_flat
from hf_cner.data.notes import Entity, Note
from hf_cner.io.tally import Tally
from hf_cner.training.augmentation import MentionSwapper

FINDING = "所见"


def nested_notes(count, seed):
    """A finding holds each body part and its symptom."""
    notes = make_notes(count, seed)
    for note in notes:
        pairs = zip(note.entities, note.entities[1:], strict=False)
        note.entities += [Entity(part.start, rest.end, FINDING) for part, rest in pairs if part.label == "解剖部位"]
    return notes


def overlap(one, other, times):
    return [[Entity(0, 3, one), Entity(1, 2, other)]] * times


def test_overlaps_equal_a_comparison_of_every_pair():
    rng = random.Random(0)
    for _ in range(50):
        spans = list({Entity(start := rng.randrange(20), start + rng.randint(1, 6), "a") for _ in range(8)})
        expected = sum(one.start < other.end and other.start < one.end for one, other in combinations(spans, 2))
        assert count_overlaps([spans]).total() == expected


def test_stray_overlaps_make_no_layer_and_are_counted(caplog):
    flat = [[Entity(0, 1, "a"), Entity(1, 2, "b")]] * 1000
    assert find_layers(flat + overlap("a", "b", 8)) == [["a", "b"]] and is_flat(flat + overlap("a", "b", 8))
    assert find_layers(flat + overlap("a", "rare", 6)) == [["a", "b"], ["rare"]]
    assert not is_flat(flat + overlap("a", "rare", 6)) and not is_flat(overlap("a", "b", 1))
    with Tally() as tally:
        (note,) = fit_to_layers([Note("1", "腹部痛", overlap("a", "b", 1)[0], "notes.jsonl:7")], [["a", "b"]], tally)
    assert note.entities == [Entity(0, 3, "a")] and "overlaps: 1 (notes.jsonl:7)" in caplog.text


def test_as_few_layers_as_will_do():
    ring = [pair for one, other in ("ad", "dc", "cf", "fb", "be", "ea") for pair in overlap(one, other, 9)]
    assert find_layers(ring) == [["a", "b", "c"], ["d", "e", "f"]]
    assert len(find_layers(ring + overlap("a", "c", 9))) == 3


def test_a_swapped_mention_takes_its_inner_spans_along():
    notes, rng = nested_notes(20, seed=0), random.Random(0)
    swapper = MentionSwapper(notes, {})
    swapped = [swapper.swap(note, 1.0, rng) for note in notes]

    def mentions(notes):
        return {(note.text[e.start : e.end].upper(), e.label) for note in notes for e in note.entities}

    assert mentions(swapped) <= mentions(notes) and [n.text for n in swapped] != [n.text for n in notes]
    assert count_overlaps([note.entities for note in swapped]) == count_overlaps([note.entities for note in notes])


@pytest.fixture(scope="module")
def nested_dir(tmp_path_factory, tiny_recipe):
    folder = tmp_path_factory.mktemp("models") / "nested"
    hf_cner.train(nested_notes(40, seed=0), folder, recipe=tiny_recipe, refit=False)
    return folder


def test_nested_gold_is_learnt(nested_dir):
    assert hf_cner.evaluate(nested_notes(30, seed=9), model=nested_dir)["strict"]["f1"] > 95
    assert [found["word"] for found in hf_cner.pipeline(nested_dir)("患者上腹疼痛。")] == ["上腹疼痛", "上腹", "疼痛"]


def test_against_flat_gold_the_outermost_spans_of_its_types_are_scored(nested_dir, caplog):
    assert hf_cner.evaluate(make_notes(30, seed=9), model=nested_dir)["strict"]["f1"] > 95
    assert "outermost" not in caplog.text
    notes = nested_notes(30, seed=9) + [Note("part", "胸", [Entity(0, 1, "解剖部位")])]
    flat = fit_to_layers(notes, [[FINDING, "解剖部位"]])
    assert hf_cner.evaluate(flat, model=nested_dir)["strict"]["precision"] > 95
    assert "only the outermost" in caplog.text


def test_a_recipe_may_set_the_layers(brief_recipe, tmp_path):
    (tmp_path / "recipe.toml").write_text(
        'layers = [["药物"], ["手术"]]\n' + brief_recipe.read_text(), encoding="utf-8"
    )
    with pytest.raises(hf_cner.CnerError, match="leave out 独立症状"):
        hf_cner.train(make_notes(9, 0, ["药物", "独立症状"]), tmp_path / "model", recipe=tmp_path / "recipe.toml")
    hf_cner.train(make_notes(9, 0, ["药物", "手术"]), tmp_path / "model", recipe=tmp_path / "recipe.toml", refit=False)
    assert hf_cner.pipeline(tmp_path / "model").model.config.layers == [["药物"], ["手术"]]

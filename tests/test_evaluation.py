import random
from collections import Counter
from pathlib import Path

import pytest

from hf_cner.data.notes import Entity, Note
from hf_cner.evaluation.analysis import compare, count_outcomes, score_by_novelty
from hf_cner.evaluation.bootstrap import intervals
from hf_cner.evaluation.scores import score
from hf_cner.model.errors import CnerError

DATA = Path(__file__).parents[2] / "shared" / "data"


def random_entities(rng, notes=6):
    starts = ([rng.randrange(12) for _ in range(rng.randrange(7))] for _ in range(notes))
    return [[Entity(start, start + rng.randint(1, 5), rng.choice("abc")) for start in note] for note in starts]


def by_brute_force(gold, predicted, labels):
    """Entities as sets of characters, every pair compared."""
    wanted, found = (
        {
            frozenset((n, e.label, i) for i in range(e.start, e.end))
            for n, note in enumerate(side)
            for e in note
            if e.label in labels
        }
        for side in (gold, predicted)
    )
    result = {}
    for name, match in (("strict", frozenset.__eq__), ("relaxed", frozenset.__and__)):
        p = sum(any(match(a, b) for b in wanted) for a in found) / len(found) if found else 0
        r = sum(any(match(a, b) for b in found) for a in wanted) / len(wanted)
        result[name] = {"precision": 100 * p, "recall": 100 * r, "f1": 200 * p * r / (p + r) if p + r else 0}
    return result


def test_scores_equal_a_comparison_of_every_pair():
    rng = random.Random(0)
    for _ in range(100):
        gold, predicted = random_entities(rng), random_entities(rng)
        scores = score(gold, predicted)
        for labels, got in [(scores["per_label"], scores), *scores["per_label"].items()]:
            for matching, expected in by_brute_force(gold, predicted, labels).items():
                assert got[matching] == pytest.approx(expected)


def test_types_that_the_gold_never_uses_are_named_and_left_out():
    scores = score([[Entity(0, 2, "药物")]], [[Entity(0, 2, "药物", 0.9), Entity(3, 5, "检查")]])
    assert (scores["strict"]["f1"], scores["ignored_labels"], list(scores["per_label"])) == (100, ["检查"], ["药物"])


def test_no_entities_score_zero_and_unequal_lists_are_refused():
    assert score([[]], [[]])["strict"] == {"precision": 0, "recall": 0, "f1": 0}
    with pytest.raises(CnerError, match="predictions for 1 notes"):
        score([[], []], [[]])


@pytest.mark.skipif(not (DATA / "ccks2018").is_dir(), reason="needs a copy of CCKS-2018")
def test_known_answers_for_another_teams_submission():
    from hf_cner.evaluation.evaluating import evaluate

    scores = evaluate(DATA / "ccks2018", predictions=DATA / "formats" / "ccks2018_submission_by_tjunlp.txt")
    assert scores["strict"] == pytest.approx(
        {"precision": 876300 / 9971, "recall": 876300 / 10132, "f1": 87.18}, abs=5e-3
    )
    assert scores["relaxed"] == pytest.approx(
        {"precision": 952800 / 9971, "recall": 961000 / 10132, "f1": 95.20}, abs=5e-3
    )


def test_intervals_agree_with_the_binomial_and_resample_whole_notes():
    # Ten copies of an outcome within a note say no more than one does.
    gold = [[Entity(i, i + 1, "a") for i in range(10)] for _ in range(400)]
    predicted = [entities if number % 5 else [] for number, entities in enumerate(gold)]
    margin = 196 * (0.8 * 0.2 / 400) ** 0.5
    result = intervals(gold, predicted)
    assert result["strict"]["recall"] == pytest.approx((80 - margin, 80 + margin), abs=0.5)
    assert result == intervals(gold, predicted) != intervals(gold, predicted, seed=1)


def test_draws_that_lack_a_rare_type_do_not_lower_its_interval():
    gold = [[Entity(0, 1, "common")]] * 30 + [[Entity(0, 1, "rare")]]
    assert intervals(gold, gold)["per_label"]["rare"]["strict"]["f1"] == (100, 100)


def test_each_kind_of_error():
    gold = [Entity(0, 2, "a"), Entity(0, 1, "a"), Entity(3, 6, "a"), Entity(7, 9, "a"), Entity(10, 12, "a")]
    predicted = [Entity(0, 2, "a", 0.5), Entity(4, 6, "a"), Entity(7, 9, "b"), Entity(12, 14, "a")]
    comparison = compare(gold, predicted)
    assert [comparison.gold[entity] for entity in gold] == ["correct", "missed", "boundary", "type", "missed"]
    assert list(comparison.predicted.values()) == ["correct", "boundary", "type", "spurious"]


def test_outcomes_add_up_to_the_scores():
    rng = random.Random(1)
    gold, predicted = random_entities(rng, 200), random_entities(rng, 200)
    outcomes = count_outcomes(map(compare, gold, predicted))
    for label, rates in score(gold, predicted)["per_label"].items():
        kinds = Counter({kind: count for (each, kind), count in outcomes.items() if each == label})
        assert kinds.total() - kinds["spurious"] == rates["support"]
        assert 100 * kinds["correct"] / rates["support"] == pytest.approx(rates["strict"]["recall"])


def test_seen_and_unseen_terms_are_scored_apart():
    note = Note("1", "ＣＴ示发热咳嗽", [Entity(0, 2, "a"), Entity(3, 5, "b"), Entity(5, 7, "b")])
    result = score_by_novelty([note], [[Entity(0, 2, "a"), Entity(3, 5, "b"), Entity(2, 3, "a")]], {"ct"})
    assert result["seen"] == {"precision": 100, "recall": 100, "f1": 100, "support": 1}
    assert result["unseen"] == {"precision": 50, "recall": 50, "f1": 50, "support": 2}


def test_the_metric_loads_by_path_and_gives_the_same_scores(tmp_path, monkeypatch):
    import evaluate

    from hf_cner.evaluation import metric

    monkeypatch.setattr(evaluate.config, "HF_MODULES_CACHE", tmp_path / "modules")
    monkeypatch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", True)
    monkeypatch.syspath_prepend(tmp_path / "modules")
    rng = random.Random(2)
    gold, predicted = [[], *random_entities(rng)], [[], *random_entities(rng)]
    references = [[{"start": e.start, "end": e.end, "label": e.label, "text": "x"} for e in note] for note in gold]
    predictions = [[{"start": e.start, "end": e.end, "entity_group": e.label} for e in note] for note in predicted]

    loaded = evaluate.load(metric.__file__, cache_dir=tmp_path)
    assert loaded.compute(predictions=predictions, references=references) == score(gold, predicted)
    direct = metric.CnerMetric(cache_dir=tmp_path)
    for prediction, reference in zip(predictions, references, strict=True):
        direct.add(prediction=prediction, reference=reference)
    assert direct.compute() == score(gold, predicted)

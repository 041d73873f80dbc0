import random
from itertools import combinations

import numpy as np
import pytest
import transformers
from tiny import make_notes, random_model, triples

import hf_cner
from hf_cner.data.notes import Entity
from hf_cner.evaluation.scores import score
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.pipeline import CnerEnsemblePipeline
from hf_cner.model.spans import Spans
from hf_cner.model.voting import Vote
from hf_cner.training.selection import choose_voters

TEXTS = [note.text for note in make_notes(10, seed=2)]


class MadeUpOpinion:
    def __init__(self, seed):
        rng, self.seed = random.Random(seed), seed
        self.spans = [
            (at + rng.randrange(2), at + 3, rng.randrange(2)) for at in range(0, 300, 3) if rng.random() < 0.9
        ]

    def probability(self, *span):
        return random.Random(f"{self.seed} {[int(part) for part in span]}").random()

    def best_spans(self):
        return Spans(*np.array(self.spans).T, np.ones(len(self.spans)))

    def probabilities(self, columns):
        return np.array([self.probability(*span) for span in zip(*columns, strict=True)])


@pytest.mark.parametrize("voters", [([0, 1, 2, 3], [0, 1, 2, 3]), ([0, 1, 2], [3]), ([0], [1])])
@pytest.mark.parametrize("averaging", [False, True])
@pytest.mark.parametrize("layer_of", [(0, 0), (0, 1)])
def test_the_vote_follows_its_stated_rule(voters, averaging, layer_of):
    opinions = [MadeUpOpinion(seed) for seed in range(4)]
    winners = {}
    for span in {span for opinion in opinions for span in opinion.spans}:
        asked = [opinions[member] for member in voters[span[2]]]
        mean = np.mean([opinion.probability(*span) for opinion in asked])
        if (mean if averaging else np.mean([span in opinion.spans for opinion in asked])) > 0.5:
            winners[span] = mean
    expected = []
    for span in sorted(winners, key=winners.get, reverse=True):
        if all(
            span[1] <= other[0] or other[1] <= span[0] for other in expected if layer_of[other[2]] == layer_of[span[2]]
        ):
            expected.append(span)

    table = np.array([np.isin(range(4), members) for members in voters])
    found = Vote(opinions, table, np.array([[0, 1]] * 4), np.array(layer_of), averaging).best_spans()
    assert list(zip(*found[:3], strict=True)) == sorted(expected) != []
    assert found.scores == pytest.approx([winners[span] for span in sorted(expected)])


def test_the_chosen_voters_score_best():
    rng = random.Random(0)
    gold = [[Entity(at, at + 1, "a") for at in range(0, 400, 2)] + [Entity(500, 501, "rare")]]
    predictions = [
        [[Entity(at, at + 1, "a") for at in range(400) if (rng.random() < skill) == (at % 2 == 0)]]
        for skill in (0.9, 0.85, 0.5, 0.85)
    ]

    def f1(subset):
        pooled = [entity for member in subset for entity in predictions[member][0]]
        return score(gold, [[e for e in set(pooled) if pooled.count(e) > len(subset) / 2]])["strict"]["f1"]

    best = max((subset for size in range(1, 5) for subset in combinations(range(4), size)), key=f1)
    assert choose_voters(gold, predictions, ["a", "rare"]) == {"a": list(best)}


def test_members_saved_alone_vote_as_the_ensemble_does(ensemble_dir, tmp_path):
    ensemble = hf_cner.pipeline(ensemble_dir)
    folders = [tmp_path / str(number) for number in range(3)]
    for member, folder in zip(ensemble.model.members, folders, strict=True):
        member.save_pretrained(folder)
        ensemble.tokenizer.save_pretrained(folder)
    for voted, whole in zip(hf_cner.pipeline(folders)(TEXTS), ensemble(TEXTS), strict=True):
        assert voted == [found | {"score": pytest.approx(found["score"], abs=1e-4)} for found in whole]
    assert transformers.pipeline("token-classification", model=str(folders[2]))(TEXTS[0])


def test_listed_models_may_differ_in_tokenizer_and_labels(model_dir, ensemble_dir, tokenizer, tmp_path):
    stranger = random_model("cnn", tokenizer, labels=["检查", "药物"])
    stranger.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    voted = hf_cner.pipeline([tmp_path, model_dir, ensemble_dir])
    assert "检查" in voted.labels
    own = CnerEnsemblePipeline(stranger, tokenizer)(TEXTS)
    pair = hf_cner.pipeline([model_dir, ensemble_dir])(TEXTS)
    for found, strangers, agreed in zip(voted(TEXTS), own, pair, strict=True):
        assert {span for span in triples(found) if span[2] == "检查"} <= set(triples(strangers))
        assert {span for span in triples(found) if span[2] == "手术"} <= set(triples(agreed))
    assert any(entity["entity_group"] == "药物" for found in voted(TEXTS) for entity in found)


def test_joining_members_leaves_their_weights_alone(tokenizer):
    member = random_model("bilstm", tokenizer)
    expected = CnerEnsemblePipeline(member, tokenizer)(TEXTS)
    assert CnerEnsemblePipeline(CnerEnsembleForTokenClassification.from_members([member]), tokenizer)(TEXTS) == expected


def test_min_score_takes_the_place_of_the_half(tokenizer):
    member = random_model("cnn", tokenizer)
    ensemble = CnerEnsembleForTokenClassification.from_members([member, member], averaging=True)
    ensemble.config.min_score = 0.3
    alone = CnerEnsemblePipeline(member, tokenizer)(TEXTS[0])
    expected = [entity for entity in alone if entity["score"] > 0.3]
    assert triples(CnerEnsemblePipeline(ensemble, tokenizer)(TEXTS[0])) == triples(expected)
    assert min(entity["score"] for entity in expected) < 0.5

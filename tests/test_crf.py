from itertools import pairwise, product

import numpy as np
import pytest
import torch
from torchcrf import CRF

from hf_cner.model.crf import BioesCrf, to_numpy
from hf_cner.model.posterior import Layer, Posterior
from hf_cner.model.spans import Spans
from hf_cner.model.tags import allowed_tags, spans_to_bio, spans_to_logits

NAMES = ["O", *(f"{position}{label}" for label in range(2) for position in "BIES")]
LABELS = np.arange(2)


def may_follow(previous, following):
    if previous[0] in "BI":
        return following in (f"I{previous[1]}", f"E{previous[1]}")
    return following[0] in "OBS"


def legal_paths(length):
    paths = product(range(len(NAMES)), repeat=length)
    return [p for p in paths if all(may_follow(a, b) for a, b in pairwise(["O", *(NAMES[t] for t in p), "O"]))]


def spans_of(path):
    starts = [at for at, tag in enumerate(path) if NAMES[tag][0] in "BS"]
    ends = [at + 1 for at, tag in enumerate(path) if NAMES[tag][0] in "ES"]
    return [(start, end, int(NAMES[path[start]][1])) for start, end in zip(starts, ends, strict=True)]


def random_crf(seed, label_count=2):
    torch.manual_seed(seed)
    crf = BioesCrf(label_count)
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    return crf


def posterior_of(crf, emissions, sentences, temperature=1.0):
    return Posterior(Layer(list(map(to_numpy, crf.scores)), LABELS, temperature), to_numpy(emissions), sentences)


def bio_of(path):
    return np.array([0 if tag == 0 else 2 * int(NAMES[tag][1]) + 1 + (NAMES[tag][0] in "IE") for tag in path])


def path_score(crf, emissions, path):
    steps = sum(emissions[at, tag] for at, tag in enumerate(path)) + sum(
        crf.transitions[move] for move in pairwise(path)
    )
    return crf.start_transitions[path[0]] + steps + crf.end_transitions[path[-1]]


@pytest.mark.parametrize(("seed", "temperature"), list(product(range(4), [1, 1.7])))
@torch.no_grad()
def test_viterbi_and_span_probabilities_agree_with_enumerated_paths(seed, temperature):
    crf, sentences = random_crf(seed), np.array([0, 4, 5, 8, 10])
    emissions = 2 * torch.randn(10, len(NAMES))
    posterior = posterior_of(crf, emissions, sentences, temperature)
    best, shares = [], {}
    for first, last in pairwise(sentences):
        paths = legal_paths(last - first)
        scores = torch.stack([path_score(crf, emissions[first:last], path) for path in paths]) / temperature
        best += [(start + first, end + first, label) for start, end, label in spans_of(paths[scores.argmax()])]
        for path, share in zip(paths, scores.softmax(0).tolist(), strict=True):
            for start, end, label in spans_of(path):
                shares[start + first, end + first, label] = shares.get((start + first, end + first, label), 0) + share

    found = posterior.best_spans()
    assert list(zip(*found[:3], strict=True)) == best
    assert found.scores == pytest.approx([shares[span] for span in best], abs=1e-5)
    assert posterior.probabilities(np.array(list(shares)).T) == pytest.approx(list(shares.values()), abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_loss_gradients_and_path_agree_with_pytorch_crf(seed):
    crf, reference = random_crf(seed), CRF(len(NAMES), batch_first=True)
    reference.load_state_dict(crf.state_dict())
    with torch.no_grad():
        for (a, previous), (b, following) in product(enumerate(NAMES), repeat=2):
            reference.transitions[a, b] -= 1e4 * (not may_follow(previous, following))
        reference.start_transitions -= 1e4 * torch.tensor([not may_follow("O", name) for name in NAMES])
        reference.end_transitions -= 1e4 * torch.tensor([not may_follow(name, "O") for name in NAMES])
    lengths = torch.tensor([30, 1, 12])
    mask, sentences = torch.arange(30) < lengths[:, None], np.array([0, 30, 31, 43])
    emissions = torch.randn(3, 30, len(NAMES), requires_grad=True)
    tags = torch.zeros(3, 30, dtype=torch.long)
    tags[mask] = torch.tensor(sum(reference.decode(torch.randn(3, 30, len(NAMES)), mask), []))

    ours, theirs = (
        crf.loss(emissions[mask], bio_of(tags[mask].tolist()), sentences, LABELS),
        -reference(emissions, tags, mask),
    )
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        torch.autograd.grad(ours, [emissions, *crf.parameters()]),
        torch.autograd.grad(theirs, [emissions, *reference.parameters()]),
        atol=1e-4,
        rtol=1e-4,
    )
    found = posterior_of(crf, emissions[mask], sentences).best_spans()
    assert list(zip(*found[:3], strict=True)) == spans_of(sum(reference.decode(emissions, mask), []))
    assert crf.decode(emissions, mask) == reference.decode(emissions, mask)


@pytest.mark.parametrize("bio", [[-100, 0, 1, -100], [-100, 4, -100, 0], [-100] * 4, [1, 2, -100, 3]])
def test_the_loss_sums_over_unknown_tags(bio):
    crf, emissions = random_crf(0), torch.randn(4, len(NAMES), requires_grad=True)
    paths = legal_paths(4)
    scores = torch.stack([path_score(crf, emissions, path) for path in paths])
    agrees = torch.tensor([all(given in (own, -100) for given, own in zip(bio, bio_of(p), strict=True)) for p in paths])
    ours = crf.loss(emissions, np.array(bio), np.array([0, 4]), LABELS)
    expected = scores.logsumexp(0) - scores[agrees].logsumexp(0)
    wanted = [emissions, *crf.parameters()]
    torch.testing.assert_close(
        [ours, *torch.autograd.grad(ours, wanted)],
        [expected, *torch.autograd.grad(expected, wanted)],
        atol=1e-4,
        rtol=0,
    )


@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 2], [1]])
def test_the_loss_for_a_gpu_equals_the_compiled_one(labels):
    crf, labels, sentences = random_crf(1, 3), np.array(labels), np.array([0, 30, 31, 43])
    emissions = torch.randn(43, 13, requires_grad=True)
    bio = np.random.default_rng(0).choice([-100, *range(7)], 43)
    losses = [
        crf.loss(emissions, bio, sentences, labels),
        crf.loss_on_device(emissions, allowed_tags(bio, sentences, labels), sentences, labels),
    ]
    results = [[loss, *torch.autograd.grad(loss, [emissions, *crf.parameters()])] for loss in losses]
    torch.testing.assert_close(*results, atol=1e-3, rtol=1e-4)


def test_huge_emissions_that_favour_illegal_paths_stay_finite():
    emissions = torch.zeros(200, len(NAMES))
    emissions[::2, NAMES.index("I0")] = emissions[1::2, NAMES.index("I1")] = 1e4
    crf, sentences = random_crf(0), np.array([0, 200])
    scores = posterior_of(crf, emissions, sentences).best_spans().scores
    assert len(scores) and np.all((scores >= 0) & (scores <= 1))
    assert crf.loss(emissions, np.zeros(200, np.int64), sentences, LABELS).isfinite()


def test_spans_survive_every_tag_scheme():
    paths = np.array(legal_paths(4))
    for path in legal_paths(4):
        columns = np.array(spans_of(path), np.int64).reshape(-1, 3).T
        spans = Spans(*columns, np.full(columns.shape[1], 0.01))
        allowed = allowed_tags(spans_to_bio(spans, 4), np.array([0, 4]), LABELS)
        assert paths[allowed[np.arange(4), paths].all(1)].tolist() == [list(path)]
        assert spans_to_logits(spans, 4, 2).argmax(1).tolist() == spans_to_bio(spans, 4).tolist()

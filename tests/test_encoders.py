import random
from itertools import pairwise

import numpy as np
import pytest
import torch
from torch.nn import functional

from benchmarks.lattice_loop import sentence_by_sentence
from hf_cner.model.embeddings import StrokeEncoder, dropout
from hf_cner.model.encoders import BiLstm, Convolutions
from hf_cner.model.lattice import LatticeLstm
from hf_cner.model.network_inputs import lstm_grids, strip, stroke_windows
from hf_cner.model.sentences import Block


def block_of(*lengths):
    return Block.gather(np.cumsum([0, *lengths]), np.arange(len(lengths)))


def tensors(arrays):
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("density", [0, 0.2, 0.9])
def test_the_batched_lattice_equals_the_plain_loop(backward, density):
    rng, block = random.Random(0), block_of(9, 6, 6, 2, 1)
    torch.manual_seed(0)
    spans = [(b, e) for start, end in pairwise(block.offsets) for b in range(start, end) for e in range(b + 1, end)]
    firsts, lasts = np.array(rng.sample(spans, int(density * len(spans))), np.int64).reshape(-1, 2).T
    cell = LatticeLstm(5, 3, 4, backward).double()
    values = torch.randn(24, 5, dtype=torch.double, requires_grad=True)
    words = torch.randn(len(firsts), 3, dtype=torch.double, requires_grad=True)
    upstream = torch.randn(24, 4, dtype=torch.double)

    results = []
    for run in (LatticeLstm.forward, sentence_by_sentence):
        output = run(cell, values, words, firsts, lasts, block)
        wanted = [values, words, *cell.parameters()]
        results.append((output, torch.autograd.grad(output, wanted, upstream, materialize_grads=True)))
    torch.testing.assert_close(*results)


def test_the_bilstm_equals_torchs_own_on_each_sentence():
    block, values = block_of(7, 3, 1), torch.randn(11, 5)
    ours, stock = BiLstm(5, 4), torch.nn.LSTM(5, 4, bidirectional=True)
    ahead, behind = (lstm.state_dict() for lstm in ours.directions)
    stock.load_state_dict(ahead | {f"{name}_reverse": value for name, value in behind.items()})
    expected = torch.cat([stock(part)[0] for part in values.split(block.lengths.tolist())])
    torch.testing.assert_close(ours(values, tensors(lstm_grids(block))), expected)


@pytest.mark.parametrize("with_gradients", [False, True])
def test_convolutions_equal_torchs_own_on_each_sentence(with_gradients):
    block, values, ours = block_of(12, 3, 1), torch.randn(16, 5), Convolutions(5, [1, 4, 2], 0)
    expected = []
    for part in values.split(block.lengths.tolist()):
        for layer, dilation in zip(ours.layers, [1, 4, 2], strict=True):
            filters = layer.weight.view(5, 3, 5).transpose(1, 2)
            part = part + functional.conv1d(part.T, filters, layer.bias, padding=dilation, dilation=dilation).T.relu()
        expected.append(part.tanh())
    with torch.set_grad_enabled(with_gradients):
        torch.testing.assert_close(ours(values, tensors(strip(block, 4, 7))), torch.cat(expected))


@pytest.mark.parametrize("order", ["1", "35", "3511112", "12345" * 4 + "1234"])
def test_strokes_are_convolved_and_pooled_by_attention(order):
    encoder, strokes = StrokeEncoder(6), [0, *map(int, order), 0]
    windows = torch.tensor([strokes[at : at + 3][::-1] for at in range(len(order))])
    convolved = encoder.convolution(encoder.strokes(windows).flatten(1)).tanh()
    expected = (encoder.attention(convolved).softmax(0) * convolved).sum(0)
    torch.testing.assert_close(
        encoder(tensors(stroke_windows(np.array([int(order[::-1], 6), 0])))), torch.stack([expected, 0 * expected])
    )


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = dropout(torch.ones(1, 1, 999, 51).permute(0, 3, 1, 2), 0.3, training=True)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / 0.7])
    assert dropped.mean((0, 2, 3)).tolist() == pytest.approx([1] * 51, abs=0.1)

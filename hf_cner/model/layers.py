"""Layers that the variants are assembled from. Each maps a block's [characters, width] to another width."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .embeddings import dropout
from .sentences import Block


def scatter_rows(values: Tensor, places: Tensor, size: int) -> Tensor:
    return values.new_zeros(size, values.shape[1]).index_copy_(0, places, values)


class Convolutions(nn.Module):
    """Residual convolutions of width 3, then tanh."""

    def __init__(self, size: int, dilations: Sequence[int], dropout_rate: float) -> None:
        super().__init__()
        self.dilations, self.dropout_rate = dilations, dropout_rate
        self.layers = nn.ModuleList(nn.Linear(3 * size, size) for _ in dilations)

    def forward(self, values: Tensor, block: Block) -> Tensor:
        # Sentences lie in one strip, parted by gaps of zeros that no filter reaches across.
        gap = max(self.dilations)
        places = np.arange(len(values)) + gap * np.repeat(np.arange(1, len(block.offsets)), block.lengths)
        index = torch.from_numpy(places).to(values.device)
        strip = scatter_rows(values, index, places[-1] + 1 + gap)  # [strip, size]
        real = values.new_zeros(len(strip), 1).index_fill_(0, index, 1)
        for layer, dilation in zip(self.layers, self.dilations, strict=True):
            dropped = dropout(strip, self.dropout_rate, self.training)
            strip = torch.addcmul(strip, _convolve(dropped, layer.weight, layer.bias, dilation).relu_(), real)
        return strip.index_select(0, index).tanh_()


def _convolve(strip: Tensor, weight: Tensor, bias: Tensor, dilation: int) -> Tensor:
    """As matrix products, since torch's convolution compiles a kernel for each new length."""
    if torch.is_grad_enabled():
        padded = functional.pad(strip, (0, 0, dilation, dilation))
        return functional.linear(torch.cat([padded[: -2 * dilation], strip, padded[2 * dilation :]], 1), weight, bias)
    # Summing in place saves a copy, but would cost several in the backward pass.
    left, middle, right = weight.T.chunk(3)
    convolved = torch.addmm(bias, strip, middle)
    convolved[dilation:].addmm_(strip[:-dilation], left)
    convolved[:-dilation].addmm_(strip[dilation:], right)
    return convolved


class BiLstm(nn.Module):
    """Two plain LSTMs, one of which reads each sentence reversed: padding cannot leak, and nothing is packed."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.directions = nn.ModuleList(nn.LSTM(input_size, hidden_size) for _ in range(2))

    def forward(self, values: Tensor, block: Block) -> Tensor:
        rows, steps = block.grid()
        count, longest = len(block.lengths), int(block.lengths.max())
        outputs = []
        for lstm, order in zip(self.directions, (steps, block.lengths[rows] - 1 - steps), strict=True):
            places = torch.from_numpy(order * count + rows).to(values.device)
            padded = scatter_rows(values, places, longest * count).view(longest, count, -1)
            outputs.append(lstm(padded)[0].flatten(0, 1).index_select(0, places))
        return torch.cat(outputs, 1)  # [characters, 2 * hidden]

"""Layers that the variants are assembled from. Each maps a block's [characters, width] to another width."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .embeddings import dropout
from .sentences import Block

_LENGTH_STEP = 64  # oneDNN compiles a convolution for each length that it meets
_FEWEST_VALUES = 20_480  # up to this size, torch takes a dilated convolution to a far slower kernel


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
        size, gap = values.shape[1], max(self.dilations)
        places = np.arange(len(values)) + gap * np.repeat(np.arange(len(block.lengths)), block.lengths)
        length = (max(places[-1], _FEWEST_VALUES // size) // _LENGTH_STEP + 1) * _LENGTH_STEP
        index = torch.from_numpy(places).to(values.device)
        strip = scatter_rows(values, index, length)  # [length, size]
        real = values.new_zeros(length, 1).index_fill_(0, index, 1)
        for layer, dilation in zip(self.layers, self.dilations, strict=True):
            # As images of one row with the channels last, the strip and the weights need no copy.
            image = dropout(strip, self.dropout_rate, self.training).view(1, 1, length, size).permute(0, 3, 1, 2)
            filters = layer.get_parameter("weight").view(size, 1, 3, size).permute(0, 3, 1, 2)
            convolved = functional.conv2d(image, filters, layer.get_parameter("bias"), 1, (0, dilation), (1, dilation))
            strip = torch.addcmul(strip, convolved.relu_().view(size, length).T, real)
        # This is tanh, whose own kernel is several times slower on AMD processors.
        return strip.index_select(0, index).mul_(2).sigmoid_().mul(2).sub_(1)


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

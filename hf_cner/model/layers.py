"""Layers that the variants are assembled from. Each maps a block's [characters, width] to another width."""

from collections.abc import Sequence

import numpy as np
import torch
from numba import njit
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
        # These are matrix products, since torch's convolution compiles a kernel for each new length.
        if values.is_cpu and values.dtype == torch.float32 and not (self.training or torch.is_grad_enabled()):
            return self._fused(values.clone(), block)
        # Sentences lie in one strip, parted by gaps of zeros that no filter reaches across.
        gap = max(self.dilations)
        places = np.arange(len(values)) + gap * np.repeat(np.arange(len(block.lengths)), block.lengths)
        index = torch.from_numpy(places).to(values.device)
        strip = scatter_rows(values, index, places[-1] + 1)  # [strip, size]
        real = values.new_zeros(len(strip), 1).index_fill_(0, index, 1)
        for layer, dilation in zip(self.layers, self.dilations, strict=True):
            padded = functional.pad(dropout(strip, self.dropout_rate, self.training), (0, 0, dilation, dilation))
            windows = torch.cat([padded[tap * dilation :][: len(strip)] for tap in range(3)], 1)
            strip = torch.addcmul(strip, layer(windows).relu_(), real)
        return strip.index_select(0, index).tanh_()

    def _fused(self, values: Tensor, block: Block) -> Tensor:
        """For tagging on a CPU: one product and one compiled pass for each layer, in place."""
        size = values.shape[1]
        taps = values.new_empty(len(values), 3 * size)
        for layer, dilation in zip(self.layers, self.dilations, strict=True):
            parameters = dict(layer.named_parameters())
            torch.mm(values, parameters["weight"].view(size, 3, size).permute(2, 1, 0).flatten(1), out=taps)
            _add_taps(values.numpy(), taps.numpy(), parameters["bias"].detach().numpy(), block.offsets, dilation)
        return values.tanh_()


@njit(cache=True)
def _add_taps(values: np.ndarray, taps: np.ndarray, bias: np.ndarray, sentences: np.ndarray, dilation: int) -> None:
    size = len(bias)
    nothing = np.zeros(size, np.float32)
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        for at in range(start, end):
            left = taps[at - dilation, :size] if at - dilation >= start else nothing
            right = taps[at + dilation, 2 * size :] if at + dilation < end else nothing
            middle, row = taps[at, size : 2 * size], values[at]
            for channel in range(size):
                row[channel] += max(left[channel] + middle[channel] + right[channel] + bias[channel], np.float32(0))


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

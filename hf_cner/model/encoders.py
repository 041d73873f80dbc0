"""Parts that the variants are assembled from. Each maps a block's [characters, width] to another width."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from .embeddings import Inputs, dropout


def tanh(values: Tensor) -> Tensor:
    """PyTorch's own kernel is several times slower on AMD processors, and ONNX Runtime's is not."""
    return values.tanh() if torch.jit.is_tracing() else (2 * values).sigmoid_().mul(2).sub_(1)


class Convolutions(nn.Module):
    """Residual convolutions of width 3, then tanh."""

    def __init__(self, size: int, dilations: Sequence[int], dropout_rate: float) -> None:
        super().__init__()
        self.size, self.dilations, self.dropout_rate = size, dilations, dropout_rate
        self.layers = nn.ModuleList(nn.Linear(3 * size, size) for _ in dilations)

    def forward(self, values: Tensor, inputs: Inputs) -> Tensor:
        # As images of one row with the channels last, the strip and the weights need no copy.
        real = inputs["strip_real"].to(values.dtype).view(1, 1, 1, -1)  # gaps stay zero
        image = values.index_select(0, inputs["strip_sources"]).view(1, 1, -1, self.size).permute(0, 3, 1, 2) * real
        for layer, dilation in zip(self.layers, self.dilations, strict=True):
            filters = layer.get_parameter("weight").view(self.size, 1, 3, self.size).permute(0, 3, 1, 2)
            dropped = dropout(image, self.dropout_rate, self.training)
            convolved = functional.conv2d(
                dropped, filters, layer.get_parameter("bias"), 1, (0, dilation), (1, dilation)
            )
            image = image + convolved.relu_() * real
        return tanh(image.permute(0, 2, 3, 1).reshape(-1, self.size).index_select(0, inputs["strip_places"]))


class BiLstm(nn.Module):
    """Two plain LSTMs, one of which reads each sentence reversed: padding cannot leak, and nothing is packed."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.hidden_size = hidden_size
        self.directions = nn.ModuleList(nn.LSTM(input_size, hidden_size) for _ in range(2))

    def forward(self, values: Tensor, inputs: Inputs) -> Tensor:
        outputs = []
        for lstm, direction in zip(self.directions, ("ahead", "behind"), strict=True):
            states, _ = lstm(functional.embedding(inputs[f"{direction}_sources"], values))  # [steps, sentences, hidden]
            outputs.append(states.reshape(-1, self.hidden_size).index_select(0, inputs[f"{direction}_places"]))
        return torch.cat(outputs, 1)  # [characters, 2 * hidden]

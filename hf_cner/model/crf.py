"""A BIOES-constrained CRF in PyTorch: its parameters and its loss."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchcrf import CRF

from .features import BEGIN, END, INSIDE, SINGLE
from .posterior import Layer, Posterior
from .tags import allowed_tags, legal_moves, tag_count, tags_of

_IMPOSSIBLE = -1e4  # finite, or a gradient would be NaN


def to_numpy(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().contiguous().numpy()


class BioesCrf(CRF):
    """pytorch-crf's parameters, used on sentences laid end to end, with illegal moves left out."""

    def __init__(self, label_count: int) -> None:
        super().__init__(tag_count(label_count), batch_first=True)

    @property
    def scores(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.start_transitions, self.transitions, self.end_transitions

    def loss(self, emissions: Tensor, bio: np.ndarray, sentences: np.ndarray, labels: np.ndarray) -> Tensor:
        """The summed negative log-likelihood, in the layer of `labels`, of all paths that agree with the BIO tags.

        Emissions are [characters, tags].
        """
        allowed = allowed_tags(bio, sentences, labels)
        if emissions.device.type == "cpu":
            return _CompiledLoss.apply(allowed, sentences, labels, emissions, *self.scores)
        return self.loss_on_device(emissions, allowed, sentences, labels)

    def loss_on_device(
        self, emissions: Tensor, allowed: np.ndarray, sentences: np.ndarray, labels: np.ndarray
    ) -> Tensor:
        """The same by the plain forward algorithm, so that nothing waits for a copy back from a GPU."""

        def on_device(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(emissions.device)

        tags = on_device(tags_of(labels))
        own = self.start_transitions[tags], self.transitions[tags[:, None], tags], self.end_transitions[tags]
        opening, moves, closing = (
            scores.float().where(on_device(legal), _IMPOSSIBLE)
            for scores, legal in zip(own, legal_moves(len(labels)), strict=True)
        )
        free = emissions[:, tags].float()
        both = torch.stack([free, free.where(on_device(allowed), _IMPOSSIBLE)])  # [2, characters, tags]
        places = sentences[:-1, None] + np.arange(np.diff(sentences).max())  # [sentences, steps]
        running = on_device(places < sentences[1:, None])
        steps = both[:, on_device(places.clip(max=len(free) - 1))].unbind(2)
        totals = opening + steps[0]  # [2, sentences, tags]
        for step in range(1, len(steps)):
            stepped = (totals[..., None] + moves).logsumexp(2) + steps[step]
            totals = stepped.where(running[:, step, None], totals)
        everything, agreeing = (totals + closing).logsumexp(2)
        return (everything - agreeing).sum()

    def decode(self, emissions: Tensor, mask: Any = None) -> list[list[int]]:
        """As pytorch-crf's, with all labels in one layer, but every path is legal."""
        layer = Layer([to_numpy(scores) for scores in self.scores], np.arange(self.num_tags // 4))
        paths = []
        for number, row in enumerate(emissions):
            own = to_numpy(row if mask is None else row[mask[number].bool()])
            path = np.zeros(len(own), np.int64)
            for start, end, label in Posterior(layer, own, np.array([0, len(own)])).best_path().T:
                path[start:end] = 4 * label + INSIDE
                path[start] = 4 * label + BEGIN
                path[end - 1] = 4 * label + (END if end - start > 1 else SINGLE)
            paths.append(path.tolist())
        return paths


class _CompiledLoss(torch.autograd.Function):
    """Each gradient is a count as expected over all paths, less that over the paths that agree."""

    @staticmethod
    def forward(
        context: Any, allowed: np.ndarray, sentences: np.ndarray, labels: np.ndarray, *scores: Tensor
    ) -> Tensor:
        emissions, *transitions = map(to_numpy, scores)
        layer = Layer(transitions, labels)
        everything, expected = Posterior(layer, emissions, sentences).log_total_and_counts()
        agreeing, wanted = Posterior(layer, emissions, sentences, allowed).log_total_and_counts()
        own = [one - other for one, other in zip(expected, wanted, strict=True)]
        # Tiny gradients would become subnormal numbers, on which every later product crawls.
        own[0] *= np.abs(own[0]) > 1e-12

        gradients = [np.zeros(tensor.shape, np.float32) for tensor in scores]
        tags = layer.tags
        gradients[0][:, tags], gradients[1][tags], gradients[2][tags[:, None], tags], gradients[3][tags] = own
        context.save_for_backward(*(torch.from_numpy(g).to(like) for g, like in zip(gradients, scores, strict=True)))
        return torch.tensor(everything - agreeing, dtype=torch.float32)

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, None, *(upstream[0] * gradient for gradient in context.saved_tensors)

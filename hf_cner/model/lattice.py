"""The Lattice LSTM of Zhang and Yang (2018), over a whole block of sentences at once.

Sentences are stepped through together, longest first, so the ones still running are always a prefix.
Only the words that exist are computed: each step has its own list of them.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from .sentences import Block


class LatticeLstm(nn.Module):
    """One direction."""

    def __init__(self, input_size: int, word_size: int, hidden_size: int, backward: bool) -> None:
        super().__init__()
        self.backward, self.hidden_size = backward, hidden_size
        self.character_input = nn.Linear(input_size, 3 * hidden_size)  # gates i, o, g
        self.character_state = nn.Linear(hidden_size, 3 * hidden_size, bias=False)
        self.word_input = nn.Linear(word_size, 3 * hidden_size)  # gates f, i, g
        self.word_state = nn.Linear(hidden_size, 3 * hidden_size, bias=False)
        self.link_input = nn.Linear(input_size, hidden_size)
        self.link_state = nn.Linear(hidden_size, hidden_size, bias=False)

    def forward(self, values: Tensor, words: Tensor, firsts: np.ndarray, lasts: np.ndarray, block: Block) -> Tensor:
        """Word `k` has the vector `words[k]` and covers the characters `firsts[k]` to `lasts[k]` of the block."""
        rows, steps = block.grid()
        if self.backward:
            steps, firsts, lasts = block.lengths[rows] - 1 - steps, lasts, firsts
        running = np.bincount(steps)  # sentences at each step
        step_starts = np.cumsum(running) - running
        order = np.argsort(steps[lasts], kind="stable")
        firsts, lasts = firsts[order], lasts[order]
        word_counts = np.bincount(steps[lasts], minlength=len(running))
        source_steps, source_places = _sources(steps[firsts], rows[firsts], word_counts, running)

        def on_device(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(values.device)

        places = step_starts[steps] + rows
        by_step = values.index_select(0, on_device(np.argsort(places)))
        character_inputs = self.character_input(by_step).split(running.tolist())
        dtype = character_inputs[0].dtype
        has_words = np.zeros((len(values), 1), np.bool_)
        has_words[places[lasts]] = True
        word_ends = on_device(has_words).split(running.tolist())
        word_inputs, link_inputs, sources, targets = (
            part.split(word_counts.tolist())
            for part in (
                self.word_input(words.index_select(0, on_device(order))),
                self.link_input(values.index_select(0, on_device(lasts))),
                on_device(source_places),
                on_device(rows[lasts]),
            )
        )

        size = self.hidden_size
        character_state, word_state, link_state = (
            layer.weight.T for layer in (self.character_state, self.word_state, self.link_state)
        )
        hidden = cell = values.new_zeros(running[0], size, dtype=dtype)
        hiddens: list[Tensor] = []
        cells: list[Tensor] = []
        for step, count in enumerate(running.tolist()):
            if count < len(hidden):
                hidden, cell = hidden[:count], cell[:count]
            gate_in, gate_out, candidate = _gates(torch.addmm(character_inputs[step], hidden, character_state))
            cell = torch.lerp(cell, candidate, gate_in)  # [running, hidden]
            if source_steps[step]:
                first_hidden, first_cell = (
                    torch.cat([history[source] for source in source_steps[step]]).index_select(0, sources[step])
                    for history in (hiddens, cells)
                )
                forget, word_in, word_candidate = _gates(torch.addmm(word_inputs[step], first_hidden, word_state))
                word_cells = torch.addcmul(forget * first_cell, word_in, word_candidate)  # [words, hidden]
                # The softmax is over gates between 0 and 1, so plain exponentials are safe.
                links = torch.addmm(link_inputs[step], word_cells, link_state).sigmoid().exp()
                own = gate_in.exp()
                mixed = (own * candidate).index_add(0, targets[step], links * word_cells)
                mixed = mixed / own.index_add(0, targets[step], links)
                cell = torch.where(word_ends[step], mixed.to(dtype), cell)
            hidden = gate_out * cell.tanh()
            hiddens.append(hidden)
            cells.append(cell)
        return torch.cat(hiddens).index_select(0, on_device(places))  # [characters, hidden]


def _gates(summed: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    first, second, candidate = summed.chunk(3, 1)
    return first.sigmoid(), second.sigmoid(), candidate.contiguous().tanh()


def _sources(
    first_steps: np.ndarray, rows: np.ndarray, word_counts: np.ndarray, running: np.ndarray
) -> tuple[list[list[int]], np.ndarray]:
    """For each step, the earlier steps at which its words begin; and each word's row once those are stacked."""
    last_steps = np.repeat(np.arange(len(running)), word_counts)
    pairs, pair_of_word = np.unique(last_steps * len(running) + first_steps, return_inverse=True)
    pair_lasts, pair_firsts = np.divmod(pairs, len(running))
    bounds = np.searchsorted(pair_lasts, np.arange(len(running) + 1))
    stacked = np.cumsum(running[pair_firsts]) - running[pair_firsts]
    places = (stacked - stacked[bounds[pair_lasts]])[pair_of_word] + rows
    return [pair_firsts[start:end].tolist() for start, end in pairwise(bounds)], places

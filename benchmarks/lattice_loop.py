"""The Lattice LSTM as its equations read, one sentence at a time: the tests' oracle and the benchmark's baseline."""

import torch
from torch import Tensor

from hf_cner.model.lattice import LatticeLstm


def one_sentence(cell: LatticeLstm, characters: Tensor, words: list[tuple[int, int, Tensor]]) -> Tensor:
    """`words` are (first character, last character, vector)."""
    length = len(characters)
    if cell.backward:
        characters = characters.flip(0)
        words = [(length - 1 - last, length - 1 - first, vector) for first, last, vector in words]
    ending: dict[int, list[tuple[int, Tensor]]] = {}
    for first, last, vector in words:
        ending.setdefault(last, []).append((first, vector))

    h = {-1: characters.new_zeros(cell.hidden_size)}
    c = {-1: characters.new_zeros(cell.hidden_size)}
    for j, x in enumerate(characters):
        i, o, g = (cell.character_input(x) + cell.character_state(h[j - 1])).chunk(3)
        i, o, g = i.sigmoid(), o.sigmoid(), g.tanh()
        gates, candidates = [i], [g]
        for b, vector in ending.get(j, []):
            word_f, word_i, word_g = (cell.word_input(vector) + cell.word_state(h[b])).chunk(3)
            candidates.append(word_f.sigmoid() * c[b] + word_i.sigmoid() * word_g.tanh())
            gates.append((cell.link_input(x) + cell.link_state(candidates[-1])).sigmoid())
        if j in ending:
            c[j] = (torch.stack(gates).softmax(0) * torch.stack(candidates)).sum(0)
        else:
            c[j] = (1 - i) * c[j - 1] + i * g
        h[j] = o * c[j].tanh()
    states = torch.stack([h[j] for j in range(length)])
    return states.flip(0) if cell.backward else states


def sentence_by_sentence(cell: LatticeLstm, values: Tensor, words: Tensor, firsts, lasts, block) -> Tensor:
    """The same signature and result as `LatticeLstm.forward`."""
    vectors, outputs = words.unbind(), []
    for start, end in zip(block.offsets[:-1], block.offsets[1:], strict=True):
        own = ((start <= firsts) & (firsts < end)).nonzero()[0]
        outputs.append(
            one_sentence(cell, values[start:end], [(firsts[k] - start, lasts[k] - start, vectors[k]) for k in own])
        )
    return torch.cat(outputs)

"""From features to spans, a block at a time."""

from collections.abc import Callable

import torch

from .features import Features
from .sentences import Block, blocks, to_offsets
from .spans import Spans, join_spans
from .voting import Opinion


@torch.inference_mode()
def decode(features: Features, read: Callable[[Block], Opinion]) -> Spans:
    found = []
    for block in blocks(to_offsets(features["sentence_starts"])):
        spans = read(block).best_spans()
        found.append(spans._replace(starts=block.origins[spans.starts], ends=block.origins[spans.ends - 1] + 1))
    return join_spans(found).in_text_order()

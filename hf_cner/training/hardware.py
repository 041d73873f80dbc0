"""Where training runs, and what changes there."""

import math
import os
from dataclasses import replace

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs

from hf_cner.model.base import CnerModel
from hf_cner.model.variants import CnerTagger, CnerTransformerForTokenClassification
from hf_cner.training.recipe import Schedule


def make_accelerator() -> Accelerator:
    """CUDA if there is one, else the CPU. Any other device must be named in ACCELERATE_TORCH_DEVICE."""
    asked = os.environ.get("ACCELERATE_TORCH_DEVICE", "cuda" if torch.cuda.is_available() else "cpu")
    has_bfloat16 = asked.startswith("cuda") and torch.cuda.is_bf16_supported(including_emulation=False)
    # The lattice's word cells are unused in a batch without words.
    handlers = [DistributedDataParallelKwargs(find_unused_parameters=True)]
    return Accelerator(cpu=asked == "cpu", mixed_precision="bf16" if has_bfloat16 else None, kwargs_handlers=handlers)


def move_for_training(model: CnerTagger, device: torch.device) -> None:
    model.to(device)
    if isinstance(model, CnerTransformerForTokenClassification) and device.type == "cpu":
        model.encoder.set_attn_implementation("eager")  # the fused kernel's backward pass is slow there


def lower_precision(model: CnerModel) -> torch.autocast:
    """A pre-trained encoder is faster in bfloat16 on a CPU that has it. The small networks gain nothing."""
    is_native = torch.cpu._is_avx512_bf16_supported()  # true of every CPU with AMX too
    gains = model.has_encoder and model.device.type == "cpu"
    return torch.autocast("cpu", torch.bfloat16, enabled=is_native and gains)


def for_cuda(schedule: Schedule, steps: int) -> Schedule:
    """Larger batches at a higher rate, as far as the `steps` of a CPU leave enough of them."""
    factor = min(schedule.cuda_batch_size / schedule.batch_size, steps / max(schedule.min_steps, 1))
    if factor <= 1:
        return schedule
    return replace(
        schedule,
        batch_size=round(schedule.batch_size * factor),
        max_steps=math.ceil(schedule.max_steps / factor),
        learning_rate=schedule.learning_rate * math.sqrt(factor),
        encoder_learning_rate=schedule.encoder_learning_rate * math.sqrt(factor),
    )

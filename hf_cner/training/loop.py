"""The Accelerate loop that fits one model."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import torch

from hf_cner.data.notes import Note
from hf_cner.model.embeddings import HashedEmbedding
from hf_cner.model.errors import CnerError
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import CnerTagger
from hf_cner.training.batching import batches, joined
from hf_cner.training.hardware import for_cuda, lower_precision, make_accelerator, move_for_training
from hf_cner.training.recipe import Schedule
from hf_cner.training.workspace import saving

REHEARSAL_SHARE = 0.5  # of a batch, and added to it
_ROUNDS = 8  # after each, the model is judged and the resume state is saved
_WARM_UP = 0.05
_FILL = 0.85  # the share of a batch that is not padding


def step_count(notes: Sequence[Note], schedule: Schedule) -> int:
    steps = math.ceil(schedule.epochs * sum(len(note.text) for note in notes) / (schedule.batch_size * _FILL))
    return max(1, min(max(steps, schedule.min_steps), schedule.max_steps))


def fit(
    model: CnerTagger,
    tokenizer: CnerTokenizer,
    notes: Sequence[Note],
    rehearsal: Sequence[Note],
    schedule: Schedule,
    seed: int,
    state_file: Path,
    judge: Callable[[], float] | None,
    progress: Callable[[int, int], None],
) -> None:
    """Train `model` in place, from `state_file` if that exists. It ends with the weights that `judge` liked best."""
    accelerator = make_accelerator()
    workers = accelerator.num_processes
    if accelerator.device.type == "cuda":
        schedule = for_cuda(schedule, step_count(notes, schedule))
    total = math.ceil(step_count(notes, schedule) / workers)
    move_for_training(model, accelerator.device)
    optimizers = _optimizers(model, schedule, sparse=accelerator.device.type == "cpu" and workers == 1)
    wrapped = accelerator.prepare(model)
    if accelerator.scaler:  # only float16 needs Accelerate's optimizers, which cost time at every step
        optimizers = list(map(accelerator.prepare, optimizers))
    precision = lower_precision(model)
    clipped = [parameter for group in optimizers[0].param_groups for parameter in group["params"]]

    state: dict[str, Any] = {"step": 0, "best_score": -1.0, "best": None}
    if state_file.exists():
        state = _load_state(state_file)
        model.load_state_dict(state["weights"])
        for optimizer, saved in zip(optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)

    first = state["step"] * workers + accelerator.process_index
    stream = batches(notes, model, tokenizer, schedule, seed)
    if rehearsal:
        beside = replace(schedule, batch_size=math.ceil(schedule.batch_size * REHEARSAL_SHARE), replacement=0)
        stream = map(joined, stream, batches(rehearsal, model, tokenizer, beside, seed))
    stream = islice(stream, first, None, workers)
    for round_end in (math.ceil(total * done / _ROUNDS) for done in range(1, _ROUNDS + 1)):
        if round_end <= state["step"]:
            continue
        # Seeding each round makes a resumed run equal to an unbroken one.
        torch.manual_seed(hash((seed, round_end, accelerator.process_index)) % 2**63)
        wrapped.train()
        for step in range(state["step"], round_end):
            with precision:
                loss = wrapped(**next(stream)).loss
            accelerator.backward(loss)
            if not accelerator.clip_grad_norm_(clipped, 1.0).isfinite() and accelerator.scaler is None:
                raise CnerError("training diverged: lower the recipe's learning_rate")
            factor = min((step + 1) / (_WARM_UP * total), 1 - step / total)
            for optimizer in optimizers:
                for group in optimizer.param_groups:
                    group["lr"] = group["peak"] * factor
                optimizer.step()
                optimizer.zero_grad()
            progress(step + 1, total)

        state |= {"step": round_end, "weights": model.state_dict(), "optimizers": [o.state_dict() for o in optimizers]}
        score = judge() if judge else None
        if score is not None and score >= state["best_score"]:
            state |= {"best_score": score, "best": {name: value.clone() for name, value in state["weights"].items()}}
        if accelerator.is_main_process:
            with saving(state_file) as temporary, temporary.open("wb") as stream_out:
                torch.save(state, stream_out)

    accelerator.unwrap_model(wrapped, keep_fp32_wrapper=False)
    if state["best"] is not None:
        model.load_state_dict(state["best"])
    for table in _hashed_tables(model):
        table.sparse = False
    model.eval()


def _load_state(state_file: Path) -> dict[str, Any]:
    try:
        return torch.load(state_file, map_location="cpu", weights_only=True)
    except Exception as error:
        raise CnerError(f"{state_file} is damaged: delete it, and that model starts again") from error


def _hashed_tables(model: CnerTagger) -> list[HashedEmbedding]:
    return [module for module in model.modules() if isinstance(module, HashedEmbedding)]


def encoder_rates(names: list[str], schedule: Schedule) -> dict[str, float]:
    """A pre-trained encoder's rates fall from its top layer down to its embeddings."""
    own = [name for name in names if name.startswith("encoder.")]
    heights = {name: int(found[1]) + 1 for name in own if (found := re.search(r"\.(\d+)\.", name))}
    top = max(heights.values(), default=0)
    depths = {name: top - heights.get(name, 0 if "embed" in name else top) for name in own}
    return {name: schedule.encoder_learning_rate * schedule.layer_decay**depth for name, depth in depths.items()}


def _optimizers(model: CnerTagger, schedule: Schedule, sparse: bool) -> list[torch.optim.Optimizer]:
    """On one CPU, the large hashed tables update only the rows that a batch touches."""
    tables = _hashed_tables(model) if sparse else []
    for table in tables:
        table.sparse = True
    rates = encoder_rates([name for name, _ in model.named_parameters()], schedule)
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for name, parameter in model.named_parameters():
        if all(parameter is not table.weight for table in tables):
            peak = rates.get(name, schedule.learning_rate)
            decays = parameter.ndim > 1 and not name.startswith(("crf.", "embeddings."))
            groups.setdefault((peak, schedule.weight_decay * decays), []).append(parameter)
    dense = [{"params": group, "peak": peak, "weight_decay": decay} for (peak, decay), group in groups.items()]
    optimizers: list[torch.optim.Optimizer] = [torch.optim.AdamW(dense, betas=(0.9, 0.99), fused=True)]
    if tables:
        rows = {"params": [table.weight for table in tables], "peak": schedule.learning_rate}
        optimizers.append(torch.optim.SparseAdam([rows], betas=(0.9, 0.99)))
    return optimizers

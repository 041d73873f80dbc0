"""Where a model runs, and on how many threads."""

import os
import re

from hf_cner.model.errors import CnerError

_MOST_THREADS = 8  # past this, the steps in Python keep more threads waiting


def checked_device(name: object) -> str:
    """`name` as PyTorch spells it. A number is a GPU's, as in transformers, and -1 is the CPU."""
    device = ("cpu" if name < 0 else f"cuda:{name}") if isinstance(name, int) else str(name)
    if device == "cpu":
        return device
    if not re.fullmatch(r"cuda(:\d+)?|mps", device):
        raise CnerError(f"there is no device {device}; write cpu, cuda, cuda:1 and so on, or mps")
    require_torch(f"the device {device}")
    import torch

    kind, _, number = device.partition(":")
    count = torch.cuda.device_count() if kind == "cuda" else int(torch.backends.mps.is_available())
    if int(number or 0) >= count:
        raise CnerError(
            f"cannot use {device}: PyTorch finds {count} such devices here; leave the device out, or give cpu"
        )
    return device


def require_torch(purpose: str) -> None:
    from importlib.util import find_spec

    if not (find_spec("torch") and find_spec("transformers")):
        raise CnerError(f"{purpose} needs PyTorch and transformers, which the lean install lacks")


def default_threads() -> int:
    """As PyTorch, we heed OMP_NUM_THREADS."""
    setting = os.environ.get("OMP_NUM_THREADS", "")
    if setting.isdecimal() and int(setting):
        return int(setting)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_THREADS)

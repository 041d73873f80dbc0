"""A saved model, on the fastest back end that can run it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from hf_cner.backends.devices import checked_device, default_threads, require_torch
from hf_cner.io.files import replacing
from hf_cner.model.compiling import users_cache
from hf_cner.model.errors import CnerError
from hf_cner.model.graph_names import graph_name
from hf_cner.model.stored_format import WEIGHTS, read_config


class Checkpoint:
    """`runner` is ONNX Runtime's where it can be, and PyTorch's from when `model` or `tokenizer` is touched."""

    def __init__(self, folder: Path, device: object, threads: int | None) -> None:
        self._folder, self._threads = folder.resolve(), threads
        self._device = None if device is None else checked_device(device)
        self._stamp = self._weights_stamp()
        self.runner: Any = None
        config = read_config(folder)
        name = graph_name(config) if self._device in (None, "cpu") else None
        if graph := name and self._graph(name):
            from hf_cner.backends.on_onnx import OnnxRunner

            self.runner = OnnxRunner(folder, config, graph, threads or default_threads())
        else:
            self._on_torch()

    @property
    def model(self) -> Any:
        return self._on_torch().model

    @model.setter
    def model(self, model: Any) -> None:
        self._on_torch().model = model

    @property
    def tokenizer(self) -> Any:
        return self._on_torch().tokenizer

    def _graph(self, name: str) -> bytes | None:
        """A checkpoint may lack its graph. One exported here holds no weights, so it can be kept for the next time."""
        kept = users_cache() / name
        for file in (self._folder / name, kept):
            with suppress(OSError):
                return file.read_bytes()
        require_torch(f"{self._folder} has no {name}, and exporting it")
        from hf_cner.model.graph_export import export_graph

        if graph := export_graph(self.model):
            with suppress(CnerError), replacing(kept) as temporary:
                temporary.write_bytes(graph)
        return graph

    def _on_torch(self) -> Any:
        if not hasattr(self.runner, "model"):
            require_torch(f"opening {self._folder} as a transformers model")
            if self._weights_stamp() != self._stamp:
                raise CnerError(f"{self._folder} has changed since it was opened: open it again")
            from hf_cner.backends.on_torch import TorchRunner

            self.runner = TorchRunner(self._folder, self._device, self._threads)
        return self.runner

    def _weights_stamp(self) -> int | None:
        weights = self._folder / WEIGHTS
        return weights.stat().st_mtime_ns if weights.exists() else None

"""Registering our models with transformers' Auto classes, without making `import hf_cner` wait for transformers."""

import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any


def register_with_transformers() -> None:
    """Now if transformers is loaded, and otherwise as soon as it is."""
    if "transformers" in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _Watcher())


def _register() -> None:
    if find_spec("torch"):  # transformers itself can do without
        import_module("hf_cner.backends.loading")


class _Watcher:
    """Lets the usual finders find transformers, and adds a step to the end of its import.

    Where one of our model files is what imports transformers, the step waits for the end of that file.
    """

    def __init__(self) -> None:
        self._unfinished = 0
        self._is_done = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if self._is_done or not (name == "transformers" or name.startswith("hf_cner.model.")):
            return None
        finders = [finder for finder in sys.meta_path if not isinstance(finder, _Watcher)]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec and spec.loader:
            spec.loader.exec_module = partial(self._execute, spec.loader.exec_module)  # type: ignore[method-assign]
        return spec

    def _execute(self, execute: Callable[[ModuleType], None], module: ModuleType) -> None:
        self._unfinished += 1
        try:
            execute(module)
        finally:
            self._unfinished -= 1
        if not (self._unfinished or self._is_done) and "transformers" in sys.modules:
            self._is_done = True
            _register()

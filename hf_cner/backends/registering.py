"""Registering our models with transformers' Auto classes, without making `import hf_cner` wait for transformers."""

import sys
from importlib import import_module
from importlib.abc import MetaPathFinder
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
    # One of our own model files may be what imports transformers, and cannot be imported again until it is done.
    importing = [module for name, module in sys.modules.items() if name.startswith("hf_cner.model.")]
    if not any(getattr(module.__spec__, "_initializing", False) for module in importing) and find_spec("torch"):
        import_module("hf_cner.backends.loading")


class _Watcher(MetaPathFinder):
    """Lets the usual finders find transformers, and adds a step to the end of its import."""

    def find_spec(self, name: str, *where: Any, **options: Any) -> ModuleSpec | None:
        if name != "transformers":
            return None
        specs = (finder.find_spec(name, *where, **options) for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, specs), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                _register()

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec

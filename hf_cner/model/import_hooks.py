"""Acting on a slow module once someone imports it, without importing it ourselves."""

import sys
from collections.abc import Callable
from functools import partial
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


def after_import(name: str, action: Callable[[], None], waiting_for: tuple[str, ...] = ()) -> None:
    """Call `action` now if the module is loaded, and otherwise when it is.

    If it is imported from within a module whose name starts as in `waiting_for`, the call waits for that one's end.
    """
    if name in sys.modules:
        action()
    else:
        sys.meta_path.insert(0, _Watcher(name, action, waiting_for))


class _Watcher:
    """Lets the usual finders find a module, and adds a step to the end of its import."""

    def __init__(self, name: str, action: Callable[[], None], waiting_for: tuple[str, ...]) -> None:
        self._name, self._action, self._waiting_for = name, action, waiting_for
        self._unfinished = 0
        self._is_done = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if self._is_done or not (name == self._name or name.startswith(self._waiting_for)):
            return None
        later_finders = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later_finders)), None)
        if spec and spec.loader:
            spec.loader.exec_module = partial(self._execute, spec.loader.exec_module)  # type: ignore[method-assign]
        return spec

    def _execute(self, execute: Callable[[ModuleType], None], module: ModuleType) -> None:
        self._unfinished += 1
        try:
            execute(module)
        finally:
            self._unfinished -= 1
        if not (self._unfinished or self._is_done) and self._name in sys.modules:
            self._is_done = True
            self._action()

"""Numba, with a cache that is never stale and needs no writable install."""

import hashlib
import logging
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event

logger = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

_OWN_IMPORT = re.compile(rb"^from (\.|hf_cner\.)([\w.]+) import", re.MULTILINE)
# Each of these shortens compilation. Without Numba's runtime a loop cannot allocate: its caller hands it the arrays.
_OPTIONS = {"_nrt": False, "no_rewrites": True, "no_cfunc_wrapper": True, "error_model": "numpy"}


def compiled(function: Function) -> Function:
    """Compile on the first call, and keep the result for later processes.

    Numba notices edits to the function's own file only, though it builds in callees and constants from others.
    So the cache's folder is named after all the files that the function's own imports.
    """
    folder = _cache_folder(Path(function.__code__.co_filename))
    users_setting, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
    try:
        return numba.njit(function, cache=bool(folder), nogil=True, **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = users_setting


def compiled_part(function: Function) -> Function:
    """For what only compiled functions call. Python must not: it has no way in, which saves compiling one."""
    return numba.njit(function, no_cpython_wrapper=True, **_OPTIONS)


def users_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "hf-cner")  # noqa: PTH111 (no home)


@cache
def _cache_folder(source: Path) -> str:
    """The first place that can be written. Without one, each process compiles for itself."""
    digest = hashlib.sha256()
    files = [source]
    for file in files:
        code = file.read_bytes()
        digest.update(code)
        for prefix, module in _OWN_IMPORT.findall(code):
            root = file.parent if prefix == b"." else Path(__file__).parents[1]
            imported = root / (module.decode().replace(".", "/") + ".py")
            if imported not in files and imported.is_file():
                files.append(imported)
    for place in filter(None, (numba.config.CACHE_DIR, source.parent / "__pycache__", users_cache())):
        folder = Path(place, f"numba-{digest.hexdigest()[:16]}")
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK):
                return str(folder)
    return ""


class _Announcer(event.Listener):
    """Says once why the first call waits."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        module = sys.modules.get(started.data["dispatcher"].py_func.__module__)
        if not self.has_spoken and getattr(module, "compiled", None) is compiled:
            self.has_spoken = True
            logger.info("compiling inner loops for this machine; each is compiled once, when it is first needed")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())

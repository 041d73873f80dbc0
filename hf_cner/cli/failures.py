"""A failure that the user can mend ends the command with one line and status 1. Any other is a bug, and shows so."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from hf_cner.cli.console import say
from hf_cner.model.errors import CnerError

# PyTorch and ONNX Runtime raise no MemoryError, but errors of their own that say one of these.
OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "failed to allocate", "bad_alloc")


@contextmanager
def failures_as_one_line() -> Iterator[None]:
    try:
        yield
    except CnerError as error:
        _fail(str(error))
    except BrokenPipeError:  # as after `| head`, which needs no message
        _drop_unwritten_results()
        sys.exit(1)
    except OSError as error:
        _drop_unwritten_results()
        reason = error.strerror or str(error)
        _fail(f"{error.filename}: {reason}" if error.filename else reason)
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package in ("", "hf_cner"):
            raise
        _fail(f"this needs the package {package}, which is not installed: pip install {package}")
    except Exception as error:
        if not (isinstance(error, MemoryError) or any(words in str(error).lower() for words in OUT_OF_MEMORY)):
            raise
        traceback.clear_frames(error.__traceback__)  # they hold the memory that printing needs
        _fail("out of memory; close other programs, or use fewer workers, a smaller batch or model")


def _fail(message: str) -> NoReturn:
    say(f"error: {message}", "red")
    sys.exit(1)


def _drop_unwritten_results() -> None:
    """Python would try them again as it exits, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

"""The command's two streams: results, and its own messages and progress bars without the libraries' noise.

Rich is imported only once there is something for it to show.
"""

import logging
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.text import Text

QUIET_LIBRARIES = {
    "TRANSFORMERS_VERBOSITY": "error",
    "HF_HUB_VERBOSITY": "error",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "DATASETS_VERBOSITY": "error",
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "PYTHONWARNINGS": "ignore",
}
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def _console(stderr: bool) -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, stderr=stderr)


@cache
def _messages() -> "Console":
    """Messages and progress bars share it, so that they do not overwrite each other."""
    return _console(stderr=True)


def show(result: "RenderableType", soft_wrap: bool = False) -> None:
    """Print a table or a text on standard output."""
    _console(stderr=False).print(result, soft_wrap=soft_wrap)


def literal(text: str, style: str = "") -> "Text":
    """Text that neither Rich nor the terminal takes for markup. Its length stays, so offsets still hold."""
    from rich.text import Text

    return Text(UNPRINTABLE.sub(" ", text), style)


def say(message: str, style: str = "") -> None:
    """Print a message on standard error."""
    _messages().print(literal(message, style), soft_wrap=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


class _MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            say(f"warning: {record.getMessage()}", "yellow")
        else:
            say(record.getMessage())


@contextmanager
def own_messages_only() -> Iterator[None]:
    for name, value in QUIET_LIBRARIES.items():  # through the environment, this reaches worker processes too
        os.environ.setdefault(name, value)
    if transformers := sys.modules.get("transformers"):  # under train.py, it has read the environment already
        transformers.logging.set_verbosity(os.environ["TRANSFORMERS_VERBOSITY"].upper())
        transformers.logging.disable_progress_bar()
    logger, handler, silence = logging.getLogger("hf_cner"), _MessageHandler(), logging.NullHandler()
    logger.setLevel(logging.INFO if is_main_process() else logging.ERROR)
    logger.addHandler(handler)
    logging.root.addHandler(silence)
    try:
        with warnings.catch_warnings(action=None if sys.warnoptions else "ignore"):
            yield
    finally:
        logger.removeHandler(handler)
        logging.root.removeHandler(silence)


@contextmanager
def progress_bars(shown: bool) -> Iterator[Callable[[str, int, int | None], None]]:
    """Yield `progress(task, done, total)`, which draws a bar per unfinished task if standard error is a terminal."""
    if not (shown and sys.stderr.isatty()):
        yield lambda task, done, total: None
        return
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TaskID,
        TextColumn,
        TimeElapsedColumn,
        TimeRemainingColumn,
    )

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns,
        TimeElapsedColumn(),
        TimeRemainingColumn(),
        console=_messages(),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bars:
        running: dict[str, TaskID] = {}

        def update(task: str, done: int, total: int | None) -> None:
            if task not in running:
                running[task] = bars.add_task(task, completed=done, total=total)
            bars.update(running[task], completed=done, total=total)
            if total is not None and done >= total:
                bars.remove_task(running.pop(task))

        yield update

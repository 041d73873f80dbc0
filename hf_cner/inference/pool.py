"""The one process pool, for bulk tagging and for training members side by side.

It rests on loky, whose workers are fresh interpreters that do not import the caller's script again. They die with
their parent, leave Ctrl-C to it, and send it their progress and log messages.
"""

import gc
import logging
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, nullcontext, suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, Pipe
from typing import Any, TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor
from loky.backend import get_context

from hf_cner.model.errors import CnerError

Item = TypeVar("Item")
Result = TypeVar("Result")

MESSAGE_INTERVAL = 0.1  # seconds
THREAD_SETTINGS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

_worker: dict[str, Any] = {}  # in a worker: its function, and the queue that leads to its parent


class WorkerDiedError(CnerError):
    pass


def map_in_processes(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int,
    *,
    threads: int = 1,
    backlog: int | None = None,
    progress: Callable[..., None] | None = None,
) -> Generator[Result, None, None]:
    """Yield `function(item)` for each item, in order. The first error, or closing this, stops all workers at once.

    Each worker gets `function` once, so it may keep state between items. At most `backlog` items are under way, by
    default enough to keep the workers busy. What a worker passes to `report_progress` reaches `progress`, in the
    caller's thread.

    >>> list(map_in_processes(abs, [-1, 2, -3], workers=2))
    [1, 2, 3]
    """
    context = get_context("loky")
    messages = context.SimpleQueue()
    lifeline, parents_end = Pipe(duplex=False)
    pool = ProcessPoolExecutor(
        workers,
        context=context,
        initializer=_start_worker,
        initargs=(function, messages, lifeline, gc.get_threshold()),
        env=dict.fromkeys(THREAD_SETTINGS, str(threads)),
    )
    pending: deque[Future[Result]] = deque()
    logged: set[str] = set()

    def pass_on_messages() -> None:
        while not messages.empty():
            message = messages.get()
            if not isinstance(message, logging.LogRecord):
                if progress:
                    progress(*message)
            elif message.msg not in logged:  # workers that load the same files have the same to say about them
                logged.add(message.msg)
                logging.getLogger(message.name).log(message.levelno, "%s", message.msg)

    def next_result() -> Result:
        while True:
            finished = [future for future in pending if future.done()]
            pass_on_messages()
            for future in finished:
                future.result()  # an error does not wait for its turn
            if pending[0] in finished:
                return pending.popleft().result()
            wait(set(pending).difference(finished), MESSAGE_INTERVAL, FIRST_COMPLETED)

    try:
        for number, item in enumerate(items):
            with _ignoring_interrupts() if number == 0 else nullcontext():  # the first call starts the processes
                pending.append(pool.submit(_work, item))
            if len(pending) >= (backlog or 2 * workers + 1):
                yield next_result()
        while pending:
            yield next_result()
    except BrokenProcessPool:
        raise WorkerDiedError("a worker process died, perhaps for lack of memory; try fewer workers") from None
    finally:
        pool.shutdown(kill_workers=bool(pending))
        parents_end.close()
        lifeline.close()
        messages.close()


def report_progress(*update: Any) -> None:
    """In a worker, call the `progress` that was given to `map_in_processes`."""
    _worker["messages"].put(update)


@contextmanager
def _ignoring_interrupts() -> Iterator[None]:
    """Children inherit this, so Ctrl-C reaches the parent alone, even while they are still importing."""
    if threading.current_thread() is not threading.main_thread():  # only that thread may set handlers
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


class _ToParent(QueueHandler):
    def enqueue(self, record: logging.LogRecord) -> None:
        _worker["messages"].put(record)


def _start_worker(function: Any, messages: Any, lifeline: Connection, threshold: tuple[int, int, int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Windows it is not inherited
    threading.Thread(target=_exit_when_cut, args=[lifeline], daemon=True).start()
    gc.set_threshold(*threshold)
    _worker.update(function=function, messages=messages)
    logger = logging.getLogger("hf_cner")
    logger.handlers, logger.propagate = [_ToParent(messages)], False
    logger.setLevel(logging.INFO)


def _exit_when_cut(lifeline: Connection) -> None:
    """Nothing is ever sent on the lifeline. It ends when the parent dies, however that happens."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _work(item: Any) -> Any:
    return _worker["function"](item)

"""What tags the service's batches, in its own process or in another, so that a bad note fails only itself."""

import logging
import signal
import traceback
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from hf_cner.data.notes import Note
from hf_cner.inference.chunks import ChunkTagger
from hf_cner.inference.pool import map_in_processes
from hf_cner.inference.service.utf16 import with_utf16_offsets

logger = logging.getLogger(__name__)

SAMPLE_NOTE = (Path(__file__).with_name("templates") / "sample_note.txt").read_text(encoding="utf-8").strip()


class Order(NamedTuple):
    note: Note
    utf16: bool = False


Worker = Callable[[list[Order]], list[bytes]]  # gives a JSON row for each order


class LocalWorker:
    def __init__(self, settings: dict[str, Any]) -> None:
        self._tag = ChunkTagger(settings, {})

    def __call__(self, orders: list[Order]) -> list[bytes]:
        rows = self._tag([order.note for order in orders]).rows
        return [
            with_utf16_offsets(row, order.note.text) if order.utf16 else row
            for order, row in zip(orders, rows, strict=True)
        ]


class _ChildWorker(LocalWorker):
    def __call__(self, orders: list[Order]) -> list[bytes]:
        # systemd signals the whole group, but the parent still needs us for what it has accepted.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        return super().__call__(orders)


class ProcessWorker:
    """A pool of one, so that the death of its process costs no other worker's batch. The next call starts another."""

    def __init__(self, settings: dict[str, Any]) -> None:
        self._function = _ChildWorker(settings | {"threads": 1})
        self._inbox: list[list[Order]] = []
        self._results = self._start()

    def __call__(self, orders: list[Order]) -> list[bytes]:
        self._inbox[:] = [orders]
        try:
            return next(self._results)
        except Exception:
            self._results = self._start()
            raise

    def close(self) -> None:
        self._results.close()

    def _start(self) -> Generator[list[bytes], None, None]:
        return map_in_processes(self._function, iter(self._inbox.pop, None), workers=1, backlog=1)


@contextmanager
def warm_workers(settings: dict[str, Any], count: int) -> Iterator[list[Worker]]:
    """Workers that have loaded the model and compiled their loops. A wrong setting shows here."""
    with ExitStack() as stack:
        workers: list[Worker] = [LocalWorker(settings)]
        if count > 1:
            workers = [stack.enter_context(closing(ProcessWorker(settings))) for _ in range(count)]
        _warm(workers[0])  # alone, so that the others find the loops compiled
        with ThreadPoolExecutor(count) as threads:
            list(threads.map(_warm, workers[1:]))
        yield workers


def _warm(worker: Worker) -> None:
    wrapped = "\n".join(SAMPLE_NOTE[start : start + 30] for start in range(0, len(SAMPLE_NOTE), 30))
    for text in (SAMPLE_NOTE, wrapped):
        worker([Order(Note("1", text))])


def tag_or_fail_alone(worker: Worker, orders: list[Order]) -> list[bytes | None]:
    """If the batch fails, each note gets a try of its own. None stands for one that failed again."""
    try:
        return list(worker(orders))
    except Exception as error:
        log_failure("a batch failed, and its notes are tried one by one", error)
    rows: list[bytes | None] = []
    for order in orders:
        try:
            rows += worker([order])
        except Exception as error:
            log_failure(f"a note of {len(order.note.text):,} characters failed", error)
            rows.append(None)
    return rows


def log_failure(what: str, error: Exception) -> None:
    """The error's own message is left out, since it may quote a note."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    logger.warning("%s: %s at %s:%s", what, type(error).__name__, Path(place.filename).name, place.lineno)

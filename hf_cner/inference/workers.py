"""Chunks of notes through the pipeline, in this process or in several, with the results in order.

PyTorch is imported late, so that a parent process starts its workers without first waiting for it.
"""

import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, nullcontext
from logging.handlers import QueueHandler
from queue import SimpleQueue
from typing import Any, TypeVar

from hf_cner.data.notes import Note
from hf_cner.io.writers.rows import Finding, encode_row
from hf_cner.model.errors import CnerError

CHUNK_CHARACTERS = 100_000
NOTE_WEIGHT = 20  # added to each note's length, so that a run of empty notes also fills a chunk
CHUNKS_AHEAD = 2  # per worker: enough to keep it busy, and it bounds the memory

T = TypeVar("T")
Tagger = Callable[[list[str]], list[list[Finding]]]
_worker: dict[str, Any] = {}


def chunked(items: Iterable[T], length: Callable[[T], int]) -> Iterator[list[T]]:
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += length(item) + NOTE_WEIGHT
        if size >= CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def open_pipeline(settings: dict[str, Any]) -> Tagger:
    from hf_cner.tagger import pipeline

    return pipeline(**settings)


def tag_chunk(ner: Tagger, notes: list[Note]) -> list[bytes]:
    """A finished JSON Lines row per note, so that the parent process has nothing left to do but write."""
    return list(map(encode_row, notes, ner([note.text for note in notes])))


def tag_in_processes(chunks: Iterable[list[Note]], settings: dict[str, Any], workers: int) -> Iterator[list[bytes]]:
    # Spawned, because a forked child can hang in OpenMP and cannot use CUDA.
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("spawn"), _start_worker, (settings, gc.get_threshold())
    )
    pending: deque[Future[tuple[list[bytes], list[logging.LogRecord]]]] = deque()
    said: set[str] = set()

    def next_rows() -> list[bytes]:
        rows, records = pending.popleft().result()
        for record in records:  # every worker loads the same files, and has the same to say about them
            if record.msg not in said:
                said.add(record.msg)
                logging.getLogger(record.name).log(record.levelno, "%s", record.msg)
        return rows

    try:
        for number, chunk in enumerate(chunks):
            with _ignoring_interrupts() if number < workers else nullcontext():  # these calls start the processes
                pending.append(pool.submit(_tag_in_worker, chunk))
            if len(pending) > CHUNKS_AHEAD * workers:
                yield next_rows()
        while pending:
            yield next_rows()
    except BrokenProcessPool:
        raise CnerError("a worker process died, perhaps for lack of memory; try fewer workers") from None
    finally:
        pool.shutdown(cancel_futures=True)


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


def _start_worker(settings: dict[str, Any], threshold: tuple[int, int, int]) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    gc.set_threshold(*threshold)
    import torch

    torch.set_num_threads(1)
    _worker.update(settings=settings, records=SimpleQueue())
    logger = logging.getLogger("hf_cner")
    logger.handlers, logger.propagate = [QueueHandler(_worker["records"])], False
    logger.setLevel(logging.INFO)


def _exit_with_parent() -> None:
    """A pool's workers would otherwise wait for ever after their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _tag_in_worker(notes: list[Note]) -> tuple[list[bytes], list[logging.LogRecord]]:
    if "pipeline" not in _worker:  # here, and not at the start, so that an error reaches the parent
        _worker["pipeline"] = open_pipeline(_worker["settings"])
    records = _worker["records"]
    return tag_chunk(_worker["pipeline"], notes), [records.get() for _ in range(records.qsize())]

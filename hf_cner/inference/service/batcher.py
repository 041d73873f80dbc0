"""The queue between requests and workers. A batch is whatever came while a worker was busy, so no timer is needed."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from hf_cner.inference.chunks import NOTE_WEIGHT
from hf_cner.inference.service.workers import Order, Worker, tag_or_fail_alone

BATCH_SIZE = 1 << 14  # characters: enough for full speed, and few enough that a newcomer hardly waits


class _Job:
    """The notes of one request."""

    def __init__(self, orders: list[Order]) -> None:
        self.orders = orders
        self.rows: list[bytes | None] = [None] * len(orders)
        self.taken = self.finished = 0
        self.done = asyncio.Event()


class Batcher:
    """Requests take turns, a note each, so a long list does not hold up a single note. For one event loop."""

    def __init__(self, workers: Sequence[Worker]) -> None:
        self._workers = workers
        self._jobs: deque[_Job] = deque()
        self._has_jobs = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        with ThreadPoolExecutor(len(self._workers)) as threads:
            tasks = [asyncio.create_task(self._feed(worker, threads)) for worker in self._workers]
            try:
                yield
            finally:
                for task in tasks:
                    task.cancel()

    async def tag(self, orders: list[Order]) -> list[bytes | None]:
        """A JSON row for each order, or None if it failed."""
        job = _Job(orders)
        if orders:
            self._jobs.append(job)
            self._has_jobs.set()
            await job.done.wait()
        return job.rows

    async def _feed(self, worker: Worker, threads: ThreadPoolExecutor) -> None:
        loop = asyncio.get_running_loop()
        while True:
            while not self._jobs:
                self._has_jobs.clear()
                await self._has_jobs.wait()
            batch = self._take_batch()
            orders = [job.orders[number] for job, number in batch]
            rows = await loop.run_in_executor(threads, tag_or_fail_alone, worker, orders)
            for (job, number), row in zip(batch, rows, strict=True):
                job.rows[number] = row
                job.finished += 1
                if job.finished == len(job.orders):
                    job.done.set()

    def _take_batch(self) -> list[tuple[_Job, int]]:
        batch, size = [], 0
        while self._jobs and size < BATCH_SIZE:
            job = self._jobs.popleft()
            batch.append((job, job.taken))
            size += len(job.orders[job.taken].note.text) + NOTE_WEIGHT
            job.taken += 1
            if job.taken < len(job.orders):
                self._jobs.append(job)
        return batch

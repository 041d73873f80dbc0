"""Reading a request's body, within limits on its size and on all that the service holds at once."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

BODY_SECONDS = 60  # or a caller that stalls would keep its place in the queue for ever


class Admission:
    """Both limits are in bytes. An empty queue has room for any body that is not too large."""

    def __init__(self, max_body: int, max_queue: int) -> None:
        self.max_body, self._max_queue = max_body, max_queue
        self._held = 0

    @asynccontextmanager
    async def admitted(self, request: Request) -> AsyncIterator[bytes]:
        """The body, which has its place in the queue until the block ends."""
        declared = int(request.headers.get("content-length", 0))  # a body that comes in chunks declares nothing
        self._check_size(declared)
        with self._place(declared):
            body = await self._read(request)
        with self._place(len(body)):
            yield body

    @contextmanager
    def _place(self, size: int) -> Iterator[None]:
        if self._held and self._held + size > self._max_queue:
            raise HTTPException(503, "the queue is full; try again shortly", {"Retry-After": "1"})
        self._held += size
        try:
            yield
        finally:
            self._held -= size

    async def _read(self, request: Request) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    self._check_size(len(body))
        except (TimeoutError, ClientDisconnect):
            raise HTTPException(408, f"the body did not arrive within {BODY_SECONDS} seconds") from None
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self.max_body:
            raise HTTPException(413, f"the body is larger than the limit of {self.max_body:,} bytes")

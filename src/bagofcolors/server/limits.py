"""Bounds on the work and the bytes in flight. Only the event loop counts, so there are no locks."""

import asyncio
import io
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import TypeVar

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

from bagofcolors import BocError

Result = TypeVar("Result")

UPLOAD_BYTES = 64 << 20  # room for nearly any camera's RAW file
ALL_UPLOADS_BYTES = 256 << 20
UPLOAD_SECONDS = 120
WAITING = 64  # requests in line for one kind of work


class Lane:
    """Threads for one kind of work, with a line of bounded length, so that no kind can starve another."""

    def __init__(self, name: str, workers: int) -> None:
        self._pool = ThreadPoolExecutor(workers, f"boc-{name}")
        self._workers, self._admitted = workers, 0

    async def run(self, work: Callable[[], Result]) -> Result:
        if self._admitted >= self._workers + WAITING:
            raise _busy()
        self._admitted += 1
        try:
            return await asyncio.wrap_future(self._pool.submit(_without_cycles, work))
        finally:
            self._admitted -= 1

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)


class Uploads:
    """The request bodies that are in memory."""

    def __init__(self) -> None:
        self._held = 0

    @asynccontextmanager
    async def receive(self, request: Request) -> AsyncIterator[bytes]:
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise HTTPException(415, "Send the file itself as the body, as `curl --data-binary` does.")
        _require_size(int(request.headers.get("content-length", 0)))
        body, size = io.BytesIO(), 0
        try:
            try:
                async with asyncio.timeout(UPLOAD_SECONDS):
                    async for chunk in request.stream():
                        _require_size(size + len(chunk))  # a chunked body declares no length
                        if self._held + len(chunk) > ALL_UPLOADS_BYTES:
                            raise _busy()
                        size += body.write(chunk)
                        self._held += len(chunk)
            except (TimeoutError, ClientDisconnect):
                raise HTTPException(408, f"The upload did not arrive in {UPLOAD_SECONDS} seconds.") from None
            yield body.getvalue()
        finally:
            self._held -= size
            body.close()  # an error's traceback would keep the bytes


def _without_cycles(work: Callable[[], Result]) -> Result:
    """A decoder's error and its frames refer to each other, and would keep the upload until a collection."""
    try:
        return work()
    except BocError as error:
        link: BaseException | None = error
        while link:
            link.__traceback__, link = None, link.__context__
        raise


def _require_size(size: int) -> None:
    if size > UPLOAD_BYTES:
        raise HTTPException(413, f"The upload is over {UPLOAD_BYTES >> 20} MiB; send a smaller copy.")


def _busy() -> HTTPException:
    return HTTPException(503, "The server has too much to do; try again in a moment.")

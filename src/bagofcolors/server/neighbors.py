"""The graph of neighbours. It may have millions of pairs, so it is sent as it is worked out."""

from collections.abc import AsyncIterator, Generator
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from bagofcolors import BocError, Index
from bagofcolors.server.replies import Failure, to_json
from bagofcolors.server.service import Service

JSON_LINES = "application/x-ndjson"
CHUNK = 100  # pairs


def neighbor_routes(service: Service) -> APIRouter:
    router = APIRouter()

    @router.get("/neighbors", response_class=Response, responses={200: {"content": {JSON_LINES: {}}}})
    async def neighbors(
        k: Annotated[int, Query(ge=1, le=500, description="How many neighbours for each image.")] = 10,
    ) -> Response:
        """Each image's nearest others, one pair a line, as `boc neighbors --json` prints them."""
        return _Stream(service, _chunks(service.index, k))

    return router


def _chunks(index: Index, k: int) -> Generator[str]:
    pairs = iter(index.neighbors(k))
    while chunk := "".join(to_json(pair) + "\n" for pair in islice(pairs, CHUNK)):
        yield chunk


class _Stream(StreamingResponse):
    """One at a time, since each takes every core; and on one thread, which holds its view of the index."""

    def __init__(self, service: Service, chunks: Generator[str]) -> None:
        super().__init__((), media_type=JSON_LINES)
        self._service, self._chunks = service, chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._service.is_streaming:
            raise HTTPException(503, "The neighbours are being listed for another request; try again later.")
        self._service.is_streaming = True
        try:
            self.body_iterator = self._from(await self._next())  # so that a failure at the start has a status
            await super().__call__(scope, receive, send)
        finally:
            self._service.is_streaming = False
            await self._service.streaming.run(self._chunks.close)

    async def _next(self) -> str:
        return await self._service.streaming.run(lambda: next(self._chunks, ""))

    async def _from(self, chunk: str) -> AsyncIterator[str]:
        try:
            while chunk:
                yield chunk
                chunk = await self._next()
        except BocError as error:  # the status has gone, so the last line says that the list is not whole
            yield to_json(Failure(str(error))) + "\n"

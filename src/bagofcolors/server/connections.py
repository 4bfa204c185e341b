"""Connections that keep the server waiting give way to those that do not.

Uvicorn waits for a request's headers for ever, and its own limit on connections turns the newcomer away.
"""

import asyncio
import sys
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, TypeVar, cast

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

Result = TypeVar("Result")

CONNECTIONS = 1000
OPEN_FILES = 8192  # asked of the system, whose default of 256 or 1,024 a burst of connections would use up
HEADER_SECONDS = 20  # from a connection's start, or its last answer, to the end of a request's headers


class Connections:
    """Give uvicorn `protocol` as its HTTP protocol, `serve` as its application, and `backlog`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        files = _allow_open_files(OPEN_FILES)
        self._room = min(CONNECTIONS, files // 2)  # the index needs files too
        # Asyncio accepts this many in each turn, and it takes several turns to close as many others.
        self.backlog = max(files // 16, 1)
        self._open: set[ClientConnection] = set()
        self._waited_for: dict[ClientConnection, None] = {}  # the longest silent first

    def protocol(self, *, app_state: dict[str, Any], **options: Any) -> asyncio.Protocol:
        connection = ClientConnection(self)
        # Uvicorn copies this state into each request's scope, which is how `serve` knows the connection.
        connection.http = cast(Any, AutoHTTPProtocol)(app_state=app_state | {"via": connection}, **options)
        return connection

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        connection: ClientConnection = scope["state"]["via"]

        async def from_client(step: Awaitable[Result]) -> Result:
            self.wait_for(connection)
            try:
                return await step
            finally:
                self._waited_for.pop(connection, None)

        connection.begin_request()
        self._waited_for.pop(connection, None)
        try:
            return await self._app(scope, lambda: from_client(receive()), lambda m: from_client(send(m)))
        finally:
            connection.end_request()

    def admit(self, connection: "ClientConnection") -> None:
        self._open.add(connection)
        self.wait_for(connection)
        if len(self._open) > self._room:
            silent = next(iter(self._waited_for))
            self.forget(silent)
            silent.transport.abort()

    def wait_for(self, connection: "ClientConnection") -> None:
        self._waited_for.pop(connection, None)
        if connection in self._open:
            self._waited_for[connection] = None

    def forget(self, connection: "ClientConnection") -> None:
        self._open.discard(connection)
        self._waited_for.pop(connection, None)


class ClientConnection(asyncio.Protocol):
    """Hands everything on to uvicorn's protocol, and hangs up when no request comes."""

    http: asyncio.Protocol
    transport: asyncio.Transport

    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._requests = 0  # a pipelined request may begin just before the last has ended

    def begin_request(self) -> None:
        self._requests += 1
        self._deadline.cancel()

    def end_request(self) -> None:
        self._requests -= 1
        if not self._requests:
            self._connections.wait_for(self)
            if not self.transport.is_closing():
                self._set_deadline()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._set_deadline()
        self.http.connection_made(transport)
        self._connections.admit(self)

    def connection_lost(self, error: Exception | None) -> None:
        self._deadline.cancel()
        self._connections.forget(self)
        self.http.connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self.http.data_received(data)

    def eof_received(self) -> bool | None:
        return self.http.eof_received()

    def pause_writing(self) -> None:
        self.http.pause_writing()

    def resume_writing(self) -> None:
        self.http.resume_writing()

    def _set_deadline(self) -> None:
        self._deadline = asyncio.get_running_loop().call_later(HEADER_SECONDS, self.transport.close)


def _allow_open_files(wanted: int) -> int:
    """Raise the process's limit on open files as far towards `wanted` as it may go, and return how far."""
    if sys.platform == "win32":
        return wanted
    import resource

    def limits() -> list[int]:
        both = resource.getrlimit(resource.RLIMIT_NOFILE)
        return [wanted if limit == resource.RLIM_INFINITY else min(limit, wanted) for limit in both]

    now, most = limits()
    if now < most:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    return limits()[0]

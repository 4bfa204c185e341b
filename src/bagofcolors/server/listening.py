"""The socket, and uvicorn on it."""

import asyncio
import os
import re
import socket
from typing import cast

import uvicorn
from fastapi import FastAPI

from bagofcolors import BocError, UsageError
from bagofcolors.server.connections import Connections
from bagofcolors.server.guard import is_loopback

PARTING_SECONDS = 5  # for requests in flight, after Ctrl-C


def require_protection(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise UsageError(f"Other machines could reach {host!r}, so set a token with BOC_TOKEN or --token.")
    if token is not None and not re.fullmatch("[!-~]+", token):
        raise UsageError("A token is ASCII letters, digits and punctuation, without spaces.")


def listen(host: str, port: int) -> socket.socket:
    """Bound here rather than by uvicorn, so that a failure is one sentence and port 0 can be reported."""
    listener = None
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)  # asyncio sets TCP_NODELAY only if it is named
        if os.name == "posix":  # on Windows it would let two servers share the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen()
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        cause = getattr(error, "strerror", None) or "not a host name"
        raise BocError(
            f"Cannot listen on {host} port {port} ({cause}); try another --port or --host."
        ) from None
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def server_for(app: FastAPI) -> uvicorn.Server:
    connections = Connections(app)
    config = uvicorn.Config(
        connections.serve,
        interface="asgi3",
        http=cast(type[asyncio.Protocol], connections.protocol),
        backlog=connections.backlog,
        ws="none",
        log_level="warning",
        access_log=False,
        timeout_graceful_shutdown=PARTING_SECONDS,
    )
    return uvicorn.Server(config)

"""Who may ask. Every request passes here before any of its body is read."""

import ipaddress
import re

from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bagofcolors.server.replies import refusal
from bagofcolors.server.sessions import Sessions

NO_TOKEN = "The token is missing or wrong; send `Authorization: Bearer TOKEN`."

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")
_OPEN = re.compile(r"/|/static/[\w.-]+|/api/health|/page/sign-out")  # these tell nothing about the collection
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
        b"frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, sessions: Sessions | None) -> None:
        self._app, self._sessions = app, sessions

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
                if self._sessions:  # a browser would show what it has cached after signing out
                    MutableHeaders(scope=message)["cache-control"] = "no-store"
            await send(message)

        refused = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        host = _HOST.fullmatch(request.headers.get("host", "").lower())
        # Another site can point its own name at 127.0.0.1; only a token makes that useless.
        if not host or not (self._sessions or is_loopback(host[1] or host[2])):
            return refusal(400, "This Host is not served; use localhost, or start the server with --token.")
        if request.method not in ("GET", "HEAD") and _is_from_elsewhere(request):
            return refusal(403, "The request's Origin is another site, which may not use this server.")
        is_open = _OPEN.fullmatch(request.scope["path"])
        if self._sessions and not is_open and not self._sessions.may_read(request):
            return refusal(401, NO_TOKEN)
        return None


def _is_from_elsewhere(request: Request) -> bool:
    headers = request.headers
    if "origin" not in headers or headers.get("sec-fetch-site") == "same-origin":  # a proxy may change Host
        return False
    return headers["origin"].lower().partition("://")[2] != headers["host"].lower()

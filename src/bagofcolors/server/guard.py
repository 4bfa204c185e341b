"""Who may ask. Every request passes here before any of its body is read."""

import hmac
import ipaddress
import re

from fastapi import Request, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bagofcolors.server.replies import refusal

NO_TOKEN = "The token is missing or wrong; send `Authorization: Bearer TOKEN`."

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")
_OPEN = re.compile(r"/|/static/[\w.-]+|/api/health")  # these tell nothing about the collection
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


def cookie_for(token: str) -> tuple[str, str]:
    """The name and value with which the page shows that it knows the token; an <img> can send no header.

    Browsers send a cookie to every port of its host, so it is not the token, and does not allow writes.
    """
    proof = hmac.new(token.encode(), b"bagofcolors page", "sha256").hexdigest()
    return f"boc-{proof[:8]}", proof[8:]


def bears(request: Request, token: str) -> bool:
    """Whether the request has the token itself, and not just the page's cookie."""
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refused = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refused or self._app)(scope, receive, send_guarded)

    def _refusal(self, request: Request) -> Response | None:
        host = _HOST.fullmatch(request.headers.get("host", "").lower())
        # Another site can point its own name at 127.0.0.1; only a token makes that useless.
        if not host or not (self._token or is_loopback(host[1] or host[2])):
            return refusal(400, "This Host is not served; use localhost, or start the server with --token.")
        if request.method not in ("GET", "HEAD") and _is_from_elsewhere(request):
            return refusal(403, "The request's Origin is another site, which may not use this server.")
        if self._token and not _OPEN.fullmatch(request.scope["path"]) and not _knows(request, self._token):
            return refusal(401, NO_TOKEN)
        return None


def _is_from_elsewhere(request: Request) -> bool:
    headers = request.headers
    if "origin" not in headers or headers.get("sec-fetch-site") == "same-origin":  # a proxy may change Host
        return False
    return headers["origin"].lower().partition("://")[2] != headers["host"].lower()


def _knows(request: Request, token: str) -> bool:
    if request.headers.get("authorization", "").lower().startswith("bearer"):
        return bears(request, token)
    name, proof = cookie_for(token)
    return hmac.compare_digest(request.cookies.get(name, "").encode(), proof.encode())

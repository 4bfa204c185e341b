"""The browsers that have given the token. Only the event loop comes here, so there are no locks."""

import hmac
import secrets
import zlib

from fastapi import Request

MOST_SESSIONS = 1000


class Sessions:
    """A session is a cookie, since an <img> can send no header, and a pass that stands for the token.

    Browsers send a cookie to every port of its host, so it only reads. Changes need the pass. Neither
    is made from the token, so ending the session leaves nothing in the browser that still works.
    """

    def __init__(self, token: str) -> None:
        self._token = token
        self._passes: dict[str, str] = {}  # by cookie, the oldest first

    def may_read(self, request: Request) -> bool:
        return self._cookie(request) in self._passes if _bearer(request) is None else self.may_write(request)

    def may_write(self, request: Request) -> bool:
        given, own = _bearer(request), self._passes.get(self._cookie(request))
        return given is not None and any(
            hmac.compare_digest(given.encode(), secret.encode()) for secret in (self._token, own) if secret
        )

    def begin(self, request: Request) -> tuple[str, str]:
        """The cookie and the pass. A browser's tabs share one session, so that one sign-out ends all."""
        if (cookie := self._cookie(request)) not in self._passes:
            cookie = secrets.token_urlsafe()
            self._passes[cookie] = secrets.token_urlsafe()
            if len(self._passes) > MOST_SESSIONS:
                del self._passes[next(iter(self._passes))]
        return cookie, self._passes[cookie]

    def end(self, request: Request) -> None:
        self._passes.pop(self._cookie(request), None)

    def _cookie(self, request: Request) -> str:
        return request.cookies.get(cookie_name(request), "")


def cookie_name(request: Request) -> str:
    """Its own for each port, or two servers on one machine would sign each other out."""
    return f"boc-{zlib.crc32(request.headers['host'].encode()):08x}"


def _bearer(request: Request) -> str | None:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return given.strip() if scheme.lower() == "bearer" else None

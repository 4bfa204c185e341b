"""What the API answers: the library's results as JSON, or one sentence under `error`."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from bagofcolors import (
    BocError,
    BusyError,
    Decision,
    HeldFolder,
    Hit,
    ImageError,
    Item,
    Kind,
    Member,
    MissingExtraError,
    NotAnImageError,
    Swatch,
    UsageError,
)

_STATUSES = {
    UsageError: 400,
    NotAnImageError: 415,
    MissingExtraError: 415,
    ImageError: 422,
    BusyError: 503,
}


@dataclass(frozen=True)
class Failure:
    error: str


@dataclass(frozen=True)
class Success:
    ok: bool


@dataclass(frozen=True)
class ListedImage(Item):
    colors: list[Swatch] | None = None  # only with `palettes`


@dataclass(frozen=True)
class ListedHit(Hit):
    colors: list[Swatch] | None = None


@dataclass(frozen=True)
class Images:
    images: list[ListedImage]
    next: str | None  # the `after` of the next page; None once a page is not full


@dataclass(frozen=True)
class Fields:
    fields: dict[str, dict[str, int]]


@dataclass(frozen=True)
class Hits:
    hits: list[ListedHit]
    warning: str | None = None  # only about `text`: nothing fits it well, say, or it was cut


@dataclass(frozen=True)
class Colors:
    colors: list[Swatch]


@dataclass(frozen=True)
class Removal:
    removed: int


@dataclass(frozen=True)
class Stage:
    name: str
    done: int
    total: int | None


@dataclass(frozen=True)
class Copies:
    paths: list[str | None]
    kind: Kind
    members: tuple[Member, ...]
    why: str
    reclaimable: int


@dataclass(frozen=True)
class Duplicates:
    state: Literal["idle", "running", "done"]
    progress: Stage | None = None
    groups: list[Copies] | None = None
    folders: list[HeldFolder] | None = None


@dataclass(frozen=True)
class Decisions:
    choices: list[Decision]


def to_json(content: Any) -> str:
    """In ASCII, as the commands print it: bytes of a name that are not UTF-8 appear as surrogate escapes."""
    return json.dumps(content, default=vars)


def reply(content: Any, status: int = 200) -> Response:
    return Response(to_json(content), status, media_type="application/json")


def picture(content: bytes, media_type: str) -> Response:
    """Not cached for long, since it may be a stand-in until a drive is back."""
    return Response(content, media_type=media_type, headers={"Cache-Control": "private, max-age=300"})


def refusal(status: int, reason: str) -> Response:
    response = reply(Failure(reason), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    elif status == 503:
        response.headers["Retry-After"] = "1"
    return response


def explain_failures(app: FastAPI) -> None:
    @app.exception_handler(BocError)
    async def ours(_request: Request, error: BocError) -> Response:
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 500)
        return refusal(status, str(error))

    @app.exception_handler(HTTPException)
    async def http(_request: Request, error: HTTPException) -> Response:
        response = refusal(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return refusal(400, f"The parameter `{first['loc'][-1]}` is wrong ({first['msg']}).")

    @app.exception_handler(Exception)
    async def unforeseen(_request: Request, _error: Exception) -> Response:
        return refusal(500, "The server met a fault of its own; its log has the details.")

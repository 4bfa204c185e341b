"""The routes, the guard and the wording of failures, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI

from bagofcolors import Index, __version__
from bagofcolors.server.addresses import require_understood
from bagofcolors.server.browsing import browse_routes
from bagofcolors.server.cleaning import cleaning_routes
from bagofcolors.server.guard import Guard
from bagofcolors.server.neighbors import neighbor_routes
from bagofcolors.server.page import page_routes
from bagofcolors.server.permissions import Permissions
from bagofcolors.server.previews import preview_routes
from bagofcolors.server.replies import Failure, explain_failures
from bagofcolors.server.reviewing import review_routes
from bagofcolors.server.searching import search_routes
from bagofcolors.server.service import Service
from bagofcolors.server.sessions import Sessions
from bagofcolors.server.videos import video_routes
from bagofcolors.server.writing import write_routes


def create_app(
    index: Index, *, writable: bool = False, token: str | None = None, set_aside: Path | None = None
) -> FastAPI:
    """The application that `boc serve` runs.

    Args:
        index: The open index. The caller closes it.
        writable: Whether requests may change the index.
        token: A secret that callers must give. Without one, the review of duplicates changes nothing.
        set_aside: The one folder to which the review may move spare files.
    """
    sessions = Sessions(token) if token else None
    service = Service(index, Permissions(writable, sessions, set_aside))

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        yield
        service.close()

    app = FastAPI(
        title="bagofcolors",
        version=__version__,
        docs_url=None,  # both viewers load their scripts from other sites
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    api = APIRouter(
        prefix="/api",
        dependencies=[Depends(require_understood)],
        responses={"default": {"model": Failure, "description": "A failure."}},
    )
    for routes in (
        search_routes,
        neighbor_routes,
        browse_routes,
        video_routes,
        write_routes,
        review_routes,
        cleaning_routes,
    ):
        api.include_router(routes(service))
    app.include_router(api)
    for routes in (page_routes, preview_routes):
        app.include_router(routes(service))
    app.add_middleware(Guard, sessions=sessions)
    explain_failures(app)
    if token:
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
    return app

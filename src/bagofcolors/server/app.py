"""The routes, the guard and the wording of failures, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, Depends, FastAPI

from bagofcolors.index import Index
from bagofcolors.server.addresses import require_understood
from bagofcolors.server.browsing import browse_routes
from bagofcolors.server.guard import Guard
from bagofcolors.server.page import page_routes
from bagofcolors.server.replies import Failure, explain_failures
from bagofcolors.server.searching import search_routes
from bagofcolors.server.service import Service
from bagofcolors.server.writing import write_routes
from bagofcolors.version import __version__


def create_app(index: Index, *, writable: bool = False, token: str | None = None) -> FastAPI:
    service = Service(index)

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
    for router in (search_routes(service), browse_routes(service), write_routes(service, writable)):
        api.include_router(router)
    app.include_router(api)
    app.include_router(page_routes(service, token))
    app.add_middleware(Guard, token=token)
    explain_failures(app)
    if token:
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
    return app

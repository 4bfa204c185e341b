"""Routes that plan a clean, set spare files aside, list them and bring them back."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response

from bagofcolors import Cleanup, UsageError
from bagofcolors.server.parameters import body, is_path, parse_object
from bagofcolors.server.replies import reply
from bagofcolors.server.service import Service

CLEAN_BODY = body(
    "Lists of paths: the `folders` that give way, those to `prefer`, and `only` the files that may move.",
    "application/json",
)
UNDO_BODY = body("`only`: the paths that the files had. Without it, all files.", "application/json")


def cleaning_routes(service: Service) -> APIRouter:
    router, index, permissions = APIRouter(prefix="/clean"), service.index, service.permissions
    Destination = Annotated[Path, Depends(permissions.folder_for_moves)]

    def clean_to(destination: Path | None, content: bytes) -> Cleanup:
        asked = parse_object(content, "folders", "prefer", "only")
        if (folders := _paths(asked, "folders")) == []:
            raise UsageError("`folders` is empty; name some, or leave it out to clean everywhere.")
        return index.clean(
            destination,
            folders=service.folders(folders or ()),
            prefer=service.folders(_paths(asked, "prefer") or ()),
            only=_paths(asked, "only"),
        )

    @router.post("/plan", response_model=Cleanup, openapi_extra=CLEAN_BODY)
    async def plan_clean(request: Request) -> Response:
        """What a clean with this body would move. No file is touched."""
        async with service.uploads.receive(request) as content:
            return await service.planning.run(lambda: reply(clean_to(None, content)))

    @router.post("", response_model=Cleanup, openapi_extra=CLEAN_BODY)
    async def clean(request: Request, destination: Destination) -> Response:
        """Move removable files to the folder that the server was given with --set-aside."""
        return await service.change(request, lambda content: clean_to(destination, content))

    @router.get("", response_model=Cleanup)
    async def set_aside() -> Response:
        """The files that are in that folder now."""
        folder = permissions.set_aside
        return await service.browsing.run(lambda: reply(Cleanup(index.set_aside(folder) if folder else [])))

    @router.post("/undo", response_model=Cleanup, openapi_extra=UNDO_BODY)
    async def undo_clean(request: Request, destination: Destination) -> Response:
        """Bring files back from that folder."""

        def undo(content: bytes) -> Cleanup:
            only = _paths(parse_object(content, "only"), "only")
            return index.undo_clean(destination, only=only) if destination.exists() else Cleanup()

        return await service.change(request, undo)

    return router


def _paths(asked: dict[str, Any], name: str) -> list[str] | None:
    paths = asked.get(name)
    if paths is None or (isinstance(paths, list) and all(map(is_path, paths))):
        return paths
    raise UsageError(f"`{name}` is a list of paths.")

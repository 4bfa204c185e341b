"""Routes that find duplicates, remember what people decide about them, and move the spare files."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from bagofcolors.core.errors import UsageError
from bagofcolors.core.results import Cleanup, Item
from bagofcolors.server.parameters import body, parse_object
from bagofcolors.server.replies import Duplicates, Success, reply
from bagofcolors.server.service import Service

Similar = Annotated[bool, Query(description="Other shots of one moment, rather than copies.")]
CHOICE_BODY = body("`members`, with `keep` or `not_copy`; `forget` takes a choice back.", "application/json")
PATHS_BODY = body("`only`: the files' paths in the collection. Without it, all files.", "application/json")


def review_routes(service: Service) -> APIRouter:
    router, index, permissions = APIRouter(), service.index, service.permissions
    Folder = Annotated[Path, Depends(permissions.folder_for_moves)]

    async def change(request: Request, work: Callable[[bytes], object]) -> Response:
        def run() -> Response:
            try:
                return reply(work(content))
            finally:  # a failure may come after some files have moved
                service.finder.forget()

        async with service.uploads.receive(request) as content:
            return await service.writing.run(run)

    def member(named: Any, copies: Callable[[str], list[Item]]) -> Item:
        """What a request says of an image only picks among the indexed ones."""
        if not isinstance(named, dict) or not isinstance(named.get("key"), str):
            raise UsageError("Name each image by an object with its `key`, and its `path` or `id`.")
        for item in copies(named["key"]):
            if (item.path, item.id) == (named.get("path"), named.get("id")):
                return item
        raise HTTPException(404, "One of those images has changed or left the index; look again.")

    def choose(content: bytes) -> Success:
        asked = parse_object(content, "members", "keep", "not_copy", "forget")
        members, forget = asked.get("members"), asked.get("forget", False)
        if not isinstance(members, list | None) or not isinstance(forget, bool):
            raise UsageError("`members` is a list of images, and `forget` is true or false.")
        copies = cache(lambda key: index.items(key=key))  # a group may be a thousand identical files
        keep, not_copy = (
            member(asked[key], copies) if key in asked else None for key in ("keep", "not_copy")
        )
        group = None if members is None else [member(one, copies) for one in members]
        index.review(group, keep=keep, not_copy=not_copy, forget=forget)
        return Success(True)

    @router.post("/duplicates", response_model=Duplicates, status_code=202)
    async def find_duplicates(similar: Similar = False) -> Response:
        """Start looking for duplicates, unless that is under way. No file is touched."""
        service.finder.start(similar)
        return reply(Duplicates("running"), 202)

    @router.get("/duplicates", response_model=Duplicates)
    async def duplicates(similar: Similar = False) -> Response:
        """How far the latest run has got, or the groups that it found."""
        return await service.browsing.run(lambda: reply(service.finder.status(similar)))

    @router.post(
        "/review",
        response_model=Success,
        openapi_extra=CHOICE_BODY,
        dependencies=[Depends(permissions.require_review)],
    )
    async def review(request: Request) -> Response:
        """Remember which member of a group to keep, or that one is not a copy. `boc clean` obeys both."""
        return await change(request, choose)

    @router.post("/clean", response_model=Cleanup, openapi_extra=PATHS_BODY)
    async def clean(request: Request, folder: Folder) -> Response:
        """Move removable files to the folder that the server was given with --set-aside."""
        return await change(request, lambda content: index.clean(folder, only=_only(content)))

    @router.post("/clean/undo", response_model=Cleanup, openapi_extra=PATHS_BODY)
    async def undo_clean(request: Request, folder: Folder) -> Response:
        """Bring files back from that folder."""
        return await change(request, lambda content: index.undo_clean(folder, only=_only(content)))

    return router


def _only(content: bytes) -> list[str] | None:
    """These paths can only narrow what the library would move anyway."""
    paths = parse_object(content, "only").get("only")
    if paths is None or (isinstance(paths, list) and all(map(_is_path, paths))):
        return paths
    raise UsageError("`only` is a list of the files' paths.")


def _is_path(text: object) -> bool:
    try:
        return isinstance(text, str) and b"\0" not in text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return False

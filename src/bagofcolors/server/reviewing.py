"""Routes that find duplicates, and remember what people decide about them."""

import re
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response

from bagofcolors import Item, UsageError
from bagofcolors.server.finder import Sought
from bagofcolors.server.parameters import body, is_path, parse_object
from bagofcolors.server.replies import Decisions, Duplicates, Success, reply
from bagofcolors.server.service import Service

CHOICES = "keep", "not_copy", "spare"
CHOICE_BODY = body(
    "`members`, with `keep`, `not_copy` or `spare`; `forget` takes it back.", "application/json"
)


async def _sought(
    similar: Annotated[bool, Query(description="Other shots of one moment, rather than copies.")] = False,
    folders: Annotated[
        bool, Query(description="Folders that are held elsewhere, rather than groups.")
    ] = False,
) -> Sought:
    if similar and folders:
        raise UsageError("Give `similar` or `folders`, not both.")
    return "similar" if similar else "folders" if folders else "copies"


def review_routes(service: Service) -> APIRouter:
    router, index = APIRouter(), service.index

    def member(named: Any, copies: Callable[[str], list[Item]]) -> Item:
        """What a request says of an image only picks among the indexed ones."""
        if not isinstance(named, dict) or not isinstance(named.get("key"), str):
            raise UsageError("Name each image by an object with its `key`, and its `path` or `id`.")
        key, path = named["key"], named.get("path")
        for item in copies(key):
            if (item.path, item.id) == (path, named.get("id")):
                return item
        if not copies(key) and re.fullmatch("[0-9a-f]{32}", key) and path and is_path(path):
            return Item(
                path, None, key, 0, 0, 0, True
            )  # a video known only as a file, which the library checks
        raise HTTPException(404, "One of those images has changed or left the index; look again.")

    def choose(content: bytes) -> Success:
        asked = parse_object(content, "members", *CHOICES, "forget")
        members, forget = asked.get("members"), asked.get("forget", False)
        if not isinstance(members, list | None) or not isinstance(forget, bool):
            raise UsageError("`members` is a list of images, and `forget` is true or false.")
        copies = cache(lambda key: index.items(key=key))  # a group may be a thousand identical files
        chosen = {choice: member(asked[choice], copies) for choice in CHOICES if choice in asked}
        group = None if members is None else [member(one, copies) for one in members]
        index.review(group, forget=forget, **chosen)
        return Success(True)

    @router.post("/duplicates", response_model=Duplicates, status_code=202)
    async def find_duplicates(sought: Annotated[Sought, Depends(_sought)]) -> Response:
        """Start looking for duplicates, unless that is under way. No file is touched."""
        await service.browsing.run(lambda: service.finder.start(sought))
        return reply(Duplicates("running"), 202)

    @router.get("/duplicates", response_model=Duplicates)
    async def duplicates(sought: Annotated[Sought, Depends(_sought)]) -> Response:
        """How far the latest run has got, or what it found."""
        return await service.browsing.run(lambda: reply(service.finder.status(sought)))

    @router.post(
        "/review",
        response_model=Success,
        openapi_extra=CHOICE_BODY,
        dependencies=[Depends(service.permissions.require_review)],
    )
    async def review(request: Request) -> Response:
        """Remember that a member of a group is to be kept, is no copy or is spare. `boc clean` obeys."""
        return await service.change(request, choose)

    @router.get("/choices", response_model=Decisions)
    async def choices() -> Response:
        """The files about which something was decided."""
        return await service.browsing.run(lambda: reply(Decisions(index.choices())))

    return router

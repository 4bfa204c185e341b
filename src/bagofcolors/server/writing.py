"""Routes that keep images under the caller's ids. They never touch a file's entry."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Request, Response

from bagofcolors import thumbnails
from bagofcolors.errors import ImageError
from bagofcolors.images.decode import decode
from bagofcolors.indexing.tasks import content_digest
from bagofcolors.results import Item
from bagofcolors.server.replies import Removal, reply
from bagofcolors.server.service import IMAGE_BODY, Service

Id = Annotated[str, Path(min_length=1, max_length=1000, description="Any text of your own.")]


def write_routes(service: Service, writable: bool) -> APIRouter:
    async def require_writable() -> None:
        if not writable:
            raise HTTPException(403, "The server is read-only; start it with --writable.")

    router, index = APIRouter(dependencies=[Depends(require_writable)]), service.index

    def store(name: str, image: bytes) -> Response:
        picture = decode(image, thumbnails.SMALL)  # the index keeps no pixels, so it is now or never
        report = index.add_images([(name, image)], workers=1)
        if report.skipped:
            raise ImageError(report.skipped[0].reason)
        key = content_digest(image).hex()
        thumbnails.remember(key, thumbnails.to_jpeg(picture))
        twins = _as_integers(name)
        replaced = bool(twins and index.remove(ids=twins)) or not report.added
        item = Item(None, name, key, picture.width, picture.height, len(image), True)
        return reply(item, 200 if replaced else 201)

    @router.put(
        "/images/{id:any_text}",
        response_model=Item,
        responses={201: {"model": Item}},
        openapi_extra=IMAGE_BODY,
    )
    async def put_image(request: Request, id: Id) -> Response:
        """Index the image in the body (201), or replace the one with this id (200). Needs --writable."""
        async with service.uploads.receive(request) as image:
            return await service.writing.run(lambda: store(id, image))

    @router.delete("/images/{id:any_text}", response_model=Removal)
    async def delete_image(id: Id) -> Response:
        """Forget the image with this id. Needs --writable."""
        if removed := await service.writing.run(lambda: index.remove(ids=[id, *_as_integers(id)])):
            return reply(Removal(removed))
        raise HTTPException(404, "No image in the index has that id.")

    return router


def _as_integers(name: str) -> list[int]:
    """The library also takes integers as ids, and a URL cannot tell 42 from "42"."""
    return [int(name)] if re.fullmatch("0|-?[1-9][0-9]{0,18}", name) and abs(int(name)) < 1 << 63 else []

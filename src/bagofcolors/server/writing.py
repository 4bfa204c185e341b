"""Routes that keep images under the caller's ids, and metadata. They never touch a file."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response

from bagofcolors import Annotation, ImageError, Item, UsageError
from bagofcolors.server.cursors import placeholder
from bagofcolors.server.parameters import IMAGE_BODY, body, parse_object
from bagofcolors.server.replies import Removal, reply
from bagofcolors.server.service import Service

Id = Annotated[str, Path(min_length=1, max_length=1000, description="Any text of your own.")]
Metadata = Annotated[tuple[str, ...], Query(description="KEY=VALUE, once for each key.")]
NO_SUCH_ID = "No image in the index has that id."


def write_routes(service: Service) -> APIRouter:
    router, index = APIRouter(dependencies=[Depends(service.permissions.require_writing)]), service.index

    def store(name: str, image: bytes, metadata: dict[str, str]) -> Response:
        key = index.preview(image, 1024).key  # which tells why an upload is no picture
        twins = _as_integers(name)
        for twin in twins:  # it is about to go, and must hand its metadata on
            for item in index.items(limit=1, after=placeholder(None, max(twin - 1, 1 - (1 << 63)))):
                metadata = (item.metadata if item.id == twin else {}) | metadata
        report = index.add_images([(name, image, metadata) if metadata else (name, image)], workers=1)
        if report.skipped:
            raise ImageError(report.skipped[0].reason)
        replaced = bool(twins and index.remove(ids=twins)) or not report.added
        if stored := next((item for item in index.items(key=key) if item.id == name), None):
            index.thumbnail(stored, content=image)  # the index keeps only a small preview
            return reply(stored, 200 if replaced else 201)
        raise HTTPException(409, "Another writer has just replaced or removed that image.")

    def describe(name: str, content: bytes) -> Response:
        metadata = parse_object(content)
        ids: list[str | int] = [name, *_as_integers(name)]
        for image in ids:
            if (annotation := index.annotate([(image, metadata)])).updated:
                return reply(annotation)
        raise HTTPException(404, NO_SUCH_ID)

    @router.put(
        "/images/{id:any_text}",
        response_model=Item,
        responses={201: {"model": Item}},
        openapi_extra=IMAGE_BODY,
    )
    async def put_image(request: Request, id: Id, metadata: Metadata = ()) -> Response:
        """Index the image in the body (201), or replace the one with this id (200). Needs --writable."""
        values = _parse_metadata(metadata)
        async with service.uploads.receive(request) as image:
            return await service.writing.run(lambda: store(id, image, values))

    @router.patch(
        "/images/{id:any_text}",
        response_model=Annotation,
        openapi_extra=body("Keys and their values. Null removes a key.", "application/json"),
    )
    async def set_metadata(request: Request, id: Id) -> Response:
        """Set metadata on the image with this id. Keys that are not named stay. Needs --writable."""
        async with service.uploads.receive(request) as content:
            return await service.writing.run(lambda: describe(id, content))

    @router.post(
        "/annotate",
        response_model=Annotation,
        openapi_extra=body("A sheet with a `path` or an `id` column, and a column for each key.", "text/csv"),
    )
    async def annotate(request: Request) -> Response:
        """Set metadata from a CSV sheet, all of it or none, as `boc annotate` does. Needs --writable."""
        async with service.uploads.receive(request) as sheet:
            return await service.writing.run(lambda: reply(index.annotate(sheet)))

    @router.delete("/images/{id:any_text}", response_model=Removal)
    async def delete_image(id: Id) -> Response:
        """Forget the image with this id. Needs --writable."""
        if removed := await service.writing.run(lambda: index.remove(ids=[id, *_as_integers(id)])):
            return reply(Removal(removed))
        raise HTTPException(404, NO_SUCH_ID)

    return router


def _parse_metadata(texts: tuple[str, ...]) -> dict[str, str]:
    metadata: dict[str, str] = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise UsageError(f"Metadata is written KEY=VALUE, such as stock=yes, not {text!r}.")
        if (key := key.strip().lower()) in metadata:
            raise UsageError(f"The key {key!r} is given twice; an image has one value for each key.")
        metadata[key] = value
    return metadata


def _as_integers(name: str) -> list[int]:
    """The library also takes integers as ids, and a URL cannot tell 42 from "42"."""
    return [int(name)] if re.fullmatch("0|-?[1-9][0-9]{0,18}", name) and abs(int(name)) < 1 << 63 else []

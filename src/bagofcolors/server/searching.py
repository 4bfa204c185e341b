"""Routes that ask about pictures: search, palettes and duplicates."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from bagofcolors import photos, thumbnails
from bagofcolors.errors import UsageError
from bagofcolors.images.decode import Region
from bagofcolors.options import Method
from bagofcolors.results import Hit, Item
from bagofcolors.server.replies import Colors, Duplicates, Hits, reply
from bagofcolors.server.service import IMAGE_BODY, Service

K = Annotated[int, Query(ge=1, le=500, description="How many hits.")]
RegionText = Annotated[str | None, Query(description="X,Y,W,H in pixels of the upright, full-size query.")]
Subject = Annotated[bool, Query(description="Discount the backdrop.")]
Palettes = Annotated[bool, Query(description="Give each image its main `colors`.")]


def search_routes(service: Service) -> APIRouter:
    router, index = APIRouter(), service.index

    def by_image(image: bytes | Item, k: int, method: Method, region: str | None) -> list[Hit]:
        if method == "local" and index.features == "color":
            raise UsageError("The index is colour-only; use the method auto or color.")
        return index.search(image, k, method=method, region=_parse_region(region))

    @router.post("/search", response_model=Hits, openapi_extra=IMAGE_BODY)
    async def search_by_upload(
        request: Request,
        k: K = 10,
        method: Method = "auto",
        region: RegionText = None,
        palettes: Palettes = False,
    ) -> Response:
        """Find the same picture, object or scene as the image in the body."""
        async with service.uploads.receive(request) as image:
            return await service.searching.run(
                lambda: reply({"hits": service.listed(by_image(image, k, method, region), palettes)})
            )

    @router.get("/search", response_model=Hits)
    async def search(
        key: Annotated[str | None, Query(description="An indexed image's `key`.")] = None,
        colors: Annotated[str | None, Query(max_length=1000, examples=["#c0392b:60,navy:40"])] = None,
        k: K = 10,
        method: Method = "auto",
        region: RegionText = None,
        subject: Subject = False,
        palettes: Palettes = False,
    ) -> Response:
        """Search by an indexed image, or by weighted colours."""

        def find() -> list[Hit]:
            if colors is not None and key is None and region is None and method == "auto":
                return index.search_colors(colors, k, subject=subject)
            if key is not None and colors is None and not subject:
                copies = service.copies(key)
                return by_image(copies[0] if region is None else _with_pixels(copies), k, method, region)
            raise UsageError("Give `key`, with `method` and `region` if wanted; or `colors`, with `subject`.")

        return await service.searching.run(lambda: reply({"hits": service.listed(find(), palettes, subject)}))

    @router.post("/palette", response_model=Colors, openapi_extra=IMAGE_BODY)
    async def palette_of_upload(request: Request, subject: Subject = False) -> Response:
        """The main colours of the image in the body, and their shares."""
        async with service.uploads.receive(request) as image:
            return reply(Colors(await service.searching.run(lambda: photos.palette(image, subject=subject))))

    @router.get("/palette", response_model=Colors)
    async def palette(key: str, subject: Subject = False) -> Response:
        """The main colours of an indexed image, and their shares."""
        colors = await service.browsing.run(lambda: index.palette(service.copies(key)[0], subject=subject))
        return reply(Colors(colors))

    @router.post("/duplicates", response_model=Duplicates, status_code=202)
    async def find_duplicates() -> Response:
        """Start looking for duplicates, unless that is under way. Nothing is deleted."""
        service.finder.start()
        return reply(Duplicates("running"), 202)

    @router.get("/duplicates", response_model=Duplicates)
    async def duplicates() -> Response:
        """How far the latest run has got, or the groups that it found."""
        return await service.browsing.run(lambda: reply(service.finder.status()))

    return router


def _with_pixels(copies: list[Item]) -> Item:
    if item := next(filter(thumbnails.is_intact, copies), None):
        return item
    raise HTTPException(409, "That image's file is not at hand; to search for a region, upload the image.")


def _parse_region(text: str | None) -> Region | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"A region is four numbers of pixels, X,Y,W,H, not {text!r}.") from None
    return x, y, width, height

"""Pixels and colours for the page to draw. These routes are no part of the API."""

import base64
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from bagofcolors.server.parameters import Page, Time, parse_region
from bagofcolors.server.replies import picture, reply
from bagofcolors.server.service import NOT_AT_HAND, Service

Area = Annotated[int, Query(ge=1, le=8_000_000)]  # pixels; a 4K screen has that many


def preview_routes(service: Service) -> APIRouter:
    router, index = APIRouter(prefix="/page", include_in_schema=False), service.index

    @router.post("/preview")
    async def preview(request: Request, region: str | None = None, area: Area = 2_000_000) -> Response:
        """An upload as the search sees it. Browsers cannot show RAW, HEIC or TIFF themselves."""

        def describe() -> Response:
            seen = vars(index.preview(image, area, parse_region(region))).copy()
            seen["source"] = "data:image/jpeg;base64," + base64.b64encode(seen.pop("jpeg")).decode()
            return reply(seen)

        async with service.uploads.receive(request) as image:
            return await service.browsing.run(describe)

    @router.get("/crop/{key}")
    async def crop(key: str, region: str, area: Area, time: Time = None, page: Page = None) -> Response:
        """A part of an indexed file. It is for judging detail, so nothing is lost to compression."""
        box = parse_region(region)
        png = await service.browsing.run(lambda: index.crop(service.item(key, time, page), box, area))
        if png is None:
            raise HTTPException(409, NOT_AT_HAND)
        return picture(png, "image/png")

    @router.get("/compare")
    async def compare(first: str, second: str) -> Response:
        """Where the second file lies in the first, where the two differ, and their cameras."""
        found = await service.searching.run(lambda: index.compare(service.item(first), service.item(second)))
        if found is None:
            raise HTTPException(
                409, "One of the files is offline, changed or not stored, so they were not compared."
            )
        return reply(found)

    @router.get("/colors")
    async def colors(colors: Annotated[str, Query(max_length=1000)]) -> Response:
        """Typed colours as a search reads them, each with its name and a shade to draw it in."""
        return reply({"colors": await service.browsing.run(lambda: index.read_colors(colors))})

    return router

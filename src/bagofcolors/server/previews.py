"""Pixels and colours for the page to draw. These routes are no part of the API."""

import base64
import re
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response

from bagofcolors.colors.names import find_name
from bagofcolors.colors.swatches import picture_colors
from bagofcolors.colors.targets import Shade
from bagofcolors.colors.typed import parse_colors
from bagofcolors.files.identity import content_digest
from bagofcolors.images import thumbnails
from bagofcolors.images.decode import decode
from bagofcolors.server.parameters import parse_region
from bagofcolors.server.replies import reply
from bagofcolors.server.service import NOT_AT_HAND, Service

Area = Annotated[int, Query(ge=1, le=8_000_000)]  # pixels; a 4K screen has that many


def preview_routes(service: Service) -> APIRouter:
    router, index = APIRouter(prefix="/page", include_in_schema=False), service.index

    @router.post("/preview")
    async def preview(request: Request, region: str | None = None, area: Area = thumbnails.LARGE) -> Response:
        """An upload as the search sees it. Browsers cannot show RAW, HEIC or TIFF themselves."""

        def describe() -> Response:
            picture = decode(image, area, parse_region(region))
            source = "data:image/jpeg;base64," + base64.b64encode(thumbnails.to_jpeg(picture)).decode()
            colors = picture_colors(picture, index.model.palette, subject=False)
            size = {"width": picture.width, "height": picture.height}
            return reply({"source": source, "key": content_digest(image).hex(), "colors": colors} | size)

        async with service.uploads.receive(request) as image:
            return await service.browsing.run(describe)

    @router.get("/crop/{key}")
    async def crop(key: str, region: str, area: Area) -> Response:
        """A part of an indexed file. It is for judging detail, so nothing is lost to compression."""
        box = parse_region(region)
        png = await service.browsing.run(lambda: thumbnails.crop(service.copies(key), box, area))
        if png is None:
            raise HTTPException(409, NOT_AT_HAND)
        return Response(png, media_type="image/png", headers={"Cache-Control": "private, max-age=300"})

    @router.get("/compare")
    async def compare(first: str, second: str) -> Response:
        """Where the second file lies in the first, where the two differ, and their cameras."""

        def examine() -> Response:
            from bagofcolors.duplicates.viewing import differences
            from bagofcolors.images.inventory import read_camera

            one, other = (str(service.intact(key).path) for key in (first, second))
            found = differences(one, other) if first != second else None
            return reply(
                {
                    "corners": found and found.corners,
                    "differences": found.boxes if found else (),
                    "cameras": [read_camera(one), read_camera(other)],
                }
            )

        return await service.searching.run(examine)

    @router.get("/colors")
    async def colors(colors: Annotated[str, Query(max_length=1000)]) -> Response:
        """Typed colours as a search reads them, each with its name and a shade to draw it in."""

        def read() -> Response:
            terms, palette, mix = parse_colors(colors), index.model.palette, []
            names = {
                find_name(name): name for name in re.findall(r"[a-z](?:[a-z\s_-]*[a-z])?", colors.lower())
            }
            for term in terms:
                if isinstance(target := term.target, Shade):
                    name = shade = f"#{bytes(target.rgb).hex()}"
                else:
                    typical = palette.rgb[target.affinity(palette).argmax()]
                    name, shade = names[target], f"#{bytes(map(int, typical)).hex()}"
                mix.append({"color": name, "hex": shade, "share": term.share})
            return reply({"colors": mix})

        return await service.browsing.run(read)

    return router

"""Routes that show what the index holds."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from bagofcolors import thumbnails
from bagofcolors.results import Info
from bagofcolors.server.replies import Health, Images, reply
from bagofcolors.server.searching import Palettes
from bagofcolors.server.service import Service


def browse_routes(service: Service) -> APIRouter:
    router, index = APIRouter(), service.index

    @router.get("/health", response_model=Health)
    async def health() -> Response:
        """Answers at once, however busy the server is. Needs no token."""
        return reply(Health(True))

    @router.get("/info", response_model=Info)
    async def info() -> Response:
        """What the index holds."""
        return reply(await service.browsing.run(index.info))

    @router.get("/images", response_model=Images)
    async def images(
        offset: Annotated[int, Query(ge=0, le=1 << 40)] = 0,
        limit: Annotated[int, Query(ge=1, le=500)] = 100,
        key: Annotated[str | None, Query(description="Only the images with this content.")] = None,
        palettes: Palettes = False,
    ) -> Response:
        """The indexed images, by path and then by id."""
        return await service.browsing.run(
            lambda: reply({"images": service.listed(index.items(offset, limit, key=key), palettes)})
        )

    @router.get(
        "/thumbnails/{key}", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
    )
    async def thumbnail(key: str, large: bool = False) -> Response:
        """An upright sRGB JPEG of at most 0.2 megapixels, or 2 if `large` and the file is at hand."""
        jpeg = await service.browsing.run(lambda: thumbnails.thumbnail(key, service.copies(key), large))
        if jpeg is None:
            raise HTTPException(404, "That image's file is not at hand, and no thumbnail of it is cached.")
        # A key's picture never changes, but a large one may be a stand-in until the drive is back.
        lifetime = 300 if large else 86400
        return Response(
            jpeg, media_type="image/jpeg", headers={"Cache-Control": f"private, max-age={lifetime}"}
        )

    return router

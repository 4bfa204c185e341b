"""Routes that show what the index holds."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Response

from bagofcolors import Info
from bagofcolors.server.cursors import cursor_after, item_before
from bagofcolors.server.parameters import Offset, Page, Palettes, Taken, Time, Under, Where
from bagofcolors.server.replies import Fields, Images, Success, picture, reply
from bagofcolors.server.service import Service


def browse_routes(service: Service) -> APIRouter:
    router, index = APIRouter(), service.index

    @router.get("/health", response_model=Success)
    async def health() -> Response:
        """Answers at once, however busy the server is. Needs no token."""
        return reply(Success(True))

    @router.get("/info", response_model=Info)
    async def info() -> Response:
        """What the index holds."""
        return reply(await service.browsing.run(index.info))

    @router.get("/images", response_model=Images)
    async def images(
        offset: Offset = 0,
        limit: Annotated[int, Query(ge=1, le=500)] = 100,
        key: Annotated[str | None, Query(description="Only the images with this content.")] = None,
        after: Annotated[str | None, Query(description="The `next` of the page before.")] = None,
        under: Under = (),
        taken: Taken = (),
        where: Where = (),
        palettes: Palettes = False,
    ) -> Response:
        """The indexed images, by path and then by id."""

        def page() -> Response:
            start, filters = (
                None if after is None else item_before(after),
                service.filters(under, taken, where),
            )
            items = index.items(offset, limit, key=key, after=start, **filters)
            following = cursor_after(items[-1]) if len(items) == limit else None
            return reply({"images": service.listed(items, palettes), "next": following})

        return await service.browsing.run(page)

    @router.get("/fields", response_model=Fields)
    async def fields(values: Annotated[int, Query(ge=0, le=500)] = 20) -> Response:
        """Each key of the metadata, with its commonest `values` and the number of images that have each."""
        return reply(Fields(await service.browsing.run(lambda: index.fields(values))))

    @router.get(
        "/thumbnails/{key}", response_class=Response, responses={200: {"content": {"image/jpeg": {}}}}
    )
    async def thumbnail(key: str, large: bool = False, time: Time = None, page: Page = None) -> Response:
        """An upright sRGB JPEG of at most 0.2 megapixels, or 2 if `large` and the file is at hand."""
        jpeg = await service.browsing.run(lambda: index.thumbnail(service.item(key, time, page), large=large))
        if jpeg is None:
            raise HTTPException(404, "That image's file is not at hand, and the index has no preview of it.")
        return picture(jpeg, "image/jpeg")

    return router

"""The page's files, and the two routes that only it uses. These are no part of the API."""

import base64
from importlib import resources

from fastapi import APIRouter, HTTPException, Request, Response

from bagofcolors import thumbnails
from bagofcolors.colors.swatches import picture_colors
from bagofcolors.images.decode import decode
from bagofcolors.server.guard import cookie_for
from bagofcolors.server.replies import reply
from bagofcolors.server.service import Service

# Not `mimetypes`: Windows may call a script text/plain, which browsers refuse to run.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def page_routes(service: Service, token: str | None) -> APIRouter:
    router = APIRouter(include_in_schema=False)
    files = {
        file.name: (file.read_bytes(), media_type)
        for file in (resources.files("bagofcolors.server") / "static").iterdir()
        if (media_type := _TYPES.get(file.name.rpartition(".")[2]))
    }

    @router.get("/")
    async def home() -> Response:
        return await static("index.html")

    @router.get("/static/{name}")
    async def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        content, media_type = files[name]
        return Response(content, media_type=media_type, headers={"Cache-Control": "no-cache"})

    @router.post("/page/sign-in")
    async def sign_in(request: Request) -> Response:
        """The guard has checked the token by now."""
        response = reply({})
        if token:
            secure = request.headers.get("origin", "").startswith("https:")
            response.set_cookie(*cookie_for(token), httponly=True, samesite="strict", secure=secure)
        return response

    @router.post("/page/preview")
    async def preview(request: Request) -> Response:
        """An upload as the search sees it. Browsers cannot show RAW, HEIC or TIFF themselves."""

        def describe() -> Response:
            picture = decode(image, thumbnails.LARGE)
            source = "data:image/jpeg;base64," + base64.b64encode(thumbnails.to_jpeg(picture)).decode()
            colors = picture_colors(picture, service.index.model.palette, subject=False)
            return reply(
                {"source": source, "width": picture.width, "height": picture.height, "colors": colors}
            )

        async with service.uploads.receive(request) as image:
            return await service.browsing.run(describe)

    return router

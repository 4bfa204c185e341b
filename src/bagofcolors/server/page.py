"""The page's files, and its session with the server. These routes are no part of the API."""

from importlib import resources

from fastapi import APIRouter, HTTPException, Request, Response

from bagofcolors.channels.semantic import SemanticChannel
from bagofcolors.server import limits
from bagofcolors.server.guard import NO_TOKEN, bears, cookie_for
from bagofcolors.server.replies import reply
from bagofcolors.server.service import Service

# Not `mimetypes`: Windows may call a script text/plain, which browsers refuse to run.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def page_routes(service: Service) -> APIRouter:
    router, permissions = APIRouter(include_in_schema=False), service.permissions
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

    @router.get("/page/setup")
    async def setup() -> Response:
        """What the index holds and the server allows, so that the page offers only what will work."""
        info = await service.browsing.run(service.index.info)
        return reply(
            {
                "images": info.images,
                "offline": info.offline,
                "features": info.features,
                "words": SemanticChannel.name in info.channels,
                "without_words": info.images - info.channels.get(SemanticChannel.name, 0),
                "token": bool(permissions.token),
                "review": permissions.allows_review,
                "set_aside": permissions.set_aside and str(permissions.set_aside),
                "upload_bytes": limits.UPLOAD_BYTES,
            }
        )

    @router.post("/page/sign-in")
    async def sign_in(request: Request) -> Response:
        response = reply({})
        if token := permissions.token:
            if not bears(request, token):
                raise HTTPException(401, NO_TOKEN)
            secure = request.headers.get("origin", "").startswith("https:")
            response.set_cookie(*cookie_for(token), httponly=True, samesite="strict", secure=secure)
        return response

    @router.post("/page/sign-out")
    async def sign_out() -> Response:
        response = reply({})
        if permissions.token:
            response.delete_cookie(cookie_for(permissions.token)[0], httponly=True, samesite="strict")
        return response

    return router

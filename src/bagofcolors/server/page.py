"""The page's files, and its session with the server. These routes are no part of the API."""

import os
import shlex
import subprocess
from importlib import resources

from fastapi import APIRouter, HTTPException, Request, Response

from bagofcolors.server import limits
from bagofcolors.server.guard import NO_TOKEN
from bagofcolors.server.replies import reply
from bagofcolors.server.service import Service
from bagofcolors.server.sessions import cookie_name

# Not `mimetypes`: Windows may call a script text/plain, which browsers refuse to run.
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def page_routes(service: Service) -> APIRouter:
    router, permissions = APIRouter(include_in_schema=False), service.permissions
    index, sessions = service.index, permissions.sessions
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
        """What the index holds and the server allows. The page asks again and again, to stay true."""
        revision, info = await service.browsing.run(lambda: (index.revision, service.info()))
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return reply(
            {
                "revision": revision,
                "images": info.images,
                "offline": info.offline,
                "roots": info.roots,
                "features": info.features,
                "words": "semantic" in info.channels,
                "without_words": info.images - info.channels.get("semantic", 0),
                "add_words": join(["boc", "index", "--semantic", "--db", str(index.path)]),
                "token": bool(sessions),
                "review": permissions.allows_review,
                "set_aside": permissions.set_aside and str(permissions.set_aside),
                "upload_bytes": limits.UPLOAD_BYTES,
            }
        )

    @router.post("/page/sign-in")
    async def sign_in(request: Request) -> Response:
        if not sessions:
            return reply({})
        if not sessions.may_write(request):
            raise HTTPException(401, NO_TOKEN)
        cookie, secret = sessions.begin(request)
        response, secure = reply({"pass": secret}), request.headers.get("origin", "").startswith("https:")
        response.set_cookie(cookie_name(request), cookie, httponly=True, samesite="strict", secure=secure)
        return response

    @router.post("/page/sign-out")
    async def sign_out(request: Request) -> Response:
        response = reply({})
        if sessions:
            sessions.end(request)
            response.delete_cookie(cookie_name(request), httponly=True, samesite="strict")
        return response

    return router

"""Indexed videos as they are, for a browser to play from any moment."""

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse

from bagofcolors.server.service import NOT_AT_HAND, Service

# By content, as everywhere. A browser may try whatever is named a video, but must never run it as a page.
_SIGNATURES = [(4, b"ftyp", "video/mp4"), (0, b"\x1a\x45\xdf\xa3", "video/webm"), (0, b"OggS", "video/ogg")]


def video_routes(service: Service) -> APIRouter:
    router = APIRouter()

    def respond(key: str) -> Response:
        if (item := service.item(key)).duration is None:
            raise HTTPException(404, "That key is not a video's.")
        if not (path := service.index.locate(item)):
            raise HTTPException(409, NOT_AT_HAND)
        with open(path, "rb") as file:
            head = file.read(8)
        kinds = (kind for start, signature, kind in _SIGNATURES if head.startswith(signature, start))
        return FileResponse(path, media_type=next(kinds, "application/octet-stream"))

    @router.get("/videos/{key}", response_class=Response, responses={200: {"content": {"video/*": {}}}})
    async def video(key: str) -> Response:
        """The file of an indexed video, or the `Range` of it that is asked for."""
        return await service.browsing.run(lambda: respond(key))

    return router

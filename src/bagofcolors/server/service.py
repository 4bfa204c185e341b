"""What the routes share: the index, the threads that work on it, and the uploads in memory."""

import os
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any

from fastapi import HTTPException, Request, Response

from bagofcolors import Hit, Index, Info, Item, UsageError
from bagofcolors.server.finder import DuplicateFinder
from bagofcolors.server.limits import Lane, Uploads
from bagofcolors.server.parameters import is_path
from bagofcolors.server.permissions import Permissions
from bagofcolors.server.replies import reply

CORES = os.cpu_count() or 1
NOT_AT_HAND = "That image's file is offline, changed or not stored, so its pixels cannot be read."


class Service:
    def __init__(self, index: Index, permissions: Permissions) -> None:
        self.index, self.permissions = index, permissions
        self.uploads = Uploads()
        self.searching = Lane("search", CORES)
        self.browsing = Lane("browse", CORES + 2)  # these wait for the disk
        self.writing = Lane("write", 1)
        self.planning = Lane("plan", 1)
        self.streaming, self.is_streaming = Lane("stream", 1), False
        self.finder = DuplicateFinder(index)
        self._info: tuple[str, Info] | None = None

    async def change(self, request: Request, work: Callable[[bytes], object]) -> Response:
        """Answer with what `work` makes of the body. It changes what is a duplicate."""

        def run() -> Response:
            try:
                return reply(work(content))
            finally:  # a failure may come after some files have moved
                self.finder.forget()

        async with self.uploads.receive(request) as content:
            return await self.writing.run(run)

    def info(self) -> Info:
        """Counted again only when the index has changed."""
        revision, known = self.index.revision, self._info
        if not known or known[0] != revision:
            known = self._info = revision, self.index.info()
        return known[1]

    def item(self, key: str, time: float | None = None, page: int | None = None) -> Item:
        """An indexed image with this content, or that frame or page of it."""
        if not (items := self.index.items(limit=1, key=key)):
            raise HTTPException(404, "No image in the index has that key; it may have been removed.")
        if time is None and page is None:
            return items[0]
        if (time is not None and items[0].duration is None) or (
            page is not None and page > (items[0].pages or 0)
        ):
            raise UsageError("`time` goes with a video, and `page` with a document that has that page.")
        return Hit(**vars(items[0]), score=0, time=time, page=page)

    def folders(self, paths: Iterable[str]) -> list[str]:
        """Only the index's own, or a request could learn which other folders the machine has."""
        folders = list(paths)
        for folder in folders:
            path = PurePath(folder)
            is_plain = is_path(folder) and os.pardir not in path.parts
            if not (is_plain and any(map(path.is_relative_to, self.info().roots))):
                raise UsageError(f"{folder!r:.200} is in none of the indexed folders; give its whole path.")
        return folders

    def filters(self, under: Iterable[str], taken: Iterable[str], where: Iterable[str]) -> dict[str, Any]:
        """As the library takes them."""
        folders = self.folders(under)
        for folder in folders:
            if not os.path.exists(folder) and not self.index.items(limit=1, under=folder):  # nor offline
                raise UsageError(f"There is no folder {folder}; check its spelling.")
        return {"under": folders or None, "taken": list(taken) or None, "where": list(where) or None}

    def listed(self, items: Iterable[Item], palettes: bool, subject: bool = False) -> list[dict[str, Any]]:
        return [
            vars(item) | ({"colors": self.index.palette(item, subject=subject)} if palettes else {})
            for item in items
        ]

    def close(self) -> None:
        self.finder.stop()
        for lane in (self.searching, self.browsing, self.writing, self.planning, self.streaming):
            lane.close()

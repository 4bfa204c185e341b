"""What the routes share: the index, the threads that work on it, and the uploads in memory."""

from collections.abc import Iterable
from typing import Any

from fastapi import HTTPException

from bagofcolors.index import Index
from bagofcolors.results import Item
from bagofcolors.server.duplicates import DuplicateFinder
from bagofcolors.server.limits import Lane, Uploads
from bagofcolors.threads import cores

# FastAPI cannot tell from a route that streams its body what the body is.
IMAGE_BODY = {
    "requestBody": {
        "description": "The bytes of an image file.",
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class Service:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.uploads = Uploads()
        self.searching = Lane("search", cores())
        self.browsing = Lane("browse", cores() + 2)  # these wait for the disk
        self.writing = Lane("write", 1)
        self.finder = DuplicateFinder(index)

    def copies(self, key: str) -> list[Item]:
        """The indexed images with this content. Their paths are the only ones that the server opens."""
        if items := self.index.items(key=key):
            return items
        raise HTTPException(404, "No image in the index has that key; it may have been removed.")

    def listed(self, items: Iterable[Item], palettes: bool, subject: bool = False) -> list[dict[str, Any]]:
        return [
            vars(item) | ({"colors": self.index.palette(item, subject=subject)} if palettes else {})
            for item in items
        ]

    def close(self) -> None:
        self.finder.stop()
        for lane in (self.searching, self.browsing, self.writing):
            lane.close()

"""What the routes share: the index, the threads that work on it, and the uploads in memory."""

from collections.abc import Iterable
from typing import Any, cast

from fastapi import HTTPException

from bagofcolors.channels.registry import open_channels
from bagofcolors.channels.semantic import SemanticChannel
from bagofcolors.core.results import Item
from bagofcolors.core.threads import cores
from bagofcolors.facade.index import Index
from bagofcolors.images import thumbnails
from bagofcolors.server.finder import DuplicateFinder
from bagofcolors.server.limits import Lane, Uploads
from bagofcolors.server.permissions import Permissions

NOT_AT_HAND = "That image's file is offline, changed or not stored, so its pixels cannot be read."


class Service:
    def __init__(self, index: Index, permissions: Permissions) -> None:
        self.index, self.permissions = index, permissions
        self.uploads = Uploads()
        self.searching = Lane("search", cores())
        self.browsing = Lane("browse", cores() + 2)  # these wait for the disk
        self.writing = Lane("write", 1)
        self.streaming, self.is_streaming = Lane("stream", 1), False
        self.finder = DuplicateFinder(index)

    def copies(self, key: str) -> list[Item]:
        """The indexed images with this content. Their paths are the only ones that the server opens."""
        if items := self.index.items(key=key):
            return items
        raise HTTPException(404, "No image in the index has that key; it may have been removed.")

    def intact(self, key: str) -> Item:
        """A file that still holds this content."""
        if item := next(filter(thumbnails.is_intact, self.copies(key)), None):
            return item
        raise HTTPException(409, NOT_AT_HAND)

    def understands_words(self) -> bool:
        return SemanticChannel.name in self.index._folder.setup.channels  # `info` would count the images too

    def warning_about(self, text: str) -> str | None:
        """The library gives this through `warnings`, which cannot be caught for one thread alone."""
        channel = open_channels(self.index._folder.setup.channels, self.index.model)[SemanticChannel.name]
        return cast(SemanticChannel, channel).warning(text)

    def listed(self, items: Iterable[Item], palettes: bool, subject: bool = False) -> list[dict[str, Any]]:
        return [
            vars(item) | ({"colors": self.index.palette(item, subject=subject)} if palettes else {})
            for item in items
        ]

    def close(self) -> None:
        self.finder.stop()
        for lane in (self.searching, self.browsing, self.writing, self.streaming):
            lane.close()

"""Photo files, told apart by content as an index tells them apart."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.core.threads import in_order
from bagofcolors.features import histogram
from bagofcolors.files.identity import content_digest
from bagofcolors.images.decode import Picture, decode


class Album:
    """A row for each distinct content. It also serves as `training.Photos`."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = list(files)
        self.digests = [content_digest(file) for file in self.files]
        self.key = hashlib.sha256(b"".join(self.digests)).hexdigest()
        self.paths: dict[bytes, list[str]] = {}
        for digest, file in zip(self.digests, self.files, strict=True):
            self.paths.setdefault(digest, []).append(file)
        self.distinct = [paths[0] for paths in self.paths.values()]

    def __len__(self) -> int:
        return len(self.files)

    @cached_property
    def small(self) -> dict[str, Picture]:
        """Kept in memory, since every palette counts these same pixels."""
        pictures = in_order(lambda file: decode(file, histogram.PIXELS), self.files)
        return dict(zip(self.files, pictures, strict=True))

    def map(self, _stage: str, area: int, work: Callable[[int, Picture], object]) -> Iterator:
        if area == histogram.PIXELS:
            return map(work, range(len(self)), self.small.values())
        return in_order(lambda number: work(number, decode(self.files[number], area)), range(len(self)))


def readable(files: list[str]) -> list[str]:
    """Photos gathered from the web include a few broken files."""

    def opens(file: str) -> bool:
        with suppress(ImageError, MissingExtraError):
            return bool(decode(file, 64))
        return False

    return [file for file, good in zip(files, in_order(opens, files), strict=True) if good]

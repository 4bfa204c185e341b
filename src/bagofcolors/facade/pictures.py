"""The methods of `Index` that give pixels and colours to draw."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.core.parts import FilePart
from bagofcolors.core.results import Corners, Hit, Item, Swatch
from bagofcolors.facade.base import IndexBase
from bagofcolors.files.identity import content_digest, is_unchanged, is_untouched, status_if_holds
from bagofcolors.files.status import Found, examine
from bagofcolors.store.entries import locate_key

if TYPE_CHECKING:
    from bagofcolors.images.decode import ImageSource, Picture, Region

SMALL = 200_000  # pixels: a grid's tile on a dense screen
LARGE = 2_000_000  # half of a screen; too many bytes to keep for every photo


@dataclass(frozen=True)
class Preview:
    """Any picture as a search sees it."""

    jpeg: bytes
    key: str
    width: int  # of the whole picture, upright and full size
    height: int
    colors: list[Swatch]
    warning: str | None  # what was wrong with a file that could be read all the same


@dataclass(frozen=True)
class Comparison:
    """Two files side by side, in the first's upright full-size pixels."""

    corners: Corners | None  # the second's, clockwise from its top left; None if the two do not line up
    differences: tuple[tuple[float, float, float, float], ...]  # x, y, w, h; the largest first
    cameras: tuple[str | None, str | None]


@dataclass(frozen=True)
class Tint:
    """One colour of a typed mix."""

    color: str  # its name or hex code
    hex: str  # a shade to draw it in
    share: float


class PictureMethods(IndexBase):
    def locate(self, item: Item) -> str | None:
        """The path of an indexed file that holds `item`'s content now; None if none is at hand."""
        return next((os.fsdecode(path) for path, _ in self._intact_files(item)), None)

    def thumbnail(self, item: Item, *, large: bool = False, content: bytes | None = None) -> bytes | None:
        """An upright sRGB JPEG of an indexed image, or None if there is nothing to make one from.

        It comes from the cache, from a file that is at hand, or else from the index's own small preview.

        Args:
            item: An item or a hit of this index. A hit inside a file gives its frame or page.
            large: Up to 2 megapixels in place of 0.2, if a file is at hand.
            content: The bytes that were added under the item's id. Their thumbnail is then cached.

        >>> index.thumbnail(index.items()[0])[:2].hex()
        'ffd8'
        """
        from bagofcolors.images import thumbnails
        from bagofcolors.images.decode import decode

        with self._folder.catalog() as catalog:
            if not locate_key(catalog, item.key):
                return None
        part, area = _part_of(item), LARGE if large else SMALL
        cached = thumbnails.cached(item.key, part)
        if cached and not large:
            return cached
        is_own = content is not None and content_digest(content).hex() == item.key
        if picture := decode(content, area) if content and is_own else self._read(item, area):
            jpeg = thumbnails.to_jpeg(picture.pixels)
            if not large:
                thumbnails.remember(item.key, jpeg, part)
            return jpeg
        return cached or self._stored_preview(item)

    def crop(self, item: Item, region: "Region | None", area: int = LARGE) -> bytes | None:
        """A `region` of `item`'s file, as a PNG of at most `area` pixels; None if no file is at hand."""
        from bagofcolors.images import thumbnails

        picture = self._read(item, area, region)
        return thumbnails.to_png(picture.pixels) if picture else None

    def compare(self, first: Item, second: Item) -> Comparison | None:
        """Where `second` lies in `first`, and where they differ; None if either file is not at hand."""
        from bagofcolors.containers.metadata import read_camera
        from bagofcolors.duplicates.viewing import differences

        if not (one := self.locate(first)) or not (other := self.locate(second)):
            return None
        cameras = read_camera(one), read_camera(other)
        if first.key == second.key:
            return Comparison(None, (), cameras)
        found = differences(one, other)
        return Comparison(found.corners, found.boxes, cameras)

    def preview(self, image: "ImageSource", area: int = SMALL, region: "Region | None" = None) -> Preview:
        """Any `image`, or a `region` of it, as a search sees it, in at most `area` pixels."""
        from bagofcolors.colors.swatches import picture_colors
        from bagofcolors.images import thumbnails
        from bagofcolors.images.decode import decode

        source = os.path.expanduser(image) if isinstance(image, str | os.PathLike) else image
        picture = decode(source, area, region)
        colors = picture_colors(picture, self._folder.model.palette, subject=False)
        jpeg, key = thumbnails.to_jpeg(picture.pixels), content_digest(source).hex()
        return Preview(jpeg, key, picture.width, picture.height, colors, picture.warning)

    def read_colors(self, colors: str) -> list[Tint]:
        """Typed `colors` as a search reads them.

        >>> [(tint.color, tint.share) for tint in index.read_colors("Dark Green 3, #f00")]
        [('dark green', 0.75), ('#ff0000', 0.25)]
        """
        from bagofcolors.colors.names import find_name
        from bagofcolors.colors.targets import Shade
        from bagofcolors.colors.typed import parse_colors

        terms, palette, tints = parse_colors(colors), self._folder.model.palette, []
        typed = re.findall(r"[a-z](?:[a-z\s_-]*[a-z])?", re.sub(r"\band\b", ",", colors.lower()))
        names = {find_name(name): name for name in typed}
        for term in terms:
            if isinstance(target := term.target, Shade):
                name = shade = f"#{bytes(target.rgb).hex()}"
            else:
                typical = palette.rgb[target.affinity(palette).argmax()]
                shade = f"#{bytes(map(int, typical)).hex()}"
                name = names.get(target, shade)
            tints.append(Tint(name, shade, term.share))
        return tints

    def _stored_preview(self, item: Item) -> bytes | None:
        from bagofcolors.images import thumbnails
        from bagofcolors.ranking.corpus import Corpus
        from bagofcolors.search.parts import nearest_row

        with self._folder.reading() as (catalog, snapshot):
            if not (first := locate_key(catalog, item.key)):
                return None
            corpus, ref = Corpus(snapshot), nearest_row(item, catalog, snapshot, first)
            return thumbnails.to_jpeg(corpus.pixels(ref)) if corpus.description(ref).preview else None

    def _intact_files(self, item: Item) -> Iterator[tuple[bytes, Found]]:
        """The item gives only its key, so no file but an indexed one is ever opened."""
        with self._folder.catalog() as catalog:
            if not locate_key(catalog, item.key):
                return
            digest = bytes.fromhex(item.key)
            files = [file for online in (True, False) for file in catalog.files_with(digest, online, -1)]
        for path, known in sorted(files, key=lambda file: os.fsdecode(file[0]) != item.path):
            with suppress(OSError):
                now = examine(path)
                if is_untouched(now, known) or _still_holds(path, digest, now):
                    yield path, now

    def _read(self, item: Item, area: int, region: "Region | None" = None) -> "Picture | None":
        from bagofcolors.images.decode import decode
        from bagofcolors.search.parts import pixels_of

        for path, found in self._intact_files(item):
            with suppress(ImageError, MissingExtraError):
                picture = decode(pixels_of(replace(item, path=os.fsdecode(path))), area, region)
                if is_unchanged(path, found):  # or the pixels may not be those that were indexed
                    return picture
        return None


def _part_of(item: Item) -> FilePart | None:
    if isinstance(item, Hit) and (item.time is not None or item.page is not None):
        return FilePart(item.time, item.page)
    return None


@lru_cache(maxsize=256)
def _still_holds(path: bytes, digest: bytes, status: Found) -> bool:
    """Remembered, since a player asks for a video many times, and each would hash all of it."""
    return status_if_holds(path, digest) == status

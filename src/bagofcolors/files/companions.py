"""Files of one folder that are one thing: a photo or a video, its sidecars, its Live Photo video, its RAW."""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from bagofcolors.containers import formats
from bagofcolors.containers.media import named_like_video
from bagofcolors.files.listings import Listings
from bagofcolors.files.sidecars import SidecarNames

Role = Literal["picture", "RAW file", "video", "sidecar", "file"]

_SOURCE_CODE = b"mod", b"mts"  # in capitals, these are a camcorder's videos
_SIDECARS = b"aae acr arp cos dop json lrf modd moff nksc on1 pp3 srt thm txt wav xml xmp yaml yml"


def role_of(name: bytes) -> Role:
    """By the extension alone."""
    _, dot, extension = name.rpartition(b".")
    return _role(extension.lower()) if dot and extension not in _SOURCE_CODE else "file"


@lru_cache(maxsize=1024)
def _role(extension: bytes) -> Role:
    name = "any." + os.fsdecode(extension)
    if formats.named_like_image(name):
        return "RAW file" if formats.named_like_raw(name) else "picture"
    return "video" if named_like_video(name) else "sidecar" if extension in _SIDECARS.split() else "file"


def is_media(name: bytes) -> bool:
    return role_of(name) in ("picture", "RAW file", "video")


def stems(name: bytes) -> Iterator[bytes]:
    """What a file may be named after, the longest first: a.jpg.xmp after a.jpg, or else after a."""
    stem = name.lower()
    while stem:
        yield stem
        if (short := stem.removesuffix(b"_hevc").replace(b"img_o", b"img_", 1)) != stem:
            yield short  # Apple's IMG_1_HEVC.MOV and IMG_O1.AAE
        stem = stem.rpartition(b".")[0]


class Companions:
    def __init__(self, listings: Listings | None = None) -> None:
        self._listings = Listings() if listings is None else listings
        self._links: dict[bytes, dict[bytes, set[bytes]]] = {}

    def of(self, path: bytes) -> list[bytes]:
        """The other files that are one thing with this one, in order of name."""
        folder, name = os.path.split(path)
        if folder not in self._links:
            self._links[folder] = _links(self._listings[folder].files)
        links, reached, waiting = self._links[folder], {name}, [name]
        while waiting:
            new = links.get(waiting.pop(), set()) - reached
            reached |= new
            waiting += new
        return [os.path.join(folder, other) for other in sorted(reached - {name})]


def belongs(companion: bytes) -> str:
    name = os.path.basename(companion)
    return f"The {role_of(name)} {os.fsdecode(name)} belongs with it."


def _links(names: frozenset[bytes]) -> dict[bytes, set[bytes]]:
    """For each name, those that it is directly joined to. Two plain pictures of one stem are not."""
    followers = [name for name in names if role_of(name) != "picture"]
    if not followers:
        return {}
    leaders, links = defaultdict(list), defaultdict(set)
    for name in filter(is_media, names):
        for key in {name.lower(), name.lower().rpartition(b".")[0]}:
            leaders[key].append(name)
    sidecars = SidecarNames(followers)
    pairs = [(name, sidecar) for name in filter(is_media, names) for sidecar in sidecars.of(name)]
    for name in followers:
        for stem in stems(name):
            if found := [leader for leader in leaders.get(stem, ()) if role_of(leader) != role_of(name)]:
                pairs += [(leader, name) for leader in found]
                break
    for first, second in pairs:
        links[first].add(second)
        links[second].add(first)
    return dict(links)

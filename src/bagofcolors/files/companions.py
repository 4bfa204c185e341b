"""Files that must stay where they are, however spare their pixels, because others belong with them."""

import os
from collections import defaultdict

from bagofcolors.containers import formats
from bagofcolors.files import libraries

_VIDEOS = (b".mov", b".mp4")


class Companions:
    """Lists each folder once, so it is for one run only."""

    def __init__(self) -> None:
        self._folders: dict[bytes, dict[bytes, list[bytes]]] = {}

    def why_kept(self, path: bytes) -> str | None:
        """A sentence on what ties this file to its place, if anything does."""
        if libraries.in_library(path):
            return "It is inside another program's library."
        folder, name = os.path.split(path)
        stem = os.path.splitext(name)[0].lower()
        try:
            by_stem = self._by_stem(folder)
        except OSError:
            return "Its folder cannot be listed, so it may have a sidecar."
        # Apple names the record of an edit IMG_O1234.AAE.
        for other in sorted(by_stem.get(stem, []) + by_stem.get(stem.replace(b"img_", b"img_o", 1), [])):
            shown = os.fsdecode(other)
            if other.lower().endswith(_VIDEOS):
                return f"The video {shown} belongs with it."
            if not formats.named_like_image(shown) and other != name:
                return f"The sidecar {shown} belongs with it."
            if formats.named_like_raw(shown) != formats.named_like_raw(os.fsdecode(name)):
                return f"It is one of a pair with {shown}."
        return None

    def _by_stem(self, folder: bytes) -> dict[bytes, list[bytes]]:
        """Each file's name under all that comes before any of its dots: a.jpg.xmp is under a and a.jpg."""
        if folder not in self._folders:
            names = defaultdict(list)
            with os.scandir(folder) as entries:
                for name in (entry.name for entry in entries if not entry.is_dir()):
                    stem = name.lower()
                    while stem := stem.rpartition(b".")[0]:
                        names[stem].append(name)
            self._folders[folder] = dict(names)
        return self._folders[folder]


def why_kept(path: bytes) -> str | None:
    """The same for one file, as its folder is now."""
    return Companions().why_kept(path)

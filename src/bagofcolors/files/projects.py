"""Folders in which programs find pictures by their paths: working trees, bundles and data sets."""

import os
import re
from functools import cache
from itertools import pairwise

from bagofcolors.files import libraries
from bagofcolors.files.listings import Listings
from bagofcolors.files.names import folded
from bagofcolors.files.paths import lineage

_VERSION_CONTROL = (b".git", b".hg", b".svn", b".bzr", b".jj", b".dvc")
_BUNDLE = re.compile(
    r".+\.(app|appex|bundle|framework|plugin|xcassets|imageset|iconset|appiconset|rtfd|pages|key|numbers"
    r"|textbundle|scriv|fcpbundle|imovielibrary)|node_modules|(site|dist)-packages|steamapps|video_ts|bdmv|wp-content"
    r"|program files( \(x86\))?|(drawable|mipmap)-\w*dpi(-v\d+)?"
)
# A folder with one of these names, beside one with another of the same line, is part of a data set.
_PARTS = (
    re.compile(r"(train|test|val)(ing|id|idation)?([_ -]?(set|data|images|\d+))?"),
    re.compile(r"(?:jpeg)?(im)(?:age|g)s?|(mask|label|annotation|ground_?truth)s?"),
)
_DATA_SET = re.compile(r"(?<![a-z])(data[ _-]?sets?|labell?ed)(?![a-z])")


class Projects:
    """Questions about folders, each answered once, so it is for one run only."""

    def __init__(self, listings: Listings) -> None:
        self._listings = listings
        self.program = cache(self._program)
        self.working_tree = cache(self._working_tree)
        self.data_set = cache(self._data_set)
        self._git_index = cache(_git_index)

    def _program(self, folder: bytes) -> str | None:
        """A sentence, if the folder is inside something that another program looks after."""
        if libraries.in_library(os.path.join(folder, b"any")):
            return "It is inside another program's library."
        names = (os.path.basename(above) for above in lineage(folder))
        bundle = next((name for name in names if _BUNDLE.fullmatch(folded(name))), None)
        return f"It is inside {os.fsdecode(bundle)}, which belongs to a program." if bundle else None

    def around_bundle(self, folder: bytes) -> bytes | None:
        """The folder that holds the outermost bundle, and with it whatever uses that. None in a library."""
        if libraries.in_library(os.path.join(folder, b"any")):
            return None
        bundles = [above for above in lineage(folder) if _BUNDLE.fullmatch(folded(os.path.basename(above)))]
        return os.path.dirname(bundles[-1]) if bundles else None

    def _working_tree(self, folder: bytes) -> bytes | None:
        """The top of the folder under version control that this one lies in."""
        above = lineage(folder)
        for below, top in zip([None, *above], above, strict=False):
            systems = [name for name in _VERSION_CONTROL if os.path.lexists(os.path.join(top, name))]
            # A home folder may be in git for its settings alone.
            tracked = self._git_index(top) if below and below.isascii() and systems == [b".git"] else None
            if systems and not (below and tracked and os.path.basename(below).lower() + b"/" not in tracked):
                return top
        return None

    def _data_set(self, folder: bytes) -> bytes | None:
        """The top of the data set whose splits, classes or masks this folder is among."""
        above = lineage(folder)[:4]
        for part, top in reversed(list(pairwise(above))):
            if _DATA_SET.search(folded(os.path.basename(top))):
                return top
            for pattern in _PARTS:
                if pattern.fullmatch(folded(os.path.basename(part))):
                    found = (pattern.fullmatch(folded(name)) for name in self._listings[top].folders)
                    if len({match[1] or match[2] for match in found if match}) > 1:
                        return top
        return None


def _git_index(top: bytes) -> bytes | None:
    """Git's list of tracked files in lower case, if it is of a kind that spells out every path."""
    try:
        with open(os.path.join(top, b".git", b"index"), "rb") as file:
            index = file.read()
        split = any(name.startswith(b"sharedindex") for name in os.listdir(os.path.join(top, b".git")))
    except OSError:
        return None
    return index.lower() if index[:8] in (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3") and not split else None

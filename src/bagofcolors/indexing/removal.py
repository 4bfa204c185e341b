"""Forgetting paths, and keeping them out of later refreshes."""

import os
from collections.abc import Sequence

from bagofcolors.errors import BocError
from bagofcolors.images import walk
from bagofcolors.store.catalog import Catalog


def remove(catalog: Catalog, paths: Sequence[str | os.PathLike[str]]) -> int:
    """Drop files, or all under folders; return how many pictures went."""
    roots, count = set(catalog.roots()), 0
    # All are looked up before any is dropped, since one may lie under another.
    for path in [spelling for named in paths for spelling in _known_spellings(catalog, roots, named)]:
        count += catalog.count_under(path)
        catalog.drop_under(path)
        for root in roots:
            if walk.is_under(root, path):
                catalog.drop_root(root)
        # A path that was simply deleted may be used again; one on an unplugged drive will be back.
        catalog.keep_out(path, os.path.lexists(path) or not walk.has_content(os.path.dirname(path)))
    return count


def _known_spellings(catalog: Catalog, roots: set[bytes], path: str | os.PathLike[str]) -> list[bytes]:
    known = [
        spelling
        for spelling in walk.spellings(path)
        if catalog.count_under(spelling)
        or any(walk.is_under(root, spelling) for root in roots)
        or (os.path.lexists(spelling) and not roots.isdisjoint(walk.lineage(spelling)))
    ]
    if not known:
        raise BocError(f"The index has nothing at {os.fsdecode(path)}; `boc info` lists its folders.")
    return known

"""Forgetting paths, and keeping them out of later refreshes."""

import os
from collections.abc import Iterable, Sequence

from bagofcolors.channels import registry
from bagofcolors.core.errors import BocError
from bagofcolors.files import walk
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.erasure import erase_dead_rows
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.layer import Merger


def remove(catalog: Catalog, paths: Sequence[str | os.PathLike[str]]) -> int:
    """Drop files, or all under folders; return how many pictures went."""
    count = 0
    # All are looked up before any is dropped, since one may lie under another.
    for path in [spelling for named in paths for spelling in _known_spellings(catalog, named)]:
        count += catalog.count_under(path)
        catalog.drop_under(path)
        for root in catalog.roots(path):
            catalog.drop_root(root)
        # A path that was simply deleted may be used again; one on an unplugged drive will be back.
        catalog.keep_out(path, os.path.lexists(path) or not walk.has_content(os.path.dirname(path)))
    return count


def erase(folder: IndexFolder, catalog: Catalog) -> None:
    """Leave nothing that shows a picture which has no entry any more."""
    model_id, records = folder.setup_in(catalog)

    def merger(name: str) -> Merger:
        return registry.specs_of(records)[name].open(folder.model_with(model_id))

    forget_thumbnails(erase_dead_rows(folder, catalog, registry.PICTORIAL, merger))


def forget_thumbnails(digests: Iterable[bytes]) -> None:
    if keys := [digest.hex() for digest in digests]:
        from bagofcolors.images import thumbnails

        thumbnails.forget(keys)


def _known_spellings(catalog: Catalog, path: str | os.PathLike[str]) -> list[bytes]:
    known = [
        spelling
        for spelling in walk.spellings(path)
        if catalog.has_files_under(spelling)
        or catalog.roots(spelling)
        or (os.path.lexists(spelling) and any(map(catalog.is_root, walk.lineage(spelling))))
    ]
    if not known:
        raise BocError(f"The index has nothing at {os.fsdecode(path)}; `boc info` lists its folders.")
    return known

"""Telling a drive that is away from files that were deleted."""

import os

from bagofcolors.files import walk
from bagofcolors.store.catalog import Catalog


def is_there(root: bytes) -> bool:
    return os.path.isfile(root) or walk.has_content(root)


def is_unplugged(mount: bytes) -> bool:
    """Of a folder at which a drive was mounted. Stray files may lie in the bare mount point."""
    return not (walk.has_content(mount) and walk.is_mount(mount))


def offline_folder(catalog: Catalog, path: bytes) -> bytes | None:
    """The root or mount above that path that has files in the index and is away now, if there is one."""
    for above in walk.lineage(path):
        away = (catalog.is_root(above) and not is_there(above)) or (
            catalog.is_mount(above) and is_unplugged(above)
        )
        if away and catalog.has_files_under(above):
            return above
    return None

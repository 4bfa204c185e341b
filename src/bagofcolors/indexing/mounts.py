"""Telling a drive that is away from files that were deleted."""

import os
from contextlib import suppress
from itertools import takewhile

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


def infer_mounts(catalog: Catalog) -> None:
    """Once, since older formats noted none: a drive is away if no folder that was on it is there."""
    if not catalog.take_meta("mounts unknown"):
        return
    devices = catalog.folder_devices()
    there = set(filter(walk.has_content, devices))
    present = {devices[folder] for folder in there}
    for folder in (one for one in devices.keys() - there if devices[one] not in present):
        *_, top = folder, *takewhile(lambda above: not walk.has_content(above), walk.lineage(folder))
        with suppress(OSError):
            below_root = any(map(catalog.is_root, walk.lineage(top)[1:]))
            if below_root and walk.examine(os.path.dirname(top)).device != devices[folder]:
                catalog.note_mount(top, True)

"""The paths that were given to `add`: which to walk, and which are offline."""

import os
from collections.abc import Sequence

from bagofcolors.errors import BocError
from bagofcolors.images import walk
from bagofcolors.indexing.ledger import Ledger
from bagofcolors.results import Notice
from bagofcolors.store.catalog import Catalog


def choose(catalog: Catalog, ledger: Ledger, named: Sequence[bytes], exclude: Sequence[str]) -> list[bytes]:
    """Record the named paths, and return the roots at or under them (with none, all) that are there now."""
    with catalog.transaction():
        known = catalog.roots()
        for path in named:
            if not os.path.exists(path) and path not in known and not catalog.count_under(path):
                raise BocError(f"There is no file or folder {os.fsdecode(path)}; check its spelling.")
            catalog.put_root(path, exclude)
        if exclude and not named:
            for path, globs in known.items():
                catalog.put_root(path, list(dict.fromkeys([*globs, *exclude])))
        chosen, online = set(named), []
        for root in catalog.roots():
            # Even a root that is not wanted: its pictures may be about to turn up under one that is.
            if not _is_there(root):
                _note_absence(catalog, ledger, root)
            elif not chosen or not chosen.isdisjoint(walk.lineage(root)):
                online.append(root)
    return online


def review(catalog: Catalog, ledger: Ledger) -> None:
    """Warn of offline roots, and forget those that are gone and whose pictures all turned up elsewhere."""
    with catalog.transaction():
        for root in catalog.roots():
            if _is_there(root):
                continue
            if count := catalog.count_under(root):
                reason = (
                    f"It is gone, empty or unreadable, so its {count:,} image(s) are kept as offline; "
                    "`boc remove` forgets them."
                )
                ledger.report.warnings.append(Notice(os.fsdecode(root), reason))
            elif not os.path.exists(root):
                catalog.drop_under(root)
                catalog.drop_root(root)


def _is_there(root: bytes) -> bool:
    return os.path.isfile(root) or walk.has_content(root)


def _note_absence(catalog: Catalog, ledger: Ledger, root: bytes) -> None:
    if catalog.digest_of_file(root) and walk.has_content(os.path.dirname(root)):
        ledger.drop(root)  # a single file, deleted from a folder that is there
    elif os.path.exists(root) and not os.access(root, os.R_OK):
        ledger.skip(root, "It cannot be read (Permission denied).")
    elif os.path.exists(root) and not os.path.isdir(root):
        ledger.skip(root, walk.NOT_A_FILE)
    catalog.set_online([root], False)

"""The paths that were given to `add`: which to walk, and which are offline."""

import os
from collections.abc import Iterable, Sequence

from bagofcolors.core.errors import BocError, UsageError
from bagofcolors.core.results import Notice
from bagofcolors.files import walk
from bagofcolors.indexing.ledger import Ledger, is_there
from bagofcolors.store.catalog import Catalog

ROOTS_WATCHED = 100  # with more, a run that names its paths does not also look whether the others are there


def checked_globs(exclude: object) -> list[str]:
    globs = list(exclude) if isinstance(exclude, Iterable) and not isinstance(exclude, str) else [exclude]
    for glob in globs:
        if not isinstance(glob, str) or "\0" in glob:
            raise UsageError(f"`exclude` holds globs, such as '*/Screenshots', not {glob!r}.")
    return list(map(str, globs))


def spelling(catalog: Catalog, path: str | os.PathLike[str]) -> bytes:
    """The one under which it is a root already, if any."""
    usual = walk.absolute(path)
    return next(filter(catalog.is_root, [usual, *sorted(walk.spellings(path))]), usual)


def choose(catalog: Catalog, ledger: Ledger, named: Sequence[bytes], exclude: Sequence[str]) -> list[bytes]:
    """Record the named paths, and return the roots at or under them (with none, all) that are there now."""
    with catalog.transaction():
        for path in named:
            if not os.path.exists(path) and not catalog.is_root(path) and not catalog.count_under(path):
                raise BocError(f"There is no file or folder {os.fsdecode(path)}; check its spelling.")
            catalog.put_root(path, exclude)
        if exclude and not named:
            for path, globs in catalog.roots().items():
                catalog.put_root(path, list(dict.fromkeys([*globs, *exclude])))
        chosen = {root for path in named for root in catalog.roots(path)} if named else set(catalog.roots())
        for root in sorted(chosen.union(catalog.roots_if_few(ROOTS_WATCHED))):
            if not is_there(root):
                ledger.note_absence(root)
    return sorted(chosen - ledger.absent)


def review(catalog: Catalog, ledger: Ledger) -> None:
    """Warn of offline roots, and forget those that are gone and whose pictures all turned up elsewhere."""
    with catalog.transaction():
        for root in sorted(ledger.absent):
            if count := catalog.count_under(root):
                reason = (
                    f"It is gone, empty or unreadable, so its {count:,} image(s) are kept as offline; "
                    "`boc remove` forgets them."
                )
                ledger.report.warnings.append(Notice(os.fsdecode(root), reason))
            elif not os.path.exists(root):
                catalog.drop_problems_under(root)
                catalog.drop_root(root)

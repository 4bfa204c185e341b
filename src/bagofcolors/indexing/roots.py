"""The paths that were given to `add`: which to walk, and which are offline."""

import os
from collections.abc import Iterable, Sequence

from bagofcolors.containers.media import named_like_video
from bagofcolors.core.errors import BocError, UsageError
from bagofcolors.core.results import Notice
from bagofcolors.files import walk
from bagofcolors.indexing.ledger import Ledger
from bagofcolors.indexing.mounts import is_there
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


def choose(
    catalog: Catalog, ledger: Ledger, named: Sequence[bytes], exclude: Sequence[str], clear: bool
) -> list[bytes]:
    """Record the named paths, and return the roots at or under them (with none, all) that are there now."""
    with catalog.transaction():
        for path in named:
            if not os.path.exists(path) and not catalog.is_root(path) and not catalog.has_files_under(path):
                raise BocError(f"There is no file or folder {os.fsdecode(path)}; check its spelling.")
            catalog.put_root(path, exclude if clear else _globs(catalog, ledger, path, exclude))
        if (exclude or clear) and not named:
            for path, globs in catalog.roots().items():
                catalog.put_root(path, exclude if clear else list(dict.fromkeys([*globs, *exclude])))
        chosen = {root for path in named for root in catalog.roots(path)} if named else set(catalog.roots())
        for root in sorted(chosen.union(catalog.roots_if_few(ROOTS_WATCHED))):
            if not is_there(root):
                ledger.note_absence(root)
    return sorted(chosen - ledger.absent)


def _globs(catalog: Catalog, ledger: Ledger, root: bytes, given: Sequence[str]) -> list[str]:
    """Naming a folder again, or one inside it, must not let in what was excluded without a word."""
    if (own := catalog.globs_of(root)) is None:
        above = next(filter(catalog.is_root, walk.lineage(root)), None)
        inherited = walk.globs_below(above, catalog.globs_of(above) or [], root) if above else []
        return list(dict.fromkeys([*inherited, *given]))
    if given and (dropped := [glob for glob in own if glob not in given]):
        reason = (
            f"The new globs replace its old ones, so it no longer excludes {', '.join(map(repr, dropped))}."
        )
        ledger.report.warnings.append(Notice(os.fsdecode(root), reason))
    return list(given or own)


def review(catalog: Catalog, ledger: Ledger) -> None:
    """Warn of what is offline, and forget a root that is gone if its pictures and videos all turned up."""
    with catalog.transaction():
        for root in sorted(ledger.absent | ledger.unplugged):
            kept = f"{count:,} image(s)" if (count := catalog.count_under(root)) else None
            if not kept:
                catalog.drop_others_found_elsewhere(root)
                count = sum(named_like_video(one.path) for one in catalog.other_files(root))
                kept = f"{count:,} video(s)" if count else None
            if kept:
                state = (
                    "is gone, empty or unreadable"
                    if root in ledger.absent
                    else "was a drive that is not there now"
                )
                reason = f"It {state}, so its {kept} are kept as offline; `boc remove` forgets them."
                ledger.report.warnings.append(Notice(os.fsdecode(root), reason))
            elif not os.path.exists(root):
                catalog.drop_problems_under(root)
                catalog.drop_root(root)

"""Whether the collection holds the files of a card, a phone or an old disk. People wipe those on its word."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain

from bagofcolors.core.errors import BocError
from bagofcolors.core.results import Audit, Hit, Holding
from bagofcolors.core.threads import Progress, in_order
from bagofcolors.duplicates.twins import Twins
from bagofcolors.files.census import take_census
from bagofcolors.files.companions import is_media, role_of
from bagofcolors.files.identity import file_digest, is_unchanged
from bagofcolors.files.names import is_temporary
from bagofcolors.files.paths import is_under
from bagofcolors.files.places import Places
from bagofcolors.files.status import examine
from bagofcolors.files.transient import is_dataless, transience
from bagofcolors.files.walk import SET_ASIDE_MARK
from bagofcolors.store.catalog import Catalog

TASK_BYTES = 8 << 20
TASK_FILES = 64
CANDIDATES = 20  # hits of a search, many of which may be twins or lie on the card itself
COMPARISONS = 4
_MARK = os.fsencode(SET_ASIDE_MARK)

Finder = Callable[[str], Sequence[Hit]]  # the indexed pictures most like a file


class Auditor:
    """Both sides are read now, since a file can rot without a change to its times."""

    def __init__(self, catalog: Catalog, tops: Sequence[bytes], find: Finder) -> None:
        self._tops, self._find = tops, find
        self._digest, self._is_safe = cache(_digest), cache(self._is_safe_folder)
        self._twins, self._places = Twins(catalog, self._digest), Places(tops)
        self._roots = set(catalog.roots())
        self._identities = {_identity(top) for top in tops}

    def audit(self, progress: Progress) -> Audit:
        census = take_census(self._tops)
        if not census.files and not census.problems:
            raise BocError(f"There are no files in {os.fsdecode(self._tops[0])}; is the drive connected?")
        self._identities |= set(map(_identity, census.folders))  # any of which may be mounted a second time
        found = {path: _missing(path, 0, problem) for path, problem in census.problems.items()}
        for batch in in_order(lambda task: [self._by_bytes(*file) for file in task], _tasks(census.files)):
            found |= {os.fsencode(holding.path): holding for holding in batch}
            progress("Reading files", len(found), len(census.files) + len(census.problems))
        unheld = [
            path for path in census.files if found[path].status != "held" and role_of(path) != "sidecar"
        ]
        for done, holding in enumerate(in_order(self._by_pixels, [found[path] for path in unheld])):
            found[unheld[done]] = holding
            progress("Comparing pictures", done + 1, len(unheld))
        found |= {path: self._sidecar(path, found) for path in census.files if role_of(path) == "sidecar"}
        return Audit(tuple(self._as_a_whole(path, found) for path in sorted(found)), len(census.litter))

    def _by_bytes(self, path: bytes, size: int) -> Holding:
        if twin := next(self._twins.of(path, size, self._may_hold), None):
            return _held(path, size, twin)
        if listed := self._twins.out_of_reach(path, size):
            return _missing(
                path, size, f"{os.fsdecode(listed)} may have held it, but is offline, gone or changed."
            )
        return _missing(path, size, "" if os.access(path, os.R_OK) else "It cannot be read.")

    def _by_pixels(self, holding: Holding) -> Holding:
        from bagofcolors.duplicates.outsiders import likeness

        path, best = os.fsencode(holding.path), holding
        with suppress(OSError, BocError):
            if role_of(path) == "video" or is_dataless(os.stat(path)):
                return holding
            before = examine(path)
            hits = {
                hit.key: hit
                for hit in self._find(holding.path)
                if hit.path and self._may_hold(os.fsencode(hit.path))
            }
            likely = [hit for hit in hits.values() if hit.verified] or list(hits.values())[:1]
            for hit in sorted(likely, key=lambda hit: (hit.match == "view", -hit.bytes))[:COMPARISONS]:
                holder = next(self._twins.with_digest(bytes.fromhex(hit.key), self._may_hold), None)
                same, loss = likeness(holding.path, hit, os.fsdecode(holder)) if holder else (False, None)
                if holder and same and not loss and is_unchanged(path, before):
                    return _held(path, holding.bytes, holder)
                if holder and same and best.status == "missing":
                    best = Holding(holding.path, "poorer", os.fsdecode(holder), holding.bytes, loss or "")
        return best

    def _sidecar(self, path: bytes, found: dict[bytes, Holding]) -> Holding:
        """It is held beside its picture's holder, or alone under its own name: many sidecars are alike."""
        own, owners = found[path], [one for one in self._places.companions.of(path) if is_media(one)]
        if not owners:
            return own
        for owner in owners:
            holders = [os.fsencode(found[owner].held_by or "")] if owner in found else []
            twins = self._twins.of(owner, found[owner].bytes, self._may_hold) if owner in found else ()
            for holder in filter(None, chain(holders, twins)):
                if (other := self._places.holders(owner, holder).get(path)) and self._may_hold(other):
                    return _held(path, own.bytes, other)
        twin = os.fsencode(own.held_by or "")
        if twin and (os.path.basename(twin) != os.path.basename(path) or self._places.companions.of(twin)):
            return _missing(path, own.bytes, "Only the sidecar of another picture is like it.")
        return own

    def _as_a_whole(self, path: bytes, found: dict[bytes, Holding]) -> Holding:
        """A picture is held only with its companions, and any file only with its tags."""
        holding = found[path]
        if holding.status != "held" or not holding.held_by:
            return holding
        for companion in self._places.companions.of(path) if is_media(path) else ():
            own = found.get(companion) or self._beyond(path, companion, os.fsencode(holding.held_by))
            if own.status != "held" and role_of(companion) not in ("file", "picture"):
                lack = f"The collection lacks its {role_of(companion)}, {os.path.basename(own.path)}."
                return replace(holding, status="poorer", note=lack)
        tie = next(self._places.own_notes(path, os.fsencode(holding.held_by)), None)
        return replace(holding, status="poorer", note=tie.sentence) if tie else holding

    def _beyond(self, path: bytes, companion: bytes, holder: bytes) -> Holding:
        """The companion of a file that was named alone."""
        other = self._places.holders(path, holder).get(companion)
        return _held(companion, 0, other) if other else _missing(companion, 0, "")

    def _may_hold(self, path: bytes) -> bool:
        if os.path.islink(path):
            path = os.path.realpath(path)
        return _identity(path) not in self._identities and self._is_safe(os.path.dirname(path))

    def _is_safe_folder(self, folder: bytes) -> bool:
        """Whether it outlasts the wiping, also if it is reached through a link or a second mount."""
        real = os.path.realpath(folder)
        if any(is_under(one, top) for one in (folder, real) for top in self._tops):
            return False
        if transience(os.path.join(real, b"any")) or os.path.lexists(os.path.join(real, _MARK)):
            return False
        if is_temporary(folder, self._roots):
            return False
        parent = os.path.dirname(real)
        return _identity(real) not in self._identities and (parent == real or self._is_safe(parent))


def _tasks(files: dict[bytes, int]) -> Iterable[list[tuple[bytes, int]]]:
    task, total = [], 0
    for file in files.items():
        task.append(file)
        if (total := total + file[1]) >= TASK_BYTES or len(task) >= TASK_FILES:
            yield task
            task, total = [], 0
    yield task


def _digest(path: bytes) -> bytes | None:
    with suppress(OSError):
        return None if is_dataless(os.stat(path)) else file_digest(path)
    return None


def _identity(path: bytes) -> object:
    with suppress(OSError):
        status = os.stat(path)
        return (status.st_dev, status.st_ino) if status.st_ino else path
    return path


def _held(path: bytes, size: int, holder: bytes) -> Holding:
    return Holding(os.fsdecode(path), "held", os.fsdecode(holder), size)


def _missing(path: bytes, size: int, note: str) -> Holding:
    return Holding(os.fsdecode(path), "missing", None, size, note)

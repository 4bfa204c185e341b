"""From verdicts to bundles of files to move, and a summary of them by folder."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from bagofcolors.cleaning.checks import Bundle, JudgedFile, Spare
from bagofcolors.core.results import Cleanup, FolderSummary, Group, Member, Notice
from bagofcolors.duplicates.emptying import UNHELD, Emptying
from bagofcolors.duplicates.folders import holding_folders
from bagofcolors.duplicates.twins import Digester
from bagofcolors.files.companions import belongs, role_of
from bagofcolors.files.paths import lineage
from bagofcolors.files.places import Places
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.hashes import current_digests

Holders = dict[bytes, bytes]  # the files of a bundle, its leader first, each with the one that stays for it
_STILLS = ("picture", "RAW file")


class Plan:
    """No file that goes is one that another relies on."""

    def __init__(self, index: IndexFolder) -> None:
        self._index = index
        self._bundles: list[tuple[Holders, bool]] = []
        self._going: set[bytes] = set()
        self._staying: set[bytes] = set()
        self._keys: dict[bytes, str] = {}
        self.skipped: list[Notice] = []

    def add_emptying(self, emptying: Emptying, digest: Digester) -> None:
        """`digest` knows the contents that were judged."""
        self._keys |= {
            path: (digest(path) or b"").hex() for pair in emptying.holders.items() for path in pair
        }
        for paths in emptying.bundles:
            self._add({path: emptying.holders[path] for path in paths}, False)

    def add_groups(self, groups: Sequence[Group], places: Places, wanted: Iterable[Member]) -> None:
        """The `wanted` members go, each with its companions."""
        members = {os.fsencode(m.path): m for group in groups for m in group.members if m.path}
        self._keys |= {path: member.key for path, member in members.items()}
        going = [(os.fsencode(m.path), m) for m in wanted if m.path and m.held_by]
        marks = {member.path: member for _, member in going if member.choice == "spare"}
        for path, member in sorted(going, key=lambda pair: (role_of(pair[0]) != "picture", pair[0])):
            if path in self._going:
                continue
            # A marked file leads its twins only if they are all marked, in favour of another shot.
            twin = marks.get(member.held_by)
            decided = twin if twin and twin.key == member.key else member
            kept, marked = os.fsencode(decided.held_by or ""), decided.choice == "spare"
            holders = places.holders(path, kept)
            if marked and any(role_of(one) in _STILLS for one in holders):
                holders = {}  # they belong with the other picture too, which was not marked
            elif marked:
                holders = {one: holder or kept for one, holder in holders.items() if role_of(one) != "file"}
            held = {
                one: holder
                for one, holder in holders.items()
                if holder and self._may_follow(one, members.get(one))
            }
            if left := sorted(holders.keys() - held.keys()):
                self.skipped.append(Notice(member.path, belongs(left[0])))
            else:
                self._add({path: kept} | held, marked)

    def bundles(self) -> list[Bundle]:
        paths = self._going | self._staying
        hashed = current_digests(self._index, paths - self._keys.keys())
        keys = {path: digest.hex() for path, (digest, _) in hashed.items()} | self._keys
        with self._index.catalog() as catalog:
            files = {
                path: JudgedFile(
                    Path(os.fsdecode(path)), keys.get(path, ""), bool(catalog.digest_of_file(path))
                )
                for path in paths
            }
        return [
            Bundle(
                tuple(Spare(files[path], files[kept], _size(path)) for path, kept in holders.items()), marked
            )
            for holders, marked in self._bundles
        ]

    def _may_follow(self, path: bytes, member: Member | None) -> bool:
        """A companion that is a picture in its own right needs a verdict of its own."""
        if member and member.choice in ("keep", "not_copy"):
            return False
        if role_of(path) not in _STILLS or (member and member.removable):
            return True
        with self._index.catalog() as catalog:
            return catalog.digest_of_file(path) is None

    def _add(self, holders: Holders, marked: bool) -> None:
        if self._staying.isdisjoint(holders) and self._going.isdisjoint((*holders, *holders.values())):
            self._bundles.append((holders, marked))
            self._going.update(holders)
            self._staying.update(holders.values())
        else:
            path = os.fsdecode(next(iter(holders)))
            self.skipped.append(Notice(path, "It or a companion stays in place of another file."))


def summarize(
    folders: Iterable[bytes], files: Iterable[bytes], reasons: Mapping[bytes, str], cleanup: Cleanup
) -> list[FolderSummary]:
    """Each of the `files` counts towards the nearest of the folders above it."""
    tops = set(folders)
    moves = {os.fsencode(move.path): move for move in cleanup.moves}
    skipped = {os.fsencode(notice.path or ""): notice.reason for notice in cleanup.skipped}
    under: dict[bytes, list[bytes]] = defaultdict(list)
    for path in files:
        if top := next(filter(tops.__contains__, lineage(path)), None):
            under[top].append(path)
    summaries = []
    for top in sorted(tops):
        going = {path: os.fsencode(moves[path].kept) for path in under[top] if path in moves}
        why = Counter(
            skipped.get(path) or reasons.get(path) or UNHELD for path in under[top] if path not in going
        )
        freed = sum(moves[path].bytes for path in going)
        kept_in = holding_folders(top, going)
        summaries.append(
            FolderSummary(os.fsdecode(top), len(going), freed, why.total(), kept_in, dict(why.most_common()))
        )
    return summaries


def losing_folders(roots: Iterable[bytes], cleanup: Cleanup) -> set[bytes]:
    """For each move, the topmost folder of the collection that has the spare file and not the kept one."""
    tops, found = set(roots), set()
    for move in cleanup.moves:
        above, shared = lineage(os.fsencode(move.path))[1:], set(lineage(os.fsencode(move.kept)))
        found.add(
            next((a for a in above if a in tops or a in shared or os.path.dirname(a) in shared), above[0])
        )
    return found


def _size(path: bytes) -> int:
    try:
        return os.path.getsize(path)
    except OSError:  # which the last check will report
        return 0

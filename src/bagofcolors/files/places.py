"""A file's place is part of it: what ties a spare file to where it is, and which of equal files stays."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from bagofcolors.containers.dates import read_captured
from bagofcolors.files import names, sidecars
from bagofcolors.files.attributes import notes_on
from bagofcolors.files.companions import Companions, belongs, is_media, role_of
from bagofcolors.files.dates import date_in_name
from bagofcolors.files.identity import file_digest
from bagofcolors.files.listings import Listings
from bagofcolors.files.paths import is_under, lineage
from bagofcolors.files.projects import Projects
from bagofcolors.files.references import REACH, References, Tie
from bagofcolors.files.sequences import Sequences
from bagofcolors.files.transient import is_dataless, transience_now

SAME_TIME = 2  # seconds, which is all that FAT keeps
DAY = 86_400
EARLIEST = 315_705_600  # 3 January 1980; a time before that is a clock that was never set
RIVALS = 8  # of a file in a group of thousands, with which its name and references are compared
UNDECIDED = "It holds the same as its copies, and nothing tells them apart, so the first by name stays."

_INBOXES = frozenset(["download", "downloads", "desktop"])
# Names that players, readers and browsers look for in a folder, with nothing that refers to them.
_LOOKED_UP = re.compile(
    r"cover|folder|front|poster|fanart|backdrop|banner|logo|albumart.*|(fav|apple-touch-)?icon.*"
)


class Places:
    """Remembers what it has read, so it is for one run only. Paths are absolute.

    `roots` are the indexed folders, and `prefer` those that the user wants files kept in. `digest` gives a
    file's hash, and may save reading one whose hash is known.
    """

    def __init__(
        self,
        roots: Iterable[bytes],
        prefer: Iterable[bytes] = (),
        digest: Callable[[bytes], bytes] = file_digest,
    ) -> None:
        self._prefer, self._digest = list(prefer), cache(digest)
        self._roots, self._listings = set(roots), Listings()
        self.companions = Companions(self._listings)
        self._references = References(self._roots, self._listings, self.companions)
        self._projects, self._sequences = Projects(self._listings), Sequences(self._listings)
        self._sorts, self._extent = cache(self._are_labels), cache(self._count_media)

    def ties(self, spare: bytes, kept: bytes) -> tuple[str, ...]:
        """Why `spare` must stay although `kept` has its content. What could not be looked at is a reason."""
        return tuple(dict.fromkeys(tie.sentence for tie in self.all_ties(spare, kept)))

    def all_ties(self, spare: bytes, kept: bytes) -> Iterator[Tie]:
        """Those of the file itself, and of the companions that would go with it."""
        folder = os.path.dirname(spare)
        if error := self._listings[folder].error:
            yield Tie(f"Its folder cannot be listed ({error}), so something there may need it.")
        yield from self.needs(spare, [kept])
        yield from self._meanings(spare, kept)
        for companion, holder in self.holders(spare, kept).items():
            if holder is None or role_of(companion) == "file":
                yield Tie(belongs(companion), holder and companion)
            elif ties := self._references.to(companion, [holder]):
                yield Tie(belongs(companion), ties[0].holder if len(ties) == 1 else None)
        yield from self.own_notes(spare, kept)

    def needs(self, path: bytes, rivals: Sequence[bytes]) -> Iterator[Tie]:
        """What would break without a file at this path, whichever file stays."""
        folder = os.path.dirname(path)
        if sentence := self._projects.program(folder):
            yield Tie(sentence, self._projects.around_bundle(folder))
        if top := self._projects.working_tree(folder):
            yield Tie(f"It is under version control, in {os.fsdecode(top)}.", top)
        yield from self._references.to(path, rivals)

    def holders(self, spare: bytes, kept: bytes) -> dict[bytes, bytes | None]:
        """Each companion of the spare file, and the kept one's companion that holds all it does, if any."""
        own = self.companions.of(spare)
        others = (
            [other for other in self.companions.of(kept) if other != spare and other not in own]
            if own
            else []
        )
        return {path: next((other for other in others if self.holds(other, path)), None) for path in own}

    def holds(self, holder: bytes, path: bytes) -> bool:
        """Whether a file has all the content of another: the same bytes or, in a sidecar, the same facts."""
        try:
            if role_of(holder) != role_of(path) or os.path.islink(holder) or os.path.islink(path):
                return False
            if transience_now(holder) or is_dataless(os.stat(path)):
                return False
            if sidecars.is_sidecar(os.path.basename(path)):
                return sidecars.holds_all(path, holder)
            same_size = os.path.getsize(holder) == os.path.getsize(path)
            return same_size and self._digest(holder) == self._digest(path)
        except OSError:
            return False

    def own_notes(self, spare: bytes, kept: bytes) -> Iterator[Tie]:
        try:
            if (notes := notes_on(spare)) and (own := notes - notes_on(kept)):
                yield Tie(f"It has a tag or a comment of its own, in the attribute {min(own)[0]}.")
        except OSError as error:
            yield Tie(f"Its tags and comments cannot be read ({error.strerror}).")

    def order(self, paths: Sequence[bytes]) -> tuple[list[bytes], str]:
        """Equal files, the one to keep first, and what put that one before the second."""
        if len(paths) < 2:
            return list(paths), ""
        times, signs = [self._age(path) for path in paths], names.signs_of_a_copy(paths)
        oldest, some, merits = min(times), sorted(paths)[:RIVALS], {}
        times_tell = max(times) > oldest + DAY and _is_undated(paths[0])
        shared = set.intersection(*(set(lineage(os.path.dirname(path))) for path in paths))
        for path, time, (copy, backup) in zip(paths, times, signs, strict=True):
            folder, rivals = os.path.dirname(path), [other for other in some if other != path]
            companions, above = self.companions.of(path), names.folded(folder).split(os.sep)
            merits[path] = [
                # A program may thin out or replace its own files, so none is relied on if there is a choice.
                (not self._projects.program(folder), "Its copy is where another program looks after it."),
                (-names.temporary_marks(folder), "Its copy is in a temporary folder."),
                (len(companions), belongs(companions[0]) if companions else ""),
                self._anchor(path, rivals),
                (any(names.says_more(path, other) for other in rivals), "Its name says the most."),
                (_has_only_date(path), "Its name has the picture's only date."),
                (times_tell and time <= oldest + DAY, "It is the oldest file, and the picture has no date."),
                (len(self._sequences.run_of(path)), "It is part of a numbered run."),
                (-copy, "Its name is not that of a copy."),
                (-backup, "Its folder is not named as a copy or a backup."),
                (time <= oldest + SAME_TIME, "It is the oldest file."),
                (_INBOXES.isdisjoint(above), "Its copy is among the downloads or on the desktop."),
                (bool(names.words(above[-1])), "Its folder's name says the most."),
                (self._extent(self._branch(folder, shared)), "It is in the larger collection."),
            ]
        ranked = sorted(paths, key=lambda path: ([-score for score, _ in merits[path]], path))
        deciding = zip(merits[ranked[0]], merits[ranked[1]], strict=True)
        return ranked, next((why for (ours, why), (theirs, _) in deciding if ours != theirs), UNDECIDED)

    def _anchor(self, path: bytes, rivals: Sequence[bytes]) -> tuple[int, str]:
        """Whether the file would have to stay anyway, and why."""
        ties = [tie.sentence for tie in self.needs(path, rivals) if tie.holder]
        ties += [tie.sentence for tie in self.own_notes(path, rivals[0])]
        if self._projects.data_set(os.path.dirname(path)):
            ties.append("It is part of a data set.")
        return bool(ties), ties[0] if ties else ""

    def _meanings(self, spare: bytes, kept: bytes) -> Iterator[Tie]:
        """What the spare file's name and folder mean, beside those of the kept one."""
        folder, other = os.path.dirname(spare), os.path.dirname(kept)
        if self._sequences.needs(spare, kept):
            yield Tie("It is part of a numbered run, which would have a gap without it.")
        slip = folder == other and names.signs_of_a_copy([spare, kept])[0][0]
        if not slip and (top := self._projects.data_set(folder)):
            mirrored = kept.endswith(spare[len(top) :])  # in a copy of the set, the label lives on
            yield Tie(
                f"Its place is its label in the data set {os.fsdecode(top)}.", top if mirrored else None
            )
        if names.is_temporary(other, self._roots) and not names.is_temporary(folder, self._roots):
            yield Tie("The first is in a temporary folder, which may be cleared.")
        if folder != other:
            labels = [os.path.basename(one) for one in (folder, other)]
            if self._sorts(folder, other) or names.are_numbered_cases(*labels):
                yield Tie("It is filed under both {} and {}.".format(*map(os.fsdecode, labels)), folder)
            if _LOOKED_UP.fullmatch(names.stem_of(spare)) or _is_repeated_in_series(spare, kept):
                yield Tie(f"Its folder needs a {os.fsdecode(os.path.basename(spare))} of its own.", folder)
        if names.says_more(spare, kept):
            yield Tie("Its name says something that the first's does not.")
        if not date_in_name(os.path.basename(kept)) and _has_only_date(spare) and self.holds(kept, spare):
            yield Tie("Its name has the picture's only date.")

    def _are_labels(self, folder: bytes, other: bytes) -> bool:
        """Whether two folders sort pictures, as cats/ and dogs/ do, and neither is a copy of the other."""
        (parent, name), (other_parent, other_name) = os.path.split(folder), os.path.split(other)
        if parent != other_parent or any(is_under(other, one) for one in self._prefer):
            return False
        if names.copy_marks(folder) != names.copy_marks(other) or not names.are_classes(
            parent, name, other_name
        ):
            return False
        ours, theirs = self._listings[folder].files, self._listings[other].files
        return min(len(ours), len(theirs)) > 1 and len(ours & theirs) <= min(len(ours), len(theirs)) / 2

    def _branch(self, folder: bytes, shared: set[bytes]) -> bytes | None:
        """The topmost indexed folder at or above this one that is not `shared` by all the equal files."""
        own = [above for above in lineage(folder) if above not in shared]
        return next((above for above in own if above in self._roots), own[-1] if own else None)

    def _count_media(self, folder: bytes | None, depth: int = REACH) -> int:
        if folder is None:
            return 0
        listing = self._listings[folder]
        below = (
            os.path.join(folder, name) for name in listing.folders if depth and not name.startswith(b".")
        )
        return sum(map(is_media, listing.files)) + sum(self._count_media(one, depth - 1) for one in below)

    def _age(self, path: bytes) -> float:
        """One time for a file and its companions, and for a whole run, so that they stay in one folder."""
        run = self._sequences.run_of(path)
        together = [os.path.join(os.path.dirname(path), run[0])] if run else [path, *self.companions.of(path)]
        try:
            return min(
                (time for time in map(os.path.getmtime, together) if time > EARLIEST), default=float("inf")
            )
        except OSError:
            return float("inf")


def _has_only_date(path: bytes) -> bool:
    return bool(date_in_name(os.path.basename(path))) and _is_undated(path)


def _is_undated(path: bytes) -> bool:
    try:
        return role_of(path) == "picture" and not read_captured(path)
    except OSError:
        return True


def _is_repeated_in_series(spare: bytes, kept: bytes) -> bool:
    """As credits.jpg is in Chapter 1 and Chapter 2, or a map's tile 4.png in the columns 3 and 4."""
    folders = [os.path.dirname(path) for path in (spare, kept)]
    if (
        len({re.sub(rb"\d+", b"", one) for one in folders}) > 1
        or len(set(map(names.copy_marks, folders))) > 1
    ):
        return False
    folder, stems = names.folded(os.path.basename(folders[0])), [names.stem_of(spare), names.stem_of(kept)]
    if all(re.fullmatch(r"\d{1,7}", name) for name in (folder, *stems)):
        return True
    return stems[0] == stems[1] and bool(names.words(folder) and names.caption(spare))

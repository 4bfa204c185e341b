"""Which files under some folders can go, because a file outside them holds all that they do."""

import os
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, islice
from typing import NamedTuple

from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.evidence import SAME_BYTES, ContentEvidence, Evidence
from bagofcolors.duplicates.families import Family
from bagofcolors.duplicates.removable import content_loss, why_kept
from bagofcolors.duplicates.twins import Twins
from bagofcolors.files.census import Census
from bagofcolors.files.companions import is_media, role_of
from bagofcolors.files.documents import Documents
from bagofcolors.files.identity import is_one_file
from bagofcolors.files.paths import is_under, lineage
from bagofcolors.files.places import Places
from bagofcolors.files.references import Tie
from bagofcolors.files.status import examine
from bagofcolors.files.transient import transience, transience_now
from bagofcolors.files.walk import SET_ASIDE_MARK

TRIES = 6  # holders of one file, the likeliest first
UNHELD = "No file elsewhere holds it."


class Departure(NamedTuple):
    """A file and its companions, which can go if all that they are `needed_by` goes too."""

    holders: dict[bytes, bytes]
    needed_by: dict[bytes, str]  # files and folders, each with the sentence that says so


@dataclass
class Emptying:
    census: Census
    holders: dict[bytes, bytes] = field(default_factory=dict)  # of the files that can go
    reasons: dict[bytes, str] = field(default_factory=dict)  # why each of the others stays
    bundles: list[list[bytes]] = field(default_factory=list)  # files that must go together or not at all


class Emptier:
    """Applies the rule for `removable` to every kind of file, with holders outside the folders only."""

    def __init__(self, ours: Collection, families: Iterable[Family], twins: Twins, places: Places) -> None:
        self.twins, self._places, self._choices = twins, places, ours.choices
        self._entries = {entry.path: entry for entries in ours.entries for entry in entries}
        self._real: Callable[[bytes], bytes] = cache(os.path.realpath)
        folders = set(map(os.path.dirname, twins.sizes))
        self._linked = {
            *map(self._real, twins.links),
            *(self._real(one) for one in folders if self._real(one) != one),
        }
        self._sources = {
            ours.digests[copy.number]: (ours.digests[family.first], copy.content)
            for family in families
            for copy in family.copies
            if copy.content and content_loss(copy.content) is None
        }

    def judge(self, census: Census, gone: Container[bytes] = ()) -> Emptying:
        """The files that are `gone` hold nothing, though they lie outside."""
        inside = set(census.folders)
        result = Emptying(census, reasons=dict(census.problems))
        departures: dict[bytes, Departure] = {}

        def may_hold(path: bytes) -> bool:
            marked = path in self._entries and self._choices.choice(self._entries[path]) == "spare"
            outside = self._real(os.path.dirname(path)) not in inside
            return outside and not marked and path not in gone and _is_lasting(path)

        aside = _set_aside_folders(census)
        for path in sorted(census.files, key=_leaders_first):
            if path in departures or path in result.reasons:
                continue
            if any(is_under(path, folder) for folder in aside):
                result.reasons[path] = "It was set aside earlier."
            elif isinstance(outcome := self._depart(path, census, inside, may_hold), str):
                result.reasons[path] = outcome
            else:
                departures |= dict.fromkeys(outcome.holders, outcome)
        for path in departures:
            result.reasons.pop(path, None)  # one that could not lead may go as another's companion
        self._hold_back(departures, result.reasons)
        result.holders = {path: departure.holders[path] for path, departure in departures.items()}
        result.bundles = _bundles(departures)
        return result

    def holders(
        self, path: bytes, size: int, wanted: Callable[[bytes], bool]
    ) -> Iterator[tuple[bytes, ContentEvidence]]:
        """By content alone."""
        yield from ((twin, SAME_BYTES) for twin in self.twins.of(path, size, wanted))
        entry = self._entries.get(path)
        if entry and entry.digest in self._sources and self.twins.digest(path) == entry.digest:
            source, content = self._sources[entry.digest]
            yield from ((other, content) for other in self.twins.with_digest(source, wanted))

    def _depart(
        self, path: bytes, census: Census, inside: set[bytes], may_hold: Callable[[bytes], bool]
    ) -> Departure | str:
        """With the first holder that will do; or else why the likeliest will not."""
        companions = [one for one in self._places.companions.of(path) if role_of(one) != "file"]
        if role_of(path) == "sidecar" and (owner := next(filter(is_media, companions), None)):
            return f"It belongs with a {role_of(owner)} that stays."
        reasons = []
        for holder, content in islice(self.holders(path, census.files[path], may_hold), TRIES):
            ties = list(self._ties(path, holder))
            needed_by = {by: why for why, by in ties if by and (by in inside or by in census.files)}
            firm = tuple(why for why, by in ties if by not in needed_by)
            held = self._places.holders(path, holder) if role_of(path) != "file" else {}
            holders = {one: other for one in companions if (other := held.get(one)) and may_hold(other)}
            firm += ("Its companions are not held.",) if held and len(holders) < len(companions) else ()
            objections = chain(
                [self._objection(path, holder, content, firm)],
                (self._objection(one, other, SAME_BYTES, ()) for one, other in holders.items()),
            )
            if not (reason := next(filter(None, objections), None)):
                return Departure({path: holder} | holders, needed_by)
            reasons.append(reason)
        return reasons[0] if reasons else UNHELD

    def _ties(self, path: bytes, holder: bytes) -> Iterator[Tie]:
        yield from self._places.all_ties(path, holder)
        if not is_media(path) and _kind_of_note(path) != _kind_of_note(holder):
            yield Tie("Only a file that serves another purpose has its bytes.")
        if kind := transience(path):
            yield Tie(f"It is in a {kind}.")
        for above in lineage(path):
            if os.path.basename(above).startswith(b".") and path not in self.twins.sizes:
                yield Tie("It is hidden, and other files of its folder stay.", os.path.dirname(above))
                break

    def _objection(
        self, path: bytes, holder: bytes, content: ContentEvidence, ties: tuple[str, ...]
    ) -> str | None:
        try:
            found, holder_found, names = examine(path), examine(holder), os.stat(path).st_nlink
        except OSError:
            return why_kept(Evidence(content=content, present=False, choice="none"))
        entry, kept = self._entries.get(path), self._entries.get(holder)
        choice = self._choices.choice(entry) if entry else None
        parted = entry and kept and self._choices.parts(entry.digest, kept.digest)
        evidence = Evidence(
            content=content,
            present=True,
            one_file=is_one_file(path, found, holder, holder_found),
            linked=found.link or names > 1 or not self._linked.isdisjoint((path, os.path.dirname(path))),
            own_fields=bool(entry and set(entry.metadata) - set(kept.metadata if kept else ())),
            choice="keep" if parted or choice in ("keep", "not_copy") else "none",
            ties=ties,
        )
        return why_kept(evidence)

    def _hold_back(self, departures: dict[bytes, Departure], reasons: dict[bytes, str]) -> None:
        """Whatever stays keeps what it needs, and so on, until nothing is left to break."""
        needs = defaultdict(list)
        for path, departure in departures.items():
            for needer, why in departure.needed_by.items():
                needs[needer].append((path, why))
        has_notes = not all(map(is_media, departures))
        waiting, documents = list(reasons), Documents(departures)
        while waiting:
            path = waiting.pop()
            held = [pair for above in lineage(path) for pair in needs.pop(above, ())]
            held += documents.needed_by(path)
            if has_notes and is_media(path):
                referring = [tie.holder for tie in self._places.needs(path, ()) if tie.holder]
                why = "It refers to a file that stays."
                held += [(note, why) for note in referring + self._places.companions.of(path)]
            for first, why in held:
                for one in departures[first].holders if first in departures else ():
                    del departures[one]
                    reasons[one] = why
                    waiting.append(one)


def _leaders_first(path: bytes) -> tuple[int, bytes]:
    return ("picture", "RAW file", "video", "sidecar", "file").index(role_of(path)), path


def _kind_of_note(path: bytes) -> bytes:
    """A document is known by its extension. A sidecar's name also says what it is about."""
    name = os.path.basename(path).lower()
    return name if role_of(name) == "sidecar" and not name.endswith(b".txt") else os.path.splitext(name)[1]


def _is_lasting(path: bytes) -> bool:
    try:
        return not os.path.islink(path) and not transience_now(path)
    except OSError:
        return False


def _set_aside_folders(census: Census) -> Sequence[bytes]:
    return [
        os.path.dirname(path) for path in census.files if path.endswith(os.fsencode(os.sep + SET_ASIDE_MARK))
    ]


def _bundles(departures: dict[bytes, Departure]) -> list[list[bytes]]:
    """Files are joined to their companions, and to all that needs them."""
    needers = {needer for departure in departures.values() for needer in departure.needed_by}
    joined = defaultdict(set)
    for path, departure in departures.items():
        around = needers.intersection(lineage(path)) if needers else ()
        for other in (*departure.holders, *departure.needed_by, *around):
            joined[path].add(other)
            joined[other].add(path)
    bundles = []
    for path in sorted(departures, key=_leaders_first):
        reached, waiting = set(), [path] if path in joined else []
        while waiting:
            reached.add(one := waiting.pop())
            waiting += joined.pop(one, ())
        bundles += [sorted(reached & departures.keys(), key=_leaders_first)] if reached else []
    return bundles

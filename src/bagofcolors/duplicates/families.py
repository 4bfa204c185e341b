"""From the index's links to groups in which the files have confirmed each member against the first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.core.results import Relation
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates.clusters import PATIENCE, check, clusters
from bagofcolors.duplicates.collection import CHOSEN, Collection
from bagofcolors.duplicates.comparisons import Comparisons, Run
from bagofcolors.duplicates.evidence import ContentEvidence, PixelComparison
from bagofcolors.duplicates.framing import Framing, framing
from bagofcolors.duplicates.groups import group, never_copies
from bagofcolors.duplicates.links import Link, is_tiny
from bagofcolors.duplicates.original import Precedence, Version, content_evidence, precedence
from bagofcolors.files.places import UNDECIDED

INSET = 0.4  # a picture that fills less of another is only a part of that one's content
UNCHECKED = "By the index alone it is the largest whole copy; the files could not be compared."
BY_PLACE = 100  # more doubt than any reason in the files has


class Copy(NamedTuple):
    number: int
    relation: Relation  # what has not been compared may be any kind of copy, and so counts as an edit
    content: ContentEvidence | None  # against the first; None if they could not be compared


class Family(NamedTuple):
    first: int
    why: str  # what put it before its closest rival; empty if nothing did
    copies: list[Copy]


def find_families(
    collection: Collection, links: Sequence[Link], run: Run, progress: Progress
) -> list[Family]:
    """No image is in two of them."""

    def confirm(cluster: list[Link]) -> list[Family]:
        return list(_Cluster(collection, run).families(cluster))

    known, new = list[list[Link]](), list[list[Link]]()
    for cluster in clusters(collection, links, run, progress):
        pairs = ((collection.digests[link.first], collection.digests[link.second]) for link in cluster)
        (known if all(starmap(run.has_compared, pairs)) else new).append(cluster)
    # With no file to read, threads would only wait for each other.
    return [family for found in (*map(confirm, known), *run.map(confirm, new, progress)) for family in found]


class _Cluster:
    """Some images that are linked to each other. Members are compared with a first, not with each other."""

    def __init__(self, collection: Collection, run: Run) -> None:
        self._collection, self._comparisons = collection, Comparisons(run)
        self._image = cache(collection.image)
        self._found: dict[tuple[int, int], PixelComparison | None] = {}
        self._links: dict[int, dict[int, Link]] = defaultdict(dict)
        self._anchors: dict[int, Floats] = {}

    def families(self, links: Sequence[Link]) -> Iterator[Family]:
        standing, refuted = check(self._collection, self._comparisons, links)
        for link in standing:
            self._links[link.first][link.second], self._links[link.second][link.first] = link, link.reversed()
        apart, refusals = {frozenset(link[:2]) for link in refuted}, Counter[int]()
        waiting = group(self._collection, standing, apart)
        # The index may have taken the wrong file for the first, and left out copies of the right one.
        free = set(self._links).difference(*waiting)
        while waiting:
            members = waiting.pop()
            family = self._settle(members, free)
            if family.copies:
                yield family
            settled = {family.first, *(copy.number for copy in family.copies)}
            refusals.update(set(members) - settled)
            rest = {number for number in members if number not in settled and refusals[number] < PATIENCE}
            regrouped = group(self._collection, [link for link in standing if rest >= {*link[:2]}], apart)
            free = (free - settled) | rest.difference(*regrouped)
            waiting += regrouped

    def _settle(self, members: list[int], free: set[int]) -> Family:
        """The best of these, and those of them, or of the `free` images, that are its copies."""
        self._anchor(members)
        (first, *challengers), chosen = self._collection.contenders(members)
        for challenger in challengers:
            if is_tiny(self._image(challenger)) <= is_tiny(self._image(first)):
                first = challenger if self._contest(first, challenger).side else first
        copies = self._confirmed(first, members)
        for number in sorted(free & self._links[first].keys()):
            found = self._compare(first, number)
            if not found or found.kinship == "different" or self._is_host(first, number):
                continue
            images = {n: self._image(n) for n in (number, *copies)}
            parted = any(never_copies(self._collection, number, other, images) for other in copies)
            copies += [] if parted or self._contest(first, number).side else [number]
        reasons = (self._contest(first, number) for number in copies)
        closest = max((reason for reason in reasons if not reason.side), key=lambda r: r.doubt, default=None)
        why = CHOSEN if chosen else closest.why if closest else ""
        return Family(first, why, [self._copy(first, number) for number in copies])

    def _confirmed(self, first: int, members: list[int]) -> list[int]:
        found = {number: self._compare(first, number) for number in members if number != first}
        strangers = {number for number, one in found.items() if one and one.kinship == "different"}
        hosts = {number for number in found if self._is_host(first, number)}
        strangers |= hosts if len(hosts) > 1 else set()

        def is_nearer_a_stranger(number: int, own: PixelComparison) -> bool:
            """A small copy may pass for that of two close shots, and belongs to the nearer."""
            links = self._links[number]
            nearest = sorted(strangers & links.keys(), key=lambda n: (links[n].distance, n))[:PATIENCE]
            rivals = (self._compare(other, number) for other in nearest)
            return any(
                rival
                and rival.kinship != "different"
                and (rival.marked, rival.distance) < (own.marked, own.distance)
                for rival in rivals
            )

        return [
            n for n, one in found.items() if n not in strangers and not (one and is_nearer_a_stranger(n, one))
        ]

    def _is_host(self, first: int, number: int) -> bool:
        """Several pages that show one picture, or one logo, are not copies of each other."""
        found, share = self._compare(first, number), abs(np.linalg.det(self._transform(first, number)))
        return bool(found and found.leads.get("unframed") == 0 and share < INSET)

    def _copy(self, first: int, number: int) -> Copy:
        found, ours, theirs = self._compare(first, number), self._version(first), self._version(number)
        if not (found and ours and theirs):
            return Copy(number, "edited", None)
        relation: Relation = "resaved" if found.kinship == "resaved" else "edited"
        if found.kinship == "cropped" and found.leads["whole"] == 0:
            relation = "cropped"
        return Copy(number, relation, content_evidence(ours, theirs, found))

    def _contest(self, one: int, other: int) -> Precedence:
        found, ours, theirs = self._compare(one, other), self._version(one), self._version(other)
        if not (found and ours and theirs) or found.kinship == "different":
            return Precedence(0, UNCHECKED, -1)
        role = None if found.kinship == "resaved" else self._framing(one, other)
        if decided := precedence((ours, theirs), found, role):
            return decided
        paths = [self._collection.twins(number)[0].path or b"" for number in (one, other)]
        (best, _), why = self._collection.places.order(paths)
        why = "" if why == UNDECIDED else f"Their contents do not show which came first. {why}"
        return Precedence(paths.index(best), why, BY_PLACE)

    def _compare(self, one: int, other: int) -> PixelComparison | None:
        if (one, other) not in self._found:
            files = self._collection.file(one), self._collection.file(other)
            apart = all(files) and other not in self._links[one] and not self._framing(one, other)
            self._found[one, other] = (
                PixelComparison()
                if apart
                else self._comparisons.comparison(*files, self._transform(one, other))
            )
        return self._found[one, other]

    def _framing(self, one: int, other: int) -> Framing | None:
        return framing(self._image(one), self._image(other), self._transform(one, other))

    def _version(self, number: int) -> Version | None:
        entry = self._collection.twins(number)[0]
        file = self._collection.file_at(entry)
        if not (file and (contents := self._comparisons.contents(file))):
            return None
        return Version(file.size, contents, is_tiny(self._image(number)), self._collection.preference(entry))

    def _transform(self, one: int, other: int) -> Floats:
        link = self._links[one].get(other)
        return link.transform if link else np.linalg.inv(self._anchors[other]) @ self._anchors[one]

    def _anchor(self, members: list[int]) -> None:
        """Find each member's transform to the first one's units, through as few links as there can be."""
        anchors = self._anchors
        self._found.clear()
        anchors[members[0]] = np.eye(3)
        reached, wanted = [members[0]], set(members[1:])
        for number in reached:
            for other in sorted(self._links[number].keys() & wanted):
                anchors[other] = anchors[number] @ self._links[other][number].transform
                reached.append(other)
                wanted.remove(other)

"""From the index's links to groups in which the files have confirmed each member against the first."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.core.results import Relation
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates import choosing
from bagofcolors.duplicates.checking import check, clusters
from bagofcolors.duplicates.choosing import Rival
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.comparisons import Comparisons, Run
from bagofcolors.duplicates.evidence import ContentEvidence
from bagofcolors.duplicates.framing import framing
from bagofcolors.duplicates.groups import group, never_copies
from bagofcolors.duplicates.links import Link
from bagofcolors.duplicates.proposals import is_tiny
from bagofcolors.duplicates.verdict import Verdict

INSET = 0.4  # a picture that fills less of another is only a part of that one's content


class Copy(NamedTuple):
    number: int
    verdict: Verdict | None  # with the first as side 0; None if they could not be compared
    loss: str | None  # what only this one has

    @property
    def content(self) -> ContentEvidence | None:
        """Against the first; None if they could not be compared."""
        if self.verdict is None:
            return None
        return ContentEvidence(False, self.verdict.kinship, (self.loss,) if self.loss else ())

    @property
    def relation(self) -> Relation:
        kinship = self.verdict and self.verdict.kinship
        if kinship == "cropped" and self.verdict and self.verdict.leads["whole"] == 0:
            return "cropped"
        return "resaved" if kinship == "resaved" else "edited"


class Family(NamedTuple):
    first: int
    why: str
    copies: list[Copy]


def find_families(
    collection: Collection, links: Sequence[Link], run: Run, progress: Progress
) -> list[Family]:
    def confirm(cluster: list[Link]) -> list[Family]:
        return list(Confirmer(collection, run).families(cluster))

    linked = clusters(collection, links, run, progress)
    return [family for found in run.map(confirm, linked, progress) for family in found]


class Confirmer:
    """Works on some images that are linked to each other, on one thread."""

    def __init__(self, collection: Collection, run: Run) -> None:
        self._collection, self._referee = collection, Comparisons(run)
        self._image = cache(collection.image)
        self._links: dict[int, dict[int, Link]] = defaultdict(dict)

    def families(self, links: Sequence[Link]) -> Iterator[Family]:
        standing, refuted = check(self._collection, self._referee, links)
        for link in standing:
            self._links[link.first][link.second], self._links[link.second][link.first] = link, link.reversed()
        apart = {frozenset(link[:2]) for link in refuted}
        waiting = group(self._collection, standing, apart)
        # The index may have taken the wrong file for the first, and left out copies of the right one.
        free = set(self._links).difference(*waiting)
        while waiting:
            members = waiting.pop()
            family = self._settle(members, free)
            if family.copies:
                yield family
            settled = {family.first, *(copy.number for copy in family.copies)}
            rest = set(members) - settled
            regrouped = group(self._collection, [link for link in standing if rest >= {*link[:2]}], apart)
            free = (free - settled) | rest.difference(*regrouped)
            waiting += regrouped

    def _settle(self, members: list[int], free: set[int]) -> Family:
        """The best of these, and those of them, or of the `free` images, that are its copies."""
        anchors = self._to_anchor(members)

        def transform(one: int, other: int) -> Floats:
            link = self._links[one].get(other)
            return link.transform if link else np.linalg.inv(anchors[other]) @ anchors[one]

        @cache
        def judge(one: int, other: int) -> Verdict | None:
            files, matrix = (self._collection.file(one), self._collection.file(other)), transform(one, other)
            linked = other in self._links[one]
            if all(files) and not linked and not framing(self._image(one), self._image(other), matrix):
                return Verdict()
            return self._referee.verdict(*files, matrix)

        def contest(one: int, other: int) -> tuple[int, str]:
            verdict, rivals = judge(one, other), self._rivals(one, other)
            if not (verdict and rivals) or verdict.kinship == "different":
                return 0, choosing.UNCHECKED
            role = framing(self._image(one), self._image(other), transform(one, other))
            return choosing.better(rivals, verdict, role)

        (first, *challengers), chosen = self._collection.contenders(members)
        for challenger in challengers:
            if (is_tiny(self._image(first)) or not is_tiny(self._image(challenger))) and contest(
                first, challenger
            )[0]:
                first = challenger
        verdicts = {number: judge(first, number) for number in members if number != first}
        strangers = {n for n, verdict in verdicts.items() if verdict and verdict.kinship == "different"}
        # Several pages that show one picture, or one logo, are not copies of each other.
        hosts = {
            number
            for number, verdict in verdicts.items()
            if verdict
            and verdict.leads.get("unframed") == 0
            and np.linalg.det(transform(first, number)) ** 2 < INSET**2
        }
        strangers |= hosts if len(hosts) > 1 else set()
        copies = []
        for number, verdict in verdicts.items():
            # A small copy may pass for that of two close shots, and belongs to the nearer.
            rivals = (judge(other, number) for other in sorted(strangers & self._links[number].keys()))
            if number in strangers or (verdict and any(_is_nearer(rival, verdict) for rival in rivals)):
                continue
            pair = self._rivals(first, number)
            if verdict and pair:
                copies.append(Copy(number, verdict, choosing.loss(pair, verdict, 1)))
            else:
                copies.append(Copy(number, None, None))
        for number in sorted(free & self._links[first].keys()):
            verdict, pair = judge(first, number), self._rivals(first, number)
            images = {n: self._image(n) for n in (number, *(copy.number for copy in copies))}
            if any(never_copies(self._collection, number, copy.number, images) for copy in copies):
                continue
            if (
                verdict
                and pair
                and verdict.kinship in ("resaved", "cropped")
                and not contest(first, number)[0]
            ):
                copies.append(Copy(number, verdict, choosing.loss(pair, verdict, 1)))
        checked = [copy.number for copy in copies if copy.verdict]
        reasons = (why for side, why in (contest(first, number) for number in checked) if side == 0)
        return Family(first, choosing.CHOSEN if chosen else next(reasons, choosing.UNCHECKED), copies)

    def _to_anchor(self, members: list[int]) -> dict[int, Floats]:
        """Each member's transform to the first one's units, through as few links as there can be."""
        anchors: dict[int, Floats] = {members[0]: np.eye(3)}
        reached, wanted = [members[0]], set(members)
        for number in reached:
            for other in sorted(self._links[number].keys() & wanted - anchors.keys()):
                anchors[other] = anchors[number] @ self._links[other][number].transform
                reached.append(other)
        return anchors

    def _rivals(self, one: int, other: int) -> tuple[Rival, Rival] | None:
        ours, theirs = self._rival(one), self._rival(other)
        return ours and theirs and (ours, theirs)

    def _rival(self, number: int) -> Rival | None:
        entry = self._collection.twins(number)[0]
        file = self._collection.file_of(number, entry)
        if not (file and (contents := self._referee.contents(file))):
            return None
        return Rival(self._image(number), file, contents, self._collection.preference(entry))


def _is_nearer(rival: Verdict | None, verdict: Verdict) -> bool:
    if rival is None or rival.kinship == "different":
        return False
    return (rival.marked, rival.distance) < (verdict.marked, verdict.distance)

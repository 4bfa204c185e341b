"""Confirmed pairs of copies between two collections, which may be the same one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bagofcolors.arrays import Floats, Integers
from bagofcolors.duplicates import candidates
from bagofcolors.duplicates.framing import Framing, framing
from bagofcolors.duplicates.proposals import MARGIN, Proposal, Proposer, propose, propose_whole
from bagofcolors.features.description import GREY_SIDE, Description
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.store.snapshot import RowRef
from bagofcolors.threads import Progress, in_order

FAILURES = 4  # candidates are judged in order until so many have failed
IMAGES_A_TASK = 32


class Collection(NamedTuple):
    snapshot: Corpus
    places: list[RowRef]  # in the order of their content hashes, so that nothing depends on the segments

    def image(self, number: int) -> Description:
        return self.snapshot.description(self.places[number])


class Link(NamedTuple):
    first: int
    second: int
    framing: Framing
    agreement: float
    transform: Floats  # from the first's units to the second's

    def reversed(self) -> "Link":
        return Link(
            self.second, self.first, self.framing.reversed(), self.agreement, np.linalg.inv(self.transform)
        )


def find_links(ours: Collection, theirs: Collection, progress: Progress) -> list[Link]:
    links: dict[tuple[int, int], Link] = {}
    local = ours.snapshot.local and theirs.snapshot.local
    if local:
        links = {(link.first, link.second): link for link in _by_keypoints(ours, theirs, progress)}
    if local and ours is not theirs:  # a crop finds its source more surely than the source finds it
        for link in _by_keypoints(theirs, ours, progress):
            links.setdefault((link.second, link.first), link.reversed())
    pairs: set[tuple[int, int]] = set()
    for margin in (0, MARGIN):  # the whole survives noise better, the middle a caption
        prints = _fingerprints(ours, margin)
        pairs.update(
            candidates.by_fingerprint(prints, prints if ours is theirs else _fingerprints(theirs, margin))
        )
    for first, second in sorted(pairs):
        if (first, second) in links or (ours is theirs and (first == second or (second, first) in links)):
            continue
        one, other = ours.image(first), theirs.image(second)
        verdict = propose(one, other) if local else propose_whole(one, other)
        if found := _link(first, second, one, other, verdict):
            links[first, second] = found
    return list(links.values())


def _by_keypoints(ours: Collection, theirs: Collection, progress: Progress) -> Iterator[Link]:
    numbers = {place: number for number, place in enumerate(theirs.places)}
    parts = theirs.snapshot.only(theirs.places)

    def search(start: int) -> list[Link]:
        found = []
        for first in range(start, min(start + IMAGES_A_TASK, len(ours.places))):
            prober, patience = Proposer(ours.image(first)), FAILURES
            for place, mirrored in candidates.by_keypoints(prober.image, theirs.snapshot, parts):
                if ours is theirs and numbers[place] == first:
                    continue
                other = theirs.snapshot.description(place)
                if link := _link(first, numbers[place], prober.image, other, prober.propose(other, mirrored)):
                    found.append(link)
                elif not (patience := patience - 1):
                    break
        return found

    starts = range(0, len(ours.places), IMAGES_A_TASK)
    for start, found in zip(starts, in_order(search, starts), strict=True):
        progress("Comparing", min(start + IMAGES_A_TASK, len(ours.places)), len(ours.places))
        yield from found


def _link(first: int, second: int, one: Description, other: Description, verdict: Proposal) -> Link | None:
    burst = one.captured and other.captured and one.captured != other.captured
    relation = framing(one, other, verdict.transform) if verdict.copy and not burst else None
    return Link(first, second, relation, verdict.agreement, verdict.transform) if relation else None


def _fingerprints(collection: Collection, margin: int) -> Integers:
    parts = collection.snapshot.parts
    chunks: list[Integers] = [np.empty((0, 8), np.uint64)]
    for start in range(0, len(collection.places), 4096):
        grey = [
            parts[segment].segment.images.arrays["grey"][row]
            for segment, row in collection.places[start : start + 4096]
        ]
        chunks.append(
            candidates.fingerprints(
                np.array(grey)[:, margin : GREY_SIDE - margin, margin : GREY_SIDE - margin]
            )
        )
    return np.concatenate(chunks)

"""Links to groups. A group grows from its best picture, and only through pictures that are all of it."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping, Set
from functools import cache

import numpy as np

from bagofcolors.containers.times import are_two_moments
from bagofcolors.core.arrays import Floats
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.framing import OVERHANG, Framing, may_be_piece
from bagofcolors.duplicates.links import Link, is_tiny
from bagofcolors.features.description import Description
from bagofcolors.matching.geometry import corners
from bagofcolors.matching.measurements import shared_color
from bagofcolors.ranking.verdicts import Judge
from bagofcolors.store.catalog import Entry

KINDRED_COLOR = 0.5  # two parts of one photo mostly share more, and two photos less


class Families:
    """Sets of numbers that can be joined (union–find). Each goes by its head."""

    def __init__(self) -> None:
        self._leaders: dict[int, int] = {}

    def head(self, number: int) -> int:
        while (leader := self._leaders.get(number, number)) != number:
            self._leaders[number] = self._leaders.get(leader, leader)
            number = leader
        return number

    def together(self, one: int, other: int) -> bool:
        return self.head(one) == self.head(other)

    def join(self, one: int, other: int) -> None:
        """The head of the first stays the head."""
        self._leaders[self.head(other)] = self.head(one)


def group(collection: Collection, links: list[Link], apart: Set[frozenset[int]]) -> list[list[int]]:
    """Lists of image numbers, the likeliest original first. No list holds a pair that is in `apart`."""
    images = {number: collection.image(number) for link in links for number in (link.first, link.second)}
    links = _without_collages([*links, *(link.reversed() for link in links)], images)
    tiny = {number for number, image in images.items() if is_tiny(image)}
    # A thumbnail is no picture's source, even if it shows more.
    cropped = {
        link.first
        for link in links
        if link.framing is Framing.CROP and (link.first in tiny or link.second not in tiny)
    }
    padded = {link.first for link in links if link.framing is Framing.PADDED}

    def rank(number: int) -> tuple[object, ...]:
        image, entry = images[number], collection.entries[number][0]
        flaws = number in tiny, number in cropped, not image.raw, number in padded
        return *flaws, -image.width * image.height, -entry.size, entry.path or b"", str(entry.id)

    def clash(one: int, other: int) -> bool:
        return frozenset((one, other)) in apart or never_copies(collection, one, other, images)

    ranks = {number: position for position, number in enumerate(sorted(images, key=rank))}
    neighbours: dict[int, dict[int, Framing]] = defaultdict(dict)
    for link in _without_bridges(links, images, ranks, apart):
        neighbours[link.first].setdefault(link.second, link.framing.reversed())
        neighbours[link.second].setdefault(link.first, link.framing)
    taken: set[int] = set()
    groups = []
    for head in (number for number in ranks if number not in taken):
        taken.add(head)
        members, whole = [head], {head}
        for member in members:
            for other in sorted(neighbours[member].keys() - taken, key=ranks.__getitem__):
                role = neighbours[member][other]
                # What merely contains a crop need not be the head's picture at all.
                if (member in whole or role is not Framing.UNCROPPED) and not any(
                    clash(other, m) for m in members
                ):
                    taken.add(other)
                    members.append(other)
                    if member in whole and role is not Framing.CROP:
                        whole.add(other)
        if len(members) > 1:
            groups.append(sorted(members, key=ranks.__getitem__))
    return groups


def _without_collages(links: list[Link], images: dict[int, Description]) -> list[Link]:
    """Pieces of one picture that share neither place nor colours are pictures of their own."""
    pieces: dict[int, dict[int, Floats]] = defaultdict(dict)
    parts = [link for link in links if link.framing in (Framing.CROP, Framing.UNPADDED)]
    counts = Counter(link.second for link in parts)
    for piece, whole, _, _, _, transform, _ in parts:
        if counts[whole] > 1 and may_be_piece(images[piece], images[whole], transform):
            pieces[whole][piece] = corners(transform, (images[piece].width, images[piece].height))
    pasted: set[frozenset[int]] = set()
    for whole, outlines in pieces.items():
        low, high = np.min(list(outlines.values()), axis=1), np.max(list(outlines.values()), axis=1)
        apart = (np.minimum(high[:, None], high) - np.maximum(low[:, None], low) < 2 * OVERHANG).any(axis=2)
        for one, other in np.array(list(outlines))[np.argwhere(apart)].tolist():
            if shared_color(images[one].counts, images[other].counts) < KINDRED_COLOR:
                pasted.add(frozenset((whole, one)))
    return [link for link in links if frozenset((link.first, link.second)) not in pasted]


def _without_bridges(
    links: list[Link], images: dict[int, Description], ranks: dict[int, int], apart: Set[frozenset[int]]
) -> list[Link]:
    """An edit can blur what tells two close shots apart, and so pass for a copy of both.

    The surest links are taken first. A thumbnail keeps only one, and no link may unite two families whose
    best pictures are plainly different shots.
    """
    linked = {(link.first, link.second) for link in links}
    families, kept, attached = Families(), [], set()

    @cache
    def differ(one: int, other: int) -> bool:
        if frozenset((one, other)) in apart:
            return True
        return (one, other) not in linked and Judge(images[one])(images[other]).match == "view"

    for link in sorted(links, key=lambda link: (link.framing is not Framing.SAME, link.distance, *link[:2])):
        worse = max(link.first, link.second, key=ranks.__getitem__)
        best, rival = sorted(map(families.head, link[:2]), key=ranks.__getitem__)
        if worse in attached or (best != rival and differ(best, rival)):
            continue
        families.join(best, rival)
        if is_tiny(images[worse]):
            attached.add(worse)
        kept.append(link)
    return kept


def never_copies(collection: Collection, one: int, other: int, images: Mapping[int, Description]) -> bool:
    """Whatever their pixels say."""
    return (
        are_two_moments(collection.captured(one), collection.captured(other))
        or collection.choices.parts(collection.digests[one], collection.digests[other])
        or is_raw_pair(images[one], collection.entries[one], images[other], collection.entries[other])
    )


def is_raw_pair(
    first: Description, names: list[Entry], second: Description, other_names: list[Entry]
) -> bool:
    """A RAW file and the picture that the camera saved beside it are kept on purpose."""
    return first.raw != second.raw and not _stems(names).isdisjoint(_stems(other_names))


def _stems(entries: list[Entry]) -> set[bytes]:
    return {os.path.splitext(entry.path)[0].lower() for entry in entries if entry.path}

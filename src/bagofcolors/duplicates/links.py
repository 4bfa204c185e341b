"""Likely pairs of copies between two collections, which may be the same one, by the index alone."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.core.threads import Progress, in_order
from bagofcolors.duplicates import candidates
from bagofcolors.duplicates.cache import Cache
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.framing import Framing, framing, is_pasted
from bagofcolors.duplicates.proposals import Proposal, Proposer, propose, propose_whole
from bagofcolors.features.description import GREY_SIDE, Description
from bagofcolors.matching.measurements import MARGIN

FAILURES = 4  # candidates are judged in order until so many have failed
IMAGES_A_TASK = 32
DIGITS = 6  # of a link's numbers, so that a kept link is the same as a new one

Found = TypeVar("Found")


class Link(NamedTuple):
    first: int
    second: int
    framing: Framing
    sure: bool  # enough to list the pair even if its files cannot be read
    distance: float  # the lower, the likelier
    transform: Floats  # from the first's units to the second's

    def reversed(self) -> "Link":
        inverse = np.linalg.inv(self.transform)
        return Link(self.second, self.first, self.framing.reversed(), self.sure, self.distance, inverse)


def kept_links(ours: Collection, cache: Cache, progress: Progress) -> list[Link]:
    def search() -> list[tuple[Any, ...]]:
        links = find_links(ours, ours, progress)
        return [(*link[:2], link.framing.value, *link[3:5], link.transform.tolist()) for link in links]

    return [
        Link(first, second, Framing(role), sure, distance, np.array(matrix))
        for first, second, role, sure, distance, matrix in kept_rows(ours, cache, "links", search)
    ]


def kept_rows(
    ours: Collection, cache: Cache, kind: str, search: Callable[[], Sequence[tuple[Any, ...]]]
) -> list[tuple[Any, ...]]:
    """Rows that start with two images' numbers. The last search's stand unless an image was added since."""
    key = f"{ours.corpus.model.id} {ours.corpus.local}".encode()
    # The grey picture tells whether a content has been described anew.
    names = [f"{digest.hex()}{zlib.crc32(ours.grey(n).data):x}" for n, digest in enumerate(ours.digests)]
    searched, rows = cache.get(kind, key) or ([], [])
    if not set(searched).issuperset(names):
        searched, rows = names, search()
        cache.put(kind, key, (searched, rows))
    numbers = {name: number for number, name in enumerate(names)}
    now = [numbers.get(name) for name in searched]
    return [(now[one], now[other], *rest) for one, other, *rest in rows if None not in (now[one], now[other])]


def find_links(ours: Collection, theirs: Collection, progress: Progress) -> list[Link]:
    links: dict[tuple[int, int], Link] = {}

    def add(link: Link) -> None:
        if ours is theirs and link.first > link.second:
            link = link.reversed()
        if link[:2] not in links or link.sure > links[link[:2]].sure:
            links[link[:2]] = link

    local = ours.corpus.local and theirs.corpus.local
    if local:
        for link in by_keypoints(ours, theirs, _propose_link, progress):
            add(link)
    if local and ours is not theirs:  # a crop finds its source more surely than the source finds it
        for link in by_keypoints(theirs, ours, _propose_link, progress):
            add(link.reversed())
    pairs = by_fingerprints(ours, theirs)
    for first, second in sorted(pairs):
        known = links.get((min(first, second), max(first, second)) if ours is theirs else (first, second))
        if not (known and known.sure):
            one, other = ours.image(first), theirs.image(second)
            if found := _link(first, second, one, other, (propose if local else propose_whole)(one, other)):
                add(found)
    return list(links.values())


def by_keypoints(
    ours: Collection,
    theirs: Collection,
    judge: Callable[[int, int, Proposer, Description, bool], Found | None],
    progress: Progress,
) -> Iterator[Found]:
    """What `judge` finds among the images that share keypoints with each of ours, mirrored or not."""
    numbers = {ref: number for number, ref in enumerate(theirs.refs)}
    parts = theirs.corpus.only(theirs.refs)

    def search(start: int) -> list[Found]:
        results = []
        for first in range(start, min(start + IMAGES_A_TASK, len(ours))):
            proposer, patience = Proposer(ours.image(first)), FAILURES
            for ref, mirrored in candidates.by_keypoints(proposer.image, theirs.corpus, parts):
                if ours is theirs and numbers[ref] == first:
                    continue
                if found := judge(first, numbers[ref], proposer, theirs.corpus.description(ref), mirrored):
                    results.append(found)
                elif not (patience := patience - 1):
                    break
        return results

    starts = range(0, len(ours), IMAGES_A_TASK)
    for start, found in zip(starts, in_order(search, starts), strict=True):
        progress("Comparing", min(start + IMAGES_A_TASK, len(ours)), len(ours))
        yield from found


def by_fingerprints(ours: Collection, theirs: Collection) -> set[tuple[int, int]]:
    pairs: set[tuple[int, int]] = set()
    for margin in (0, MARGIN):  # the whole survives noise better, the middle a caption
        prints = _fingerprints(ours, margin)
        others = prints if ours is theirs else _fingerprints(theirs, margin)
        pairs.update(candidates.by_fingerprint(prints, others))
    return {(first, second) for first, second in pairs if ours is not theirs or first != second}


def _propose_link(first: int, second: int, ours: Proposer, other: Description, mirrored: bool) -> Link | None:
    return _link(first, second, ours.image, other, ours.propose(other, mirrored))


def _link(first: int, second: int, one: Description, other: Description, proposal: Proposal) -> Link | None:
    role = framing(one, other, proposal.transform) if proposal.possible else None
    if role is None:
        return None
    sure = proposal.copy and not is_pasted(one, other, proposal.transform)
    # Among pages of one layout all edges agree, and only the grey levels single out a page's own copy.
    apart = float(np.sqrt(np.square(one.grey - other.grey.astype(np.float32)).mean())) / 255
    distance = min(apart, 1) * (1 - proposal.agreement) if role is Framing.SAME else 1 - proposal.agreement
    return Link(
        first, second, role, bool(sure), round(distance, 2 * DIGITS), proposal.transform.round(DIGITS)
    )


def _fingerprints(collection: Collection, margin: int) -> Integers:
    middle = slice(margin, GREY_SIDE - margin)
    chunks: list[Integers] = [np.empty((0, 8), np.uint64)]
    for start in range(0, len(collection), 4096):
        grey = np.array([collection.grey(n) for n in range(start, min(start + 4096, len(collection)))])
        chunks.append(candidates.fingerprints(grey[:, middle, middle]))
    return np.concatenate(chunks)

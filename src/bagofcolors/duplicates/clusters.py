"""Holding the index's links against the files, without opening more pairs than need be."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from functools import cache

from bagofcolors.core.threads import Progress, in_order
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.comparisons import Comparisons, Run
from bagofcolors.duplicates.evidence import PixelComparison
from bagofcolors.duplicates.framing import Framing
from bagofcolors.duplicates.groups import Families, never_copies
from bagofcolors.duplicates.links import Link, is_tiny

# An image's links are checked, the likeliest first, until so many have been refuted. Once a copy of it
# has been confirmed, its other copies are no less likely than that one, and one refusal is enough.
PATIENCE = 3
UNCHECKED = 1000.0  # added to the distance of a link that no comparison backs
CROWD = 200  # links; pages of one layout are all linked, and would otherwise keep one thread busy alone
BATCH = 32  # links of a crowd that are checked at once


def _stands(link: Link, found: PixelComparison | None) -> bool:
    """A doubtful link needs files that agree all over, unless they have the very same frame."""
    if found is None:
        return link.sure
    if link.view and link.framing is not Framing.SAME:  # a zoomed shot may pass for an edit
        return found.kinship == "cropped"
    return found.kinship != "different" and (link.sure or link.framing is Framing.SAME or not found.marked)


def clusters(collection: Collection, links: Sequence[Link], run: Run, progress: Progress) -> list[list[Link]]:
    """The links that may join copies, in sets that share no image."""
    images = {number: collection.image(number) for number in {end for link in links for end in link[:2]}}
    links = [link for link in links if not never_copies(collection, link.first, link.second, images)]
    parted = []
    for cluster in _connected(links, links):
        if len(cluster) <= CROWD:
            parted.append(cluster)
            continue
        standing, refuted = check(collection, Comparisons(run), cluster, progress)
        judged = {link[:2] for link in standing + refuted}
        parted += _connected([link for link in cluster if link[:2] in judged], standing)
    return parted


def check(
    collection: Collection, comparisons: Comparisons, links: Sequence[Link], progress: Progress | None = None
) -> tuple[list[Link], list[Link]]:
    """The links that stand, and those that are refuted. Given `progress`, it works on all cores."""
    families, failures, confirmed = Families(), Counter[int](), set[int]()
    standing, refuted = list[Link](), list[Link]()
    waiting = deque(sorted(links, key=lambda link: (link.distance, *link[:2])))

    tiny, anchored = cache(lambda number: is_tiny(collection.image(number))), set[int]()

    def is_needless(link: Link) -> bool:
        """Its ends are joined already, and not just through a thumbnail, by which no group grows."""
        ends = link[:2]
        return families.together(*ends) and (link.sure or all(n in anchored or tiny(n) for n in ends))

    def judge(link: Link) -> PixelComparison | None:
        return comparisons.comparison(
            collection.file(link.first), collection.file(link.second), link.transform
        )

    def next_batch(size: int) -> list[Link]:
        """Links with no image in common, so that no comparison could have made another needless."""
        batch, later, taken = list[Link](), list[Link](), set[int]()
        while waiting and len(batch) < size and len(later) < size * BATCH:
            link = waiting.popleft()
            ends = link[:2]
            if not all(map(collection.file, ends)) or is_needless(link):
                standing.extend([_corrected(link, None)] * link.sure)
            elif any(failures[end] < (1 if end in confirmed else PATIENCE) for end in ends):
                (batch if taken.isdisjoint(ends) else later).append(link)
                taken.update(ends)
        waiting.extendleft(reversed(later))
        return batch

    while batch := next_batch(BATCH if progress else 1):
        for link, found in zip(batch, (in_order if progress else map)(judge, batch), strict=True):
            if _stands(link, found):
                standing.append(_corrected(link, found))
                if found:
                    families.join(*link[:2])
                    confirmed.update(link[:2])
                    anchored.update(() if any(map(tiny, link[:2])) else link[:2])
            elif found:
                refuted.append(link)
                failures.update(link[:2])
        if progress:
            progress("Telling look-alikes apart", len(links) - len(waiting), len(links))
    return standing, refuted


def _corrected(link: Link, found: PixelComparison | None) -> Link:
    """With what the files show, so that a group does not grow from a collage or a stamped copy."""
    if found is None:
        return link._replace(distance=UNCHECKED + link.distance)
    plain = found.leads.get(
        "unframed", found.leads.get("unstamped") if link.framing is Framing.SAME else None
    )
    role = link.framing if plain is None else Framing.PADDED if plain else Framing.UNPADDED
    return link._replace(framing=role, distance=found.distance)


def _connected(links: Sequence[Link], joining: Sequence[Link]) -> list[list[Link]]:
    """The links within each set of images that `joining` connects."""
    families, by_family = Families(), defaultdict(list)
    for link in joining:
        families.join(*link[:2])
    for link in links:
        if families.together(*link[:2]):
            by_family[families.head(link.first)].append(link)
    return list(by_family.values())

"""Shots with different capture times are never copies, unless one time was corrected afterwards."""

from collections.abc import Sequence

from bagofcolors.containers.times import are_two_moments
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.comparisons import Comparisons, Run
from bagofcolors.duplicates.framing import Framing
from bagofcolors.duplicates.links import Link


def unite_corrected_times(ours: Collection, links: Sequence[Link], run: Run, progress: Progress) -> None:
    """Give one time to the files that have the same pixels under different ones.

    Only each image's likeliest such link is tried, so that a time-lapse costs a comparison a frame.
    """
    nearest: dict[int, Link] = {}
    for link in sorted(links, key=lambda link: (link.distance, *link[:2])):
        if link.framing is Framing.SAME and are_two_moments(*map(ours.captured, link[:2])):
            nearest.setdefault(link.first, link)
            nearest.setdefault(link.second, link)
    tried = list({link[:2]: link for link in nearest.values()}.values())

    def is_resaved(link: Link) -> bool:
        files = ours.file(link.first), ours.file(link.second)
        return Comparisons(run).evidence(*files, link.transform).kinship == "resaved"

    for link, same in zip(tried, run.map(is_resaved, tried, progress), strict=True):
        if same:
            ours.unite_times(link.first, link.second)

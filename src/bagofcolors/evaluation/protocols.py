"""Which photos are queries, which answer them, and what a ranking is worth."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from bagofcolors.core.errors import BocError
from bagofcolors.core.lazy import lazy
from bagofcolors.core.options import Protocol, require_choice
from bagofcolors.facade.photos import picture_files

UKB_GROUP = 4
RANKS = 1000  # an answer further down adds less than a thousandth to a query's average precision
_NAMING = {
    "holidays": "six digits, such as 100000.jpg, with the query of each group ending in 00",
    "ukb": "like ukbench00000.jpg",
    "folders": "freely, with at least two in a subfolder",
}


@dataclass(frozen=True)
class PhotoSet:
    protocol: Protocol
    groups: dict[str, str]  # by path
    queries: list[str]

    @property
    def depth(self) -> int:
        """How many hits the score needs."""
        return UKB_GROUP if self.protocol == "ukb" else max(RANKS, 2 * max(self.sizes.values()))

    @lazy
    def sizes(self) -> Counter[str]:
        return Counter(self.groups.values())

    def score(self, query: str, ranking: Sequence[str | None]) -> float:
        """UKB: the query's group among the first four. Others: average precision, in percent."""
        group = self.groups[query]
        if self.protocol == "ukb":
            return float(sum(self.groups.get(path or "") == group for path in ranking[:UKB_GROUP]))
        relevant = [self.groups.get(path or "") == group for path in ranking if path != query]
        return 100 * average_precision(relevant, self.sizes[group] - 1)


def average_precision(relevant: Sequence[bool], total: int) -> float:
    """The area under precision against recall, in trapezoids, as the Holidays evaluation has it."""
    ranks = [rank for rank, right in enumerate(relevant) if right]
    return (
        sum(
            ((found / rank if rank else 1) + (found + 1) / (rank + 1)) / 2 for found, rank in enumerate(ranks)
        )
        / total
    )


def read_photo_set(folder: str | os.PathLike[str], protocol: Protocol) -> PhotoSet:
    """Subfolders are searched too, since the full sets unpack into `jpg/` and `full/`."""
    require_choice("protocol", protocol, Protocol)
    root = os.path.realpath(os.path.expanduser(folder))
    groups, queries = {}, []
    for path in picture_files(folder):
        stem = os.path.splitext(os.path.basename(path))[0]
        if protocol == "holidays" and re.fullmatch(r"\d{6}", stem):
            groups[path] = stem[:4]
        elif protocol == "ukb" and (number := re.fullmatch(r"ukbench(\d+)", stem)):
            groups[path] = str(int(number[1]) // UKB_GROUP)
        elif protocol == "folders":
            groups[path] = os.path.relpath(path, root).split(os.sep)[0]  # a loose photo is a group of one
        if path in groups and (protocol != "holidays" or stem.endswith("00")):
            queries.append(path)
    sizes = Counter(groups.values())
    if not (queries := [path for path in queries if sizes[groups[path]] > 1]):
        raise BocError(f"{root} has no {protocol} queries; the photos must be named {_NAMING[protocol]}.")
    return PhotoSet(protocol, groups, queries)

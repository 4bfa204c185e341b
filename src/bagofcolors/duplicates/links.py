"""Likely pairs of copies within a collection, by the index alone. The files have the last word."""

from typing import Any, NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.comparisons import Run
from bagofcolors.duplicates.framing import Framing, framing, is_pasted
from bagofcolors.duplicates.kept_pairs import kept_pairs
from bagofcolors.features.description import Description
from bagofcolors.matching.geometry import Alignment, whole_transform
from bagofcolors.matching.measurements import Side
from bagofcolors.ranking.verdicts import RULES, Judgement

FEWEST_EXACT, EXACT_SHARE = 8, 0.7  # more than chance gives; of the inliers
# Previews that conflict more, and have less intact, share only a watermark.
MOST_CONFLICT, LEAST_INTACT = 0.25, 0.15
EDIT_SHARE = 0.3  # of the inliers are exact, in all but the most battered copies
# With less of both, only the files can tell a sticker from another thing on the same backdrop.
INTACT, PLAIN_ODDS = 0.9, 4.0
THUMBNAIL_CORRELATION = 0.95  # of the grey pictures
DIGITS = 6  # of a transform, to keep its row small


class Link(NamedTuple):
    first: int
    second: int
    framing: Framing
    sure: bool  # enough to list the pair even if its files cannot be read
    distance: float  # the lower, the likelier
    transform: Floats  # from the first's units to the second's
    view: bool = False  # a search would call it another shot

    def reversed(self) -> "Link":
        inverse = np.linalg.inv(self.transform)
        return self._replace(
            first=self.second, second=self.first, framing=self.framing.reversed(), transform=inverse
        )


def kept_links(ours: Collection, run: Run, progress: Progress) -> list[Link]:
    """Each pair once, the lower number first. It is not sure if it is another view from either side."""
    links: dict[tuple[int, int], Link] = {}
    views = set()
    rows = kept_pairs(ours, run, "links", _summary, progress, _lies_as_a_copy)
    for first, second, role, sure, view, distance, matrix in rows:
        pair = min(first, second), max(first, second)
        if view:
            views.add(pair)
        if pair not in links or sure > links[pair].sure:
            link = Link(first, second, Framing(role), sure, distance, np.array(matrix))
            links[pair] = link if first < second else link.reversed()
    links |= {pair: links[pair]._replace(sure=False, view=True) for pair in views}
    return sorted(links.values(), key=lambda link: link[:2])


def is_tiny(image: Description) -> bool:
    return max(image.width, image.height) < RULES.tiny_side


def grey_distance(one: Description, other: Description) -> float:
    """Up to 1. Among pages of one layout all edges agree, and only this singles out a page's own copy."""
    return float(np.sqrt(np.square(one.grey - other.grey.astype(np.float32)).mean())) / 255


def _lies_as_a_copy(one: Description, other: Description, alignment: Alignment) -> bool:
    exact = alignment.exact >= EDIT_SHARE * alignment.inliers
    return exact and framing(one, other, alignment.transform) is not None


def _summary(one: Description, other: Description, judgement: Judgement) -> list[Any] | None:
    """The files are also read of a pair that has the very same frame, or exact keypoints."""
    transform = judgement.transform
    exact = judgement.exact >= max(FEWEST_EXACT, EXACT_SHARE * judgement.inliers)
    exact = exact and (judgement.conflict <= MOST_CONFLICT or judgement.intact >= LEAST_INTACT)
    role = framing(one, other, transform) if judgement.verified or exact else None
    if role is None or not (judgement.copy or exact or role is Framing.SAME):
        if not (is_tiny(one) or is_tiny(other)):
            return None
        # A thumbnail may have too little detail to be verified, and is quickly compared.
        ours, theirs = Side(one), Side(other)
        correlation, orientation = ours.align_whole(theirs)
        whole = whole_transform(orientation, ours.size, theirs.size)
        row = [Framing.SAME.value, False, False, grey_distance(one, other), whole.round(DIGITS).tolist()]
        return row if correlation >= THUMBNAIL_CORRELATION else None
    distance = grey_distance(one, other) if role is Framing.SAME else 2 - judgement.agreement
    doubtful = judgement.intact < INTACT and judgement.odds < PLAIN_ODDS
    patched = role is Framing.SAME and doubtful and not (is_tiny(one) or is_tiny(other))
    sure = bool(judgement.copy and not patched and not is_pasted(one, other, transform))
    return [role.value, sure, judgement.match == "view", distance, transform.round(DIGITS).tolist()]

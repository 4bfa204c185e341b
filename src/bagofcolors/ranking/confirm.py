"""Judging a pair of pictures: the same thing? The very same picture, edited?"""

from typing import NamedTuple

import numpy as np

from bagofcolors.arrays import Floats
from bagofcolors.features.description import Description, Features
from bagofcolors.ranking import geometry
from bagofcolors.ranking.geometry import AFFINE, SIMILARITY, Alignment, half_sides
from bagofcolors.ranking.overlay import Overlay, overlay

ENOUGH_INLIERS = 8  # between unrelated photos, chance gives 6 about once in a hundred queries
FEW_INLIERS = 4  # enough when the grey pictures plainly agree
FEWEST_EDGES = 12  # with fewer the overlap is blank, and blank pages are not copies of each other
TINY_SIDE = 170  # pixels; in a smaller picture keypoints are too few and too rough to judge by
WHOLE_AGREEMENT = 0.94  # of the grey pictures, when they are the only evidence
COPY_AGREEMENT = 0.85
RECOLORED_AGREEMENT = 0.55
MARGIN = 6  # cells at the rim of a grey picture, where captions go
# The eight ways to turn and mirror a whole picture.
ORIENTATIONS = [
    np.array(m) * [sx, sy] for m in ([[1, 0], [0, 1]], [[0, 1], [1, 0]]) for sx in (1, -1) for sy in (1, -1)
]


class Verdict(NamedTuple):
    verified: bool = False  # the same picture, object or scene
    copy: bool = False  # the same picture
    inliers: int = 0
    agreement: float = 0.0
    transform: Floats = np.eye(3)  # from the first picture's units to the second's


class Prober:
    """One picture, ready to be held against many."""

    def __init__(self, image: Description) -> None:
        self.image = image
        self._features: dict[bool, Features] = {}

    def judge(self, other: Description, mirrored: bool) -> Verdict:
        """By keypoints, taking this picture as `mirrored` or not; as a whole where keypoints cannot tell."""
        image = self.image
        if mirrored not in self._features:
            self._features[mirrored] = (image.features.mirrored() if mirrored else image.features).by_word()
        sizes = (image.width, image.height), (other.width, other.height)
        alignment = geometry.align(self._features[mirrored], sizes[0], other.features, sizes[1], mirrored)
        verdict = Verdict(inliers=alignment.inliers)
        if alignment.inliers >= FEW_INLIERS:
            laid = overlay(image, other, alignment.transform)
            copy = _is_copy(image, other, alignment, laid)
            verified = copy or _is_verified(alignment, laid)
            verdict = Verdict(verified, copy, alignment.inliers, laid.agreement, alignment.transform)
        if not verdict.copy and not (has_keypoints(image) and has_keypoints(other)):
            whole = judge_whole(image, other)
            return whole._replace(inliers=verdict.inliers) if whole.copy else verdict
        return verdict


def has_keypoints(image: Description) -> bool:
    return max(image.width, image.height) >= TINY_SIDE and len(image.features.words) >= 100


def judge_whole(first: Description, second: Description) -> Verdict:
    """Whether one is all of the other, resized to any shape, turned or mirrored, by the grey pictures."""
    middle = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    ours, theirs = (image.grey[middle] - image.grey[middle].mean() for image in (first, second))
    best, best_match = None, 0.7 * np.sqrt((ours * ours).sum() * (theirs * theirs).sum())
    for matrix in ORIENTATIONS:
        x, y = matrix.sum(axis=1)
        if (match := (ours if matrix[0, 0] else ours.T)[::y, ::x].ravel() @ theirs.ravel()) > best_match:
            best, best_match = matrix, match
    if best is None:
        return Verdict()
    transform = np.eye(3)
    transform[:2, :2] = (
        best
        * np.array(half_sides(second.width, second.height))[:, None]
        / half_sides(first.width, first.height)
    )
    laid = overlay(first, second, transform)
    copy = laid.edges >= 4 * FEWEST_EDGES and _agrees(laid, WHOLE_AGREEMENT)
    if laid.spots < FEWEST_EDGES:  # all gradients run alike, so only the same values make a copy
        copy = copy and laid.tone < 2 and shared_color(first, second) > 0.85
    return Verdict(copy, copy, 0, laid.agreement, transform)


def shared_color(first: Description, second: Description) -> float:
    """From 0 to 1, and about a quarter for unrelated photos. It has a meaning only within one palette."""
    if len(first.counts) != len(second.counts):
        return 0.0
    ours, theirs = (np.sqrt(image.counts, dtype=np.float64) for image in (first, second))
    return float(np.minimum(ours / max(ours.sum(), 1), theirs / max(theirs.sum(), 1)).sum())


def _agrees(laid: Overlay, level: float) -> bool:
    """A caption may spoil the rim. But a block or a middle that differs is another subject on the same
    backdrop, and spots that differ are other words on the same slide."""
    if laid.worst < 0.2 or not -0.2 <= laid.middle - laid.agreement <= 0.3:
        return False
    return max(laid.agreement, laid.middle) >= level and (
        laid.spots < FEWEST_EDGES or laid.detail >= level - 0.4
    )


def _is_verified(alignment: Alignment, laid: Overlay) -> bool:
    agreement = min(laid.agreement, laid.middle) if laid.edges >= FEWEST_EDGES else 0
    if alignment.inliers < ENOUGH_INLIERS:
        return agreement >= 0.75
    if agreement >= 0.65:  # two shirts laid out alike reach 0.6
        return True
    # The pictures differ around the matches. So does a solid object's background from another angle;
    # but a backdrop matches only around the subject, and a watermark is flat and pixel-exact.
    central = alignment.central >= max(ENOUGH_INLIERS - 1, 0.1 * alignment.inliers) and laid.agreement >= 0
    stamped = alignment.freedom == SIMILARITY and alignment.exact >= 0.8 * alignment.inliers
    return central and not (stamped and laid.edges >= FEWEST_EDGES and laid.agreement < 0.5)


def _is_copy(first: Description, second: Description, alignment: Alignment, laid: Overlay) -> bool:
    """An edit moves every pixel by one simple rule; another shot shows perspective, parallax and change."""
    (a, b), (c, d) = alignment.transform[:2, :2]
    sheared = abs(a * b + c * d) > 0.01 * abs(a * d - b * c)
    if alignment.freedom > AFFINE or (alignment.freedom == AFFINE and sheared):
        return False
    if laid.cover < 0.6 or alignment.exact < 0.3 * alignment.inliers:
        return False
    if _signs_of_a_new_shot(first, second, alignment, laid) > 2:
        return False
    # Exact matches all over the picture, its middle included, can stand in for the grey pictures:
    # fine print is an even grey at 32×32, and a change of hue redraws the edges between colours.
    plain = alignment.exact >= max(20, 0.8 * alignment.inliers) and alignment.spread > 0.3
    if plain and alignment.central >= 0.15 * alignment.inliers:
        if laid.edges < FEWEST_EDGES:
            return alignment.exact >= 50
        return laid.agreement >= RECOLORED_AGREEMENT and _agrees(laid, RECOLORED_AGREEMENT)
    return laid.edges >= FEWEST_EDGES and _agrees(laid, COPY_AGREEMENT)


def _signs_of_a_new_shot(first: Description, second: Description, alignment: Alignment, laid: Overlay) -> int:
    """Zooming in on a far scene is, geometrically, a crop. But an edit changes one or two things, and a
    second exposure nearly all of them."""
    (a, b), (c, d) = alignment.transform[:2, :2]
    zoom = np.sqrt(abs(a * d - b * c))
    pixel_zoom = zoom * np.sqrt(second.width * second.height / (first.width * first.height))
    # The narrower view has more pixels than the wider one has for the same part.
    magnified = (zoom < 0.99 and pixel_zoom < 0.99) or (zoom > 1.01 and pixel_zoom > 1.01)
    tilt = abs((np.degrees(np.arctan2(c, a)) + 45) % 90 - 45)
    coarseness = max(1, 300 / np.sqrt(min(first.width * first.height, second.width * second.height)))
    tilted = tilt > (0.04 + 2 / alignment.inliers) * coarseness  # more than the fit's own error
    # Less than anyone straightens by, unless the fit is as perfect as only an edit's is.
    shaken = tilted and tilt < 0.75 and alignment.exact < 0.985 * alignment.inliers
    imprecise = alignment.exact < 0.9 * alignment.inliers / coarseness
    return sum(map(bool, (magnified, tilted, shaken, imprecise, laid.tone > 1.5)))

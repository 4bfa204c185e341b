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
TINY_SIDE = 100  # pixels; in a smaller picture keypoints are too few and too rough to judge by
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
    """Whether one is the whole of the other, resized and perhaps turned or mirrored, by the grey pictures."""
    ours, theirs = first.grey - first.grey.mean(), (second.grey - second.grey.mean()).ravel()
    # Sides are rounded to whole pixels, which shows in a thumbnail's shape.
    leeway = 0.02 + 1 / min(first.width, first.height, second.width, second.height)
    best, best_match = None, 0.7 * np.sqrt((ours * ours).sum() * (theirs * theirs).sum())
    for matrix in ORIENTATIONS:
        width, height = np.abs(matrix) @ (first.width, first.height)
        if abs(np.log(width / height * second.height / second.width)) < leeway:
            x, y = matrix.sum(axis=1)
            match = (ours if matrix[0, 0] else ours.T)[::y, ::x].ravel() @ theirs
            if match > best_match:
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
    # The coarser a picture, the less of the grey picture's detail it can have.
    pixels = min(first.width * first.height, second.width * second.height)
    copy = laid.edges >= 4 * FEWEST_EDGES and _agrees(laid, WHOLE_AGREEMENT - 60 / max(pixels, 600))
    return Verdict(copy, copy, 0, laid.agreement, transform)


WHOLE_AGREEMENT = 0.96
COPY_AGREEMENT = 0.85


def _agrees(laid: Overlay, level: float) -> bool:
    """Everywhere or, allowing for a caption, at least in the middle."""
    return max(laid.agreement, laid.middle) >= level and min(laid.agreement, laid.middle) >= level - 0.25


def _is_verified(alignment: Alignment, laid: Overlay) -> bool:
    agreement = min(laid.agreement, laid.middle) if laid.edges >= FEWEST_EDGES else 0
    if alignment.inliers < ENOUGH_INLIERS:
        return agreement >= 0.75
    if agreement >= 0.5:
        return True
    # The pictures differ around the matches. So does a solid object's background from another angle;
    # but a backdrop matches only around the subject, and a watermark is flat and pixel-exact.
    central = alignment.central >= max(3, 0.15 * alignment.inliers)
    stamped = alignment.freedom == SIMILARITY and alignment.exact >= 0.8 * alignment.inliers
    return central and not (stamped and laid.edges >= FEWEST_EDGES and laid.agreement < 0.5)


def _is_copy(first: Description, second: Description, alignment: Alignment, laid: Overlay) -> bool:
    """An edit moves every pixel by one simple rule; another shot shows perspective, parallax and change."""
    (a, b), (c, d) = alignment.transform[:2, :2]
    sheared = abs(a * b + c * d) > 0.01 * abs(a * d - b * c)
    if alignment.freedom > AFFINE or (alignment.freedom == AFFINE and sheared):
        return False
    if alignment.exact < 0.4 * alignment.inliers or laid.cover < 0.7:
        return False
    if laid.edges < FEWEST_EDGES:  # such as fine print, which is an even grey at 32×32
        return alignment.exact >= max(50, 0.9 * alignment.inliers) and alignment.spread > 0.3
    return _agrees(laid, COPY_AGREEMENT)

"""Deciding what a pair's measurements mean: a copy, another view of the same subject, or neither."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.core.results import Likeness
from bagofcolors.features.description import Description
from bagofcolors.matching.geometry import Alignment, whole_transform
from bagofcolors.matching.measurements import Side, shared_color
from bagofcolors.matching.overlay import overlay
from bagofcolors.ranking.verifier import Odds, cues, weigh


@dataclass(frozen=True)
class Rules:
    """The thresholds of a verdict, besides the verifier's own, at odds of 0."""

    fewest_inliers: int = 4  # any three matches fit some transform, so with fewer a pair is not measured
    possible_odds: float = -4.0  # with less, a second opinion is not worth its time
    sure_odds: float = 1.5

    # Where keypoints have little to say, the two whole frames are laid over each other.
    telling_inliers: int = 10
    tiny_side: int = 170  # pixels; a smaller picture's keypoints are too rough, however many
    whole_correlation: float = 0.8  # of the grey pictures; with less it is not worth trying
    whole_agreement: float = 0.78  # of the detail of one of them
    whole_parallax: float = 0.3  # pixels; the next shot has moved by more
    whole_windows: float = 20.0  # with fewer that agree, less may move: flow can bend one word into another

    # A sky or a gradient has too little detail, so its grey levels and its colours must be the same.
    smooth: float = 1.0  # grey levels of curvature, on average; a photo has several
    gradient_tone: float = 4.0  # grey levels between the two, anywhere
    gradient_contrast: float = 8.0  # plain colours are no pictures
    gradient_color: float = 0.8


RULES = Rules()
# Whether a pair that its keypoints align so is worth measuring, for a caller who wants only some kinds.
Hopeful = Callable[[Description, Description, Alignment], bool]


class Judgement(NamedTuple):
    verified: bool = False  # the same picture, object or scene
    copy: bool = False  # one was made from the other
    inliers: int = 0
    odds: float = -np.inf  # of the same subject, as a natural logarithm
    transform: Floats = np.eye(3)  # from the first picture's units to the second's
    exact: int = 0  # of the inliers, how many are as precise as an edit's
    agreement: float = 0.0  # the share of the subject whose pixels agree, in structure and in colour
    intact: float = 0.0  # the share of both pictures' detail that is the same under one transform
    conflict: float = 0.0  # the share of the subject where both have detail, and it is not the same at all
    time: float | None = None  # of the frame that was judged, if it was read from the video itself

    @property
    def match(self) -> Likeness | None:
        return "copy" if self.copy else "view" if self.verified else None

    @property
    def strength(self) -> tuple[bool, bool, int]:
        """For choosing among several verdicts on one pair."""
        return self.copy, self.verified, self.inliers


def odds_of_match(odds: Odds) -> float:
    """Two pictures that lie as an edit's do, and yet are no edit, share a watermark or a template."""
    if min(odds.exposure, -odds.picture) > 2 * RULES.sure_odds:
        return odds.picture
    return max(odds.subject, odds.picture)


def match_of(odds: Odds) -> Likeness | None:
    if odds_of_match(odds) <= 0:
        return None
    return "copy" if odds.exposure > 0 and odds.picture > -RULES.sure_odds else "view"


def judge(side: Side, other: Side, hopeful: Hopeful | None = None) -> Judgement:
    """Under the transform that the keypoints give. It is the best that was found, however poor."""
    alignment, pairs = side.align(other)
    if alignment.inliers < RULES.fewest_inliers or (
        hopeful and not hopeful(side.image, other.image, alignment)
    ):
        return Judgement(inliers=alignment.inliers, transform=alignment.transform)
    measured = side.measure(other, alignment, pairs)
    odds = weigh(cues(measured))
    match, best, agreement = match_of(odds), odds_of_match(odds), measured.overlay.subject
    return Judgement(
        bool(match),
        match == "copy",
        alignment.inliers,
        best,
        alignment.transform,
        alignment.exact,
        agreement,
        measured.overlay.rigid[0],
        measured.overlay.conflict,
    )


def judge_whole(side: Side, other: Side, earlier: Judgement) -> Judgement:
    """A copy, if one is all of the other, resized to any shape, turned or mirrored; else `earlier`, the
    verdict by keypoints."""
    if earlier.copy:
        return earlier
    if is_same_gradient(side, other):
        return _as_copy(earlier, whole_transform(np.eye(2), side.size, other.size), 1, 1)
    if earlier.inliers >= RULES.telling_inliers and min(max(side.size), max(other.size)) >= RULES.tiny_side:
        return earlier
    correlation, orientation = side.align_whole(other)
    if correlation < RULES.whole_correlation:
        return earlier
    transform = whole_transform(orientation, side.size, other.size)
    laid = overlay(side.appearance, other.appearance, transform)
    leeway = RULES.whole_parallax * min(laid.exact_amount / RULES.whole_windows, 1)
    agrees = laid.rigid[1] >= RULES.whole_agreement and laid.parallax <= leeway
    if agrees or _have_same_tones(side.image, other.image):
        return _as_copy(earlier, transform, laid.subject, laid.rigid[0])
    return earlier


def _as_copy(earlier: Judgement, transform: Floats, agreement: float, intact: float) -> Judgement:
    return Judgement(True, True, earlier.inliers, 0.0, transform, earlier.inliers, agreement, intact)


def is_same_gradient(side: Side, other: Side) -> bool:
    return side.curvature <= RULES.smooth and _have_same_tones(side.image, other.image)


def _have_same_tones(first: Description, second: Description) -> bool:
    return bool(
        np.abs(first.grey.astype(np.int16) - second.grey).max() <= RULES.gradient_tone
        and first.grey.std() >= RULES.gradient_contrast
        and shared_color(first.true_counts, second.true_counts) > RULES.gradient_color
    )


class Judge:
    """One picture, ready to be held against many, as a search would hold it."""

    def __init__(self, image: Description, hopeful: Hopeful | None = None) -> None:
        self.sides, self.hopeful = (Side(image), Side(image, mirrored=True)), hopeful

    def __call__(self, other: Description, mirrored: bool | None = None) -> Judgement:
        """`mirrored` says which way round to try the keypoints; by default both."""
        theirs, sides = Side(other), self.sides if mirrored is None else [self.sides[mirrored]]
        best = max((judge(side, theirs, self.hopeful) for side in sides), key=lambda one: one.strength)
        return judge_whole(self.sides[0], theirs, best)

"""Deciding what a pair's measurements mean: the same subject? The very same picture, edited?"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.core.results import Likeness
from bagofcolors.features.description import Description
from bagofcolors.matching.measurements import Measurements, Side, align_whole, shared_color
from bagofcolors.matching.overlay import overlay
from bagofcolors.ranking.verifier import Verifier, default_verifier


@dataclass(frozen=True)
class Rules:
    """Every threshold of a search's verdicts. Odds are the verifier's, as natural logarithms."""

    fewest_inliers: int = 4  # any three matches fit some transform, so with fewer a pair is not measured
    least_odds: float = 0.85  # of the same subject, for `verified`
    # A view from too far round is verified if it is possible, and a sure match of the query is sure of it.
    possible_odds: float = -3.0
    vouching_odds: float = 1.0
    copy_odds: float = 0.0  # of the same picture, which puts a hit before other shots of its scene

    # Fine print repeats itself, so the verifier doubts each of its matches. But where nearly every keypoint
    # matches, evenly, and no block of the grey pictures differs, the picture is the same.
    complete_share: float = 0.65
    complete_keypoints: int = 100
    complete_unevenness: float = 0.015
    complete_block: float = 0.8
    complete_odds: float = 3.0

    # A picture with few keypoints is compared as a whole, by the 32×32 grey pictures.
    tiny_side: int = 170  # pixels; in a smaller picture keypoints are too few and too rough to judge by
    fewest_keypoints: int = 100
    whole_edges: int = 48  # cells with an edge; blank pages are not the same picture
    whole_agreement: float = 0.94  # of those edges, overall or in the middle
    worst_block: float = 0.2  # a block that agrees less is another subject on the same backdrop
    middle_lead: tuple[float, float] = (-0.2, 0.3)  # over the whole; a caption spoils only the rim
    fewest_spots: int = 12  # with fewer light and dark spots, the picture is a mere gradient
    spot_agreement: float = 0.54  # spots that agree less are other words on the same slide
    gradient_tone: float = 2.0  # all gradients run alike, so their grey levels must be as near as this
    gradient_color: float = 0.85  # and they must share this much of their colours


RULES = Rules()


class Judgement(NamedTuple):
    verified: bool = False  # the same picture, object or scene
    copy: bool = False  # the same picture
    inliers: int = 0
    odds: float = -np.inf  # of the same subject
    transform: Floats = np.eye(3)  # from the first picture's units to the second's
    exact: int = 0  # of the inliers, how many are as precise as an edit's
    agreement: float = 0.0  # the share of the subject whose pixels agree under the transform
    time: float | None = None  # of the frame that was judged, if it was read from the video itself

    @property
    def match(self) -> Likeness | None:
        return "copy" if self.copy else "view" if self.verified else None

    @property
    def strength(self) -> tuple[bool, bool, int]:
        """For choosing among several verdicts on one pair."""
        return self.copy, self.verified, self.inliers


def decide(pair: Measurements, rules: Rules = RULES, verifier: Verifier | None = None) -> Judgement:
    subject, picture = (verifier or default_verifier()).odds(pair)
    if _is_complete(pair, rules):
        subject, picture = max(subject, rules.complete_odds), rules.complete_odds
    verified = subject >= rules.least_odds
    copy = verified and picture >= rules.copy_odds
    return Judgement(
        verified,
        copy,
        pair.alignment.inliers,
        subject,
        pair.alignment.transform,
        pair.alignment.exact,
        max(pair.overlay.agreement, 0),
    )


def _is_complete(pair: Measurements, rules: Rules) -> bool:
    covered = pair.coverage
    return (
        covered.matched >= max(rules.complete_keypoints, rules.complete_share * covered.expected)
        and covered.uneven <= rules.complete_unevenness
        and min(pair.overlay.worst, pair.overlay.agreement) >= rules.complete_block
    )


def judge(side: Side, other: Description, rules: Rules = RULES) -> Judgement:
    """By keypoints alone. The transform is the best that was found, however poor."""
    alignment, pairs = side.align(other)
    if alignment.inliers < rules.fewest_inliers:
        return Judgement(inliers=alignment.inliers, transform=alignment.transform)
    return decide(side.measure(other, alignment, pairs), rules)


def has_keypoints(image: Description, rules: Rules = RULES) -> bool:
    large = max(image.width, image.height) >= rules.tiny_side
    return large and len(image.features.words) >= rules.fewest_keypoints


def judge_whole(first: Description, second: Description, rules: Rules = RULES) -> Judgement:
    """Whether one is all of the other, resized to any shape, turned or mirrored, by the grey pictures."""
    transform = align_whole(first, second)
    if transform is None:
        return Judgement()
    laid, (least_lead, most_lead) = overlay(first, second, transform), rules.middle_lead
    if laid.spots >= rules.fewest_spots:
        alike = laid.detail >= rules.spot_agreement
    else:
        alike = laid.tone < rules.gradient_tone
        alike = alike and shared_color(first.counts, second.counts) > rules.gradient_color
    same = (
        alike
        and laid.edges >= rules.whole_edges
        and max(laid.agreement, laid.middle) >= rules.whole_agreement
        and laid.worst >= rules.worst_block
        and least_lead <= laid.middle - laid.agreement <= most_lead
    )
    return Judgement(True, True, 0, rules.least_odds, transform, 0, laid.agreement) if same else Judgement()


class Judge:
    """One picture, ready to be held against many, as a search would hold it."""

    def __init__(self, image: Description) -> None:
        self.image, self.sides = image, (Side(image), Side(image, mirrored=True))

    def __call__(self, other: Description, mirrored: bool | None = None) -> Judgement:
        """`mirrored` says which way round to try the keypoints; by default both."""
        sides = self.sides if mirrored is None else [self.sides[mirrored]]
        best = max((judge(side, other) for side in sides), key=lambda one: one.strength)
        if best.copy or (has_keypoints(self.image) and has_keypoints(other)):
            return best
        return max(best, judge_whole(self.image, other), key=lambda one: one.strength)

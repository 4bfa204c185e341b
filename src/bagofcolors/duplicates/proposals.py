"""Whether the index's own records of two pictures make them likely copies. The files have the last word."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.features.description import Description, Features
from bagofcolors.matching import geometry, measurements
from bagofcolors.matching.geometry import AFFINE, Alignment
from bagofcolors.matching.overlay import Overlay, overlay


@dataclass(frozen=True)
class ProposalRules:
    """Agreements are those of `Overlay`: of the 32×32 grey pictures, from −1 to 1."""

    tiny_side: int = 170  # pixels; in a smaller picture keypoints are too few and too rough to judge by
    fewest_keypoints: int = 100
    fewest_inliers: int = 4  # enough when the grey pictures plainly agree
    scene_inliers: int = 8  # more than chance gives, so at least the scene is the same
    fewest_edges: int = 12  # cells; with fewer the overlap is blank

    # An edit moves every pixel by one simple rule, and keeps most of one picture.
    most_shear: float = 0.01
    least_cover: float = 0.6
    least_exact_share: float = 0.3  # of the inliers

    agreement: float = 0.85
    whole_agreement: float = 0.94  # when the grey pictures are the only evidence
    recolored_agreement: float = 0.55  # when plain keypoints back them up
    worst_block: float = 0.2  # a block that agrees less is another subject on the same backdrop
    middle_lead: tuple[float, float] = (-0.2, 0.3)  # over the whole; a caption spoils only the rim
    detail_slack: float = 0.4  # spots that agree so much less than edges are other words on the same slide

    # Plain keypoints are exact, and lie all over the picture. They can stand in for the grey pictures:
    # fine print is an even grey at 32×32, and a change of hue redraws the edges between colours.
    plain_exact: int = 20
    plain_exact_alone: int = 50  # where the grey pictures are blank
    plain_exact_share: float = 0.8
    plain_spread: float = 0.3
    plain_central_share: float = 0.15

    # What falls short of the above is still worth a look at the files.
    possible_exact_share: float = 0.7
    possible_agreement: float = 0.3
    same_grey: float = 1.0  # levels between two grey pictures
    same_grey_share: float = 0.15  # of their contrast

    # Without keypoints to go by.
    whole_edges: int = 48
    smooth_tone: float = 2.0  # all gradients run alike, so their grey levels and colours must be the same too
    smooth_shared_color: float = 0.85

    # Zooming in on a far scene is, geometrically, a crop. But an edit changes one or two things, and a
    # second exposure nearly all of them: its magnification, tilt, precision and tone.
    most_signs_of_a_new_shot: int = 2
    zoom_error: float = 0.01
    precise_side: int = 300  # pixels; the errors allowed grow as a picture gets smaller than this
    tilt_error: float = 0.04  # degrees, however many inliers there are
    tilt_error_of_one_inlier: float = 2.0
    least_meant_tilt: float = 0.75  # nobody straightens by less
    perfect_share: float = 0.985  # of exact inliers, which only an edit reaches
    precise_share: float = 0.9
    tone_change: float = 1.5  # grey levels


RULES = ProposalRules()


class Proposal(NamedTuple):
    copy: bool = False  # even if the files cannot be read
    possible: bool = False  # worth reading them for
    inliers: int = 0
    agreement: float = 0.0
    transform: Floats = np.eye(3)  # from the first picture's units to the second's


class Proposer:
    """One picture, ready to be held against many."""

    def __init__(self, image: Description) -> None:
        self.image = image
        self._features: dict[bool, Features] = {}

    def align(self, other: Description, mirrored: bool) -> Alignment:
        image = self.image
        if mirrored not in self._features:
            self._features[mirrored] = (image.features.mirrored() if mirrored else image.features).by_word()
        sizes = (image.width, image.height), (other.width, other.height)
        return geometry.align(self._features[mirrored], sizes[0], other.features, sizes[1], mirrored)

    def propose(self, other: Description, mirrored: bool) -> Proposal:
        """By keypoints, taking this picture as `mirrored` or not; as a whole where keypoints cannot tell."""
        image, alignment = self.image, self.align(other, mirrored)
        proposal = Proposal(inliers=alignment.inliers)
        if _moves_as_an_edit(alignment):
            laid = overlay(image, other, alignment.transform)
            one_shot = _is_one_shot(image, other, alignment, laid)
            copy = one_shot and _is_copy(alignment, laid)
            possible = copy or (one_shot and _may_be_copy(alignment, laid))
            proposal = Proposal(copy, possible, alignment.inliers, laid.agreement, alignment.transform)
        if proposal.copy:
            return proposal
        by_keypoints = has_keypoints(image) and has_keypoints(other)
        if by_keypoints and not _look_the_same(image, other):
            return proposal
        whole = propose_whole(image, other)._replace(inliers=proposal.inliers)
        return whole._replace(copy=whole.copy and not by_keypoints) if whole.possible else proposal


def propose(first: Description, second: Description) -> Proposal:
    """For a pair of which it is not known whether one is mirrored."""
    if not (has_keypoints(first) and has_keypoints(second)):
        return propose_whole(first, second)
    proposer = Proposer(first)
    proposals = (proposer.propose(second, mirrored) for mirrored in (False, True))
    return max(proposals, key=lambda proposal: (proposal.copy, proposal.possible, proposal.inliers))


def is_tiny(image: Description) -> bool:
    return max(image.width, image.height) < RULES.tiny_side


def has_keypoints(image: Description) -> bool:
    return not is_tiny(image) and len(image.features.words) >= RULES.fewest_keypoints


def propose_whole(first: Description, second: Description) -> Proposal:
    """Whether one is all of the other, resized to any shape, turned or mirrored, by the grey pictures."""
    transform = measurements.align_whole(first, second)
    if transform is None:
        return Proposal()
    laid = overlay(first, second, transform)
    copy = laid.edges >= RULES.whole_edges and _agrees(laid, RULES.whole_agreement)
    if copy and laid.spots < RULES.fewest_edges:
        copy = laid.tone < RULES.smooth_tone and shared_color(first, second) > RULES.smooth_shared_color
    return Proposal(copy, copy or _look_the_same(first, second), 0, laid.agreement, transform)


def shared_color(first: Description, second: Description) -> float:
    """It has a meaning only within one palette."""
    return (
        measurements.shared_color(first.counts, second.counts)
        if len(first.counts) == len(second.counts)
        else 0
    )


def _agrees(laid: Overlay, level: float) -> bool:
    least_lead, most_lead = RULES.middle_lead
    if laid.worst < RULES.worst_block or not least_lead <= laid.middle - laid.agreement <= most_lead:
        return False
    return max(laid.agreement, laid.middle) >= level and (
        laid.spots < RULES.fewest_edges or laid.detail >= level - RULES.detail_slack
    )


def _look_the_same(first: Description, second: Description) -> bool:
    difference = np.abs(first.grey - second.grey.astype(np.int16)).mean()
    return bool(difference < RULES.same_grey and difference < RULES.same_grey_share * first.grey.std())


def _moves_as_an_edit(alignment: Alignment) -> bool:
    """Most pairs fail here, before their grey pictures are laid over each other."""
    if alignment.inliers < RULES.fewest_inliers or alignment.freedom > AFFINE:
        return False
    (a, b), (c, d) = alignment.transform[:2, :2].tolist()
    sheared = alignment.freedom == AFFINE and abs(a * b + c * d) > RULES.most_shear * abs(a * d - b * c)
    return not sheared and alignment.exact >= RULES.least_exact_share * alignment.inliers


def _is_one_shot(first: Description, second: Description, alignment: Alignment, laid: Overlay) -> bool:
    return (
        laid.cover >= RULES.least_cover
        and _signs_of_a_new_shot(first, second, alignment, laid) <= RULES.most_signs_of_a_new_shot
    )


def _may_be_copy(alignment: Alignment, laid: Overlay) -> bool:
    exact = alignment.exact >= max(RULES.scene_inliers, RULES.possible_exact_share * alignment.inliers)
    return exact and laid.agreement >= RULES.possible_agreement


def _is_copy(alignment: Alignment, laid: Overlay) -> bool:
    if not _is_plain(alignment):
        return laid.edges >= RULES.fewest_edges and _agrees(laid, RULES.agreement)
    if laid.edges < RULES.fewest_edges:
        return alignment.exact >= RULES.plain_exact_alone
    return laid.agreement >= RULES.recolored_agreement and _agrees(laid, RULES.recolored_agreement)


def _is_plain(alignment: Alignment) -> bool:
    return (
        alignment.exact >= max(RULES.plain_exact, RULES.plain_exact_share * alignment.inliers)
        and alignment.spread > RULES.plain_spread
        and alignment.central >= RULES.plain_central_share * alignment.inliers
    )


def _signs_of_a_new_shot(first: Description, second: Description, alignment: Alignment, laid: Overlay) -> int:
    (a, b), (c, d) = alignment.transform[:2, :2]
    areas = first.width * first.height, second.width * second.height
    zoom = np.sqrt(abs(a * d - b * c))
    zooms = zoom, zoom * np.sqrt(areas[1] / areas[0])
    # The narrower view has more pixels than the wider one has for the same part.
    magnified = max(zooms) < 1 - RULES.zoom_error or min(zooms) > 1 + RULES.zoom_error
    tilt = abs((np.degrees(np.arctan2(c, a)) + 45) % 90 - 45)
    coarseness = max(1, RULES.precise_side / np.sqrt(min(areas)))
    tilted = tilt > (RULES.tilt_error + RULES.tilt_error_of_one_inlier / alignment.inliers) * coarseness
    perfect = alignment.exact >= RULES.perfect_share * alignment.inliers
    shaken = tilted and tilt < RULES.least_meant_tilt and not perfect
    imprecise = alignment.exact < RULES.precise_share * alignment.inliers / coarseness
    return sum(map(bool, (magnified, tilted, shaken, imprecise, laid.tone > RULES.tone_change)))

"""The verdict on two files: what their own pixels say that they are to each other."""

import math
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Flags, Floats
from bagofcolors.duplicates import marks, weighing
from bagofcolors.duplicates.sources import Source
from bagofcolors.duplicates.verdict import Kinship, Verdict
from bagofcolors.images.decode import Picture
from bagofcolors.images.frames import all_frames
from bagofcolors.images.inventory import Contents
from bagofcolors.matching import alignment, residuals, spectra
from bagofcolors.matching.alignment import Laid
from bagofcolors.matching.geometry import corners, half_sides

GLANCE = 40_000  # pixels; enough to tell most pages of one layout apart, for a fraction of the work
EDIT_AREA = 1_000_000  # an edit is never removable, so it is studied at no more than four times this size
LARGEST = 64_000_000  # pixels that are compared one by one; a larger copy is not removable
OVERSAMPLING = 2.25  # in area, of the finer picture, so that its shrinking by the decoder does not show
ROUGH = 0.015  # units by which the index's transform may be off
FRAME_SLACK = 1.5  # pixels that rounding a size may trim
LEAST_TURN = 0.002  # radians
LEAST_SHARED = 0.5  # of one of the pictures
LEAST_CORRELATION = 0.5
RESIZING_BLUR = 0.9  # σ; one way of resizing may be so much softer than another
RECOLORING = 2  # times the tolerance, since a turn of hues is undone less exactly
FEW_MARKS, PLAIN_MARK = 0.05, 1.3  # of a page's written cells, and times the tolerance
EXPOSURE_SLACK = 0.05  # programs round the camera's settings
TIMING_SLACK = 0.05


class Study(NamedTuple):
    """Two pictures, aligned as well as they can be, and where they differ in more than tone."""

    pictures: tuple[Picture, Picture]
    transform: Floats
    laid: Laid
    toned: Laid
    blur: float
    as_is: residuals.Residuals  # of `laid`
    left: residuals.Residuals  # of `toned`
    page: bool
    changed: Flags


def compare(first: Source, second: Source, transform: Floats) -> Verdict:
    """`transform` takes the first's units roughly to the second's. Raises ImageError."""
    if first.contents.frames != second.contents.frames or _are_two_exposures(first.contents, second.contents):
        return Verdict()
    if is_finer(first, second, transform):  # work on the coarser one's pixels
        return _compare(second, first, np.linalg.inv(transform)).swapped()
    return _compare(first, second, transform)


def is_finer(first: Source, second: Source, transform: Floats) -> bool:
    return first.area > second.area * _zoom(transform)


def study(coarse: Source, fine: Source, transform: Floats, area: float = EDIT_AREA) -> Study:
    pictures = _read(coarse, fine, transform, area)
    exact = alignment.whole_frame(transform, (coarse.size, fine.size), ROUGH)
    start = transform if exact is None else exact
    laid = alignment.lay(*pictures, start)
    transform = alignment.refine(pictures[0], laid, start)
    if _displacement(pictures[0], start, transform) > alignment.TRACKING_ERROR / 2:
        laid = alignment.lay(*pictures, transform)
    else:
        transform = start
    if laid.shared is not None and not laid.shared.any():
        laid = laid._replace(shared=None)
    blur = spectra.blur_between(laid)
    toned = marks.match_tones(spectra.softened(laid, blur))
    left, page = residuals.measure(toned), marks.is_page(laid.first) and marks.is_page(laid.second)
    as_is = residuals.measure(laid)
    tolerance = residuals.EDITING_A_PAGE if page else residuals.EDITING
    changed = residuals.excess(left, tolerance) > (1 if page or marks.keeps_hues(as_is) else RECOLORING)
    if page:
        changed |= marks.redrawn(as_is, marks.is_grey(laid.first) != marks.is_grey(laid.second))
    return Study(pictures, transform, laid, toned, blur, as_is, left, page, changed)


def _compare(coarse: Source, fine: Source, transform: Floats) -> Verdict:
    page = coarse.area > GLANCE and marks.is_page(coarse.read(GLANCE).pixels)
    if page and coarse.area > 4 * GLANCE:
        glance = study(coarse, fine, transform, GLANCE)
        if glance.page and glance.changed.any() and not marks.is_band(glance.changed):
            return Verdict()
    sizes = coarse.size, fine.size
    exact = alignment.whole_frame(transform, sizes, ROUGH)
    if exact is not None and not alignment.is_upright(exact, LEAST_TURN):
        exact = None
    if exact is not None and (verdict := _resaved(coarse, fine, exact, 0)):
        return verdict
    area = EDIT_AREA if page else min(max(coarse.area // 4 * 0.98, GLANCE), EDIT_AREA)
    studied = study(coarse, fine, transform, area)
    # A softer copy, or one whose frame was rounded, may be all of the same picture too.
    if (
        exact is not None
        and not studied.changed.any()
        and (studied.blur or (studied.transform != exact).any())
    ):
        whole = alignment.whole_frame(studied.transform, sizes, FRAME_SLACK / math.sqrt(coarse.area))
        if whole is not None and (verdict := _resaved(coarse, fine, studied.transform, None)):
            return verdict
    return _edited(coarse, fine, studied)


def _resaved(small: Source, large: Source, transform: Floats, blur: float | None) -> Verdict | None:
    """For two whole upright frames, one softer by `blur` if that is known. None if one may be an edit."""
    pictures = _read(small, large, transform, LARGEST if small.area <= LARGEST else LARGEST / 4)
    if (pictures[0].alpha is None) != (pictures[1].alpha is None):
        return None
    laid = alignment.lay(*pictures, transform)
    blur = spectra.blur_between(laid) if blur is None else blur
    left = residuals.measure(spectra.softened(laid, blur))
    contents = small.contents, large.contents
    # JPEG moves a flat area by up to half the step of a block's mean, which counts eightfold.
    rounding = max((own.steps[0] for own in contents if own.steps), default=spectra.UNKNOWN_STEP) / 16
    if residuals.tone_shift(left) > residuals.TONE_SHIFT + rounding:
        return None
    if residuals.saturation_shift(left) > residuals.SATURATION_SHIFT * max(rounding, 1):
        return None
    if small.size == large.size and weighing.have_separate_grain(contents, laid):
        return Verdict()
    if (excess := residuals.excess(left, residuals.RESAVING)).max() > 1:
        return Verdict() if _is_other_page(laid, left, excess) else None
    if marks.is_blank(left):
        return Verdict()
    if _alphas_differ(*pictures, transform):
        return Verdict() if marks.is_page(laid.first) else None
    if np.abs(left.mean[..., 1:]).mean() > 1 and marks.is_grey(laid.first) != marks.is_grey(laid.second):
        return None
    verdict = Verdict("resaved", distance=float(left.fine.mean()))
    if small.contents.frames > 1 and (kinship := _later_frames(small, large, transform)) != "resaved":
        return Verdict(kinship)
    (width, height), (their_width, their_height) = small.size, large.size
    if abs(width * their_height - height * their_width) > FRAME_SLACK * max(large.size):
        verdict.kinship = "edited"  # stretched, which may be the right shape
    if small.area > LARGEST:
        return verdict
    if small.size == large.size:
        weighing.weigh_equals(verdict, contents, left, laid)
    else:
        weighing.weigh_sizes(verdict, contents, pictures[1].pixels, laid)
    if (
        verdict.spare
        and residuals.excess(left, residuals.SPARING_A_PAGE).max() > 1
        and marks.is_page(laid.first)
    ):
        verdict.spare = []
    if small.contents.frames > 1 and small.size == large.size:  # only the first frames have been weighed
        verdict.spare = [side for side in verdict.spare if not contents[side].lossless]
    if abs(blur) > RESIZING_BLUR:
        softer = int(blur > 0)
        verdict.leads, verdict.spare = {"detail": 1 - softer}, []
        if not softer or small.size == large.size:  # only enlarging explains it; this one was blurred
            verdict.kinship = "edited"
    return verdict


def _edited(coarse: Source, fine: Source, studied: Study) -> Verdict:
    pictures, transform, laid, toned, blur, as_is, left, page, changed = studied
    shared = 1.0 if laid.shared is None else float(laid.shared.mean())
    if max(shared, shared * _zoom(transform)) < LEAST_SHARED or marks.is_blank(left):
        return Verdict()
    # Matching tones can flatten an unrelated picture until nothing but a shared logo stands out.
    if alignment.correlation(toned) < LEAST_CORRELATION:
        return Verdict()
    verdict = Verdict("edited", distance=float(left.fine[left.shared].mean()), marked=bool(changed.any()))
    greys = [marks.is_grey(pixels) for pixels in laid[:2]]
    if verdict.marked:
        if page and not marks.is_band(changed):
            return Verdict()
        if (stamped := marks.stamped_side(laid, toned, changed)) is None:
            return Verdict()
        verdict.leads["unstamped"] = 1 - stamped
    if greys[0] != greys[1]:
        verdict.leads["color"] = int(greys[0])
    if (pictures[0].alpha is None) != (pictures[1].alpha is None):
        verdict.leads["transparency"] = int(pictures[0].alpha is None)
    if abs(blur) > RESIZING_BLUR:
        verdict.leads["detail"] = int(blur < 0)
    if coarse.contents.frames > 1 and _later_frames(coarse, fine, transform) == "different":
        return Verdict()

    slack = FRAME_SLACK / math.sqrt(coarse.area)
    upright = alignment.is_upright(transform, LEAST_TURN)
    if alignment.whole_frame(transform, (coarse.size, fine.size), slack) is not None:
        # Another exposure from a tripod, with no settings in its metadata to tell by.
        if upright and coarse.size == fine.size and not verdict.marked and marks.keeps_hues(as_is):
            full = alignment.lay(*_read(coarse, fine, transform, LARGEST / 4), np.eye(3))
            return (
                Verdict() if weighing.have_separate_grain((coarse.contents, fine.contents), full) else verdict
            )
        return verdict
    for inner, inward in enumerate((transform, np.linalg.inv(transform))):
        outer, outline = pictures[1 - inner], corners(inward, (coarse, fine)[inner].size)
        if (np.abs(outline) - half_sides(outer.width, outer.height)).max() > 2 * slack:
            continue
        if marks.has_seam(outer, outline) or (not upright and marks.is_filled_around(outer, outline)):
            verdict.leads["unframed"] = inner
        else:
            verdict.leads["whole"] = 1 - inner
            untouched = not verdict.marked and residuals.tone_shift(as_is) <= 2 * residuals.TONE_SHIFT
            if untouched and upright:
                verdict.kinship = "cropped"
        break
    return verdict


def _later_frames(coarse: Source, fine: Source, transform: Floats) -> Kinship:
    kinship: Kinship = "resaved"
    frames = (all_frames(source.path, min(source.area, LARGEST)) for source in (coarse, fine))
    for (ours, time), (theirs, their_time) in zip(*frames, strict=True):
        laid = alignment.lay(ours, theirs, transform)
        left = residuals.measure(laid)
        if _has_changes(left) or _alphas_differ(ours, theirs, transform):
            toned = residuals.measure(marks.match_tones(laid))
            if marks.is_page(laid.first) or residuals.excess(toned, residuals.EDITING).max() > 1:
                return "different"
            kinship = "edited"
        if residuals.tone_shift(left) > 2 * residuals.TONE_SHIFT:
            kinship = "edited"
        if not math.isclose(time, their_time, rel_tol=TIMING_SLACK):
            kinship = "edited"
    return kinship


def _has_changes(left: residuals.Residuals) -> bool:
    return bool(residuals.excess(left, residuals.RESAVING).max() > 1)


def _is_other_page(laid: Laid, left: residuals.Residuals, excess: Floats) -> bool:
    """A few changed marks on an otherwise equal page. Changes all over it may be a shift or a blur."""
    few = (excess > 1).sum() <= FEW_MARKS * (left.contrasts[0][..., 0] > marks.INK).sum()
    return bool(
        few and excess.max() > PLAIN_MARK and marks.is_page(laid.first) and marks.is_page(laid.second)
    )


def _alphas_differ(coarse: Picture, fine: Picture, transform: Floats) -> bool:
    if coarse.alpha is None and fine.alpha is None:
        return False
    left = residuals.measure(alignment.lay(coarse, fine, transform, alpha=True))
    return _has_changes(left) or residuals.tone_shift(left) > residuals.TONE_SHIFT


def _are_two_exposures(first: Contents, second: Contents) -> bool:
    return any(
        not math.isclose(value, second.exposure.get(name, value), rel_tol=EXPOSURE_SLACK)
        for name, value in first.exposure.items()
    )


def _read(coarse: Source, fine: Source, transform: Floats, area: float) -> tuple[Picture, Picture]:
    ours = coarse.read(area)
    needed = OVERSAMPLING * ours.pixels.shape[0] * ours.pixels.shape[1] / _zoom(transform)
    # Two files of one size are shrunk alike, so that they stay equal where they were.
    return ours, fine.read(area if coarse.size == fine.size and _zoom(transform) > 0.9 else needed)


def _zoom(transform: Floats) -> float:
    """The first picture's area, as a share of the second's."""
    return float(abs(np.linalg.det(transform[:2, :2])))


def _displacement(picture: Picture, before: Floats, after: Floats) -> float:
    """How far a correction moves the picture's corners, in its pixels."""
    size = picture.width, picture.height
    moved = corners(np.linalg.inv(before) @ after, size) - corners(np.eye(3), size)
    return float(np.abs(moved).max() * math.sqrt(picture.pixels.shape[0] * picture.pixels.shape[1]))

"""The verdict on two files: what their own pixels say that they are to each other."""

import math
from typing import NamedTuple

import numpy as np

from bagofcolors.arrays import Flags, Floats
from bagofcolors.duplicates import aligning, detail, marks, residuals
from bagofcolors.duplicates.aligning import Laid
from bagofcolors.duplicates.sources import Source
from bagofcolors.duplicates.verdict import Kinship, Verdict
from bagofcolors.images.decode import Picture
from bagofcolors.images.frames import all_frames
from bagofcolors.images.inventory import Contents
from bagofcolors.ranking.geometry import corners, half_sides

GLANCE = 40_000  # pixels; enough to tell most pages of one layout apart, for a fraction of the work
EDIT_AREA = 1_000_000  # an edit is never removable, so it is studied at no more than four times this size
LARGEST = 64_000_000  # pixels that are compared one by one; a larger copy is not removable
OVERSAMPLING = 2.25  # in area, of the finer picture, so that its shrinking by the decoder does not show
ROUGH = 0.015  # units by which the index's transform may be off
FRAME_SLACK = 1.5  # pixels that rounding a size may trim
LEAST_TURN = 0.002  # radians
LEAST_SHARED = 0.5  # of one of the pictures
RESIZING_BLUR = 0.9  # σ; one way of resizing may be so much softer than another
EXPOSURE_SLACK = 0.05  # programs round the camera's settings
TIMING_SLACK = 0.05

# Bounds on `detail.Spectra`. Between them it is not known which picture was made from the other.
REAL_GAIN, REAL_BEYOND = 0.97, 0.12
ENLARGED_GAIN = 0.93
EXPLAINED = 1.6  # the most that `detail.Blocks.unexplained` is for a file with nothing of its own


class Study(NamedTuple):
    """Two pictures, aligned as well as they can be, and where they differ in more than tone."""

    pictures: tuple[Picture, Picture]
    transform: Floats
    laid: Laid
    toned: Laid
    blur: float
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
    exact = aligning.whole_frame(transform, *pictures, ROUGH)
    start = transform if exact is None else exact
    laid = aligning.lay(*pictures, start)
    transform = aligning.refine(pictures[0], laid, start)
    if _displacement(pictures[0], start, transform) > aligning.TRACKING_ERROR / 2:
        laid = aligning.lay(*pictures, transform)
    else:
        transform = start
    if laid.shared is not None and not laid.shared.any():
        laid = laid._replace(shared=None)
    blur = detail.blur_between(laid)
    toned = marks.match_tones(detail.softened(laid, blur))
    left, page = residuals.measure(toned), marks.is_page(laid.first) and marks.is_page(laid.second)
    changed = residuals.excess(left, residuals.EDITING_A_PAGE if page else residuals.EDITING) > 1
    return Study(pictures, transform, laid, toned, blur, left, page, changed)


def _compare(coarse: Source, fine: Source, transform: Floats) -> Verdict:
    if coarse.area > 8 * GLANCE and marks.is_page(coarse.read(GLANCE).pixels):
        glance = study(coarse, fine, transform, GLANCE)
        if glance.page and glance.changed.any() and not marks.is_band(glance.changed):
            return Verdict()
    sizes = _read(coarse, fine, transform, min(EDIT_AREA, coarse.area))
    exact = aligning.whole_frame(transform, *sizes, ROUGH)
    whole = exact is not None and aligning.is_upright(exact, LEAST_TURN)
    if exact is not None and whole and (verdict := _resaved(coarse, fine, exact, 0)):
        return verdict
    studied = study(coarse, fine, transform)
    slack = FRAME_SLACK / math.sqrt(coarse.area)
    if whole and aligning.whole_frame(studied.transform, *sizes, slack) is not None:
        # A softer copy, or one whose frame was rounded, may be all of the same picture too.
        again = studied.blur or bool((studied.transform != exact).any())
        blur = studied.blur * coarse.size[0] / sizes[0].pixels.shape[1]
        if (
            again
            and not studied.changed.any()
            and (verdict := _resaved(coarse, fine, studied.transform, blur))
        ):
            return verdict
    return _edited(coarse, fine, studied)


def _resaved(small: Source, large: Source, transform: Floats, blur: float) -> Verdict | None:
    """For two whole upright frames. None if their first frames differ by more than resaving explains."""
    pictures = _read(small, large, transform, LARGEST if small.area <= LARGEST else LARGEST / 4)
    if (pictures[0].alpha is None) != (pictures[1].alpha is None):
        return None
    laid = aligning.lay(*pictures, transform)
    left = residuals.measure(detail.softened(laid, blur))
    steps = [source.contents.steps[0] for source in (small, large) if source.contents.steps]
    if residuals.tone_shift(left) > residuals.TONE_SHIFT + max(steps, default=8) / 16:
        return None
    if _has_changes(left) or _alphas_differ(*pictures, transform):
        return Verdict() if _is_other_page(laid, left) else None
    if marks.is_blank(left):
        return Verdict()
    if marks.is_grey(laid.first) != marks.is_grey(laid.second) and np.abs(left.mean[..., 1:]).mean() > 1:
        return None
    verdict = Verdict("resaved", distance=float(left.fine.mean()))
    if small.contents.frames > 1 and (kinship := _later_frames(small, large, transform)) != "resaved":
        return Verdict(kinship)
    if small.area > LARGEST:
        return verdict
    if small.size != large.size:
        _weigh_sizes(verdict, small, pictures, laid)
    elif _have_separate_grain(small, large, laid):
        return Verdict()
    else:
        _weigh_equals(verdict, small, large, laid)
    if abs(blur) > RESIZING_BLUR:
        softer = int(blur > 0)
        verdict.leads, verdict.spare = {"detail": 1 - softer}, []
        if not softer or small.size == large.size:  # only enlarging explains it; this one was blurred
            verdict.kinship = "edited"
    return verdict


def _weigh_sizes(verdict: Verdict, small: Source, pictures: tuple[Picture, Picture], laid: Laid) -> None:
    gain, beyond = detail.spectra(pictures[0].pixels, pictures[1].pixels)
    own = detail.blocks(laid.first, laid.second, small.contents)
    if gain >= REAL_GAIN or beyond >= REAL_BEYOND:
        verdict.leads["detail"] = 1
        if own is None or own.unexplained <= EXPLAINED:
            verdict.spare = [0]
    elif gain <= ENLARGED_GAIN:
        verdict.leads["source"] = 0


def _weigh_equals(verdict: Verdict, first: Source, second: Source, laid: Laid) -> None:
    """For two files of the same size."""
    if np.array_equal(laid.first, laid.second):
        verdict.spare = [0, 1]
    ours = detail.blocks(laid.first, laid.second, first.contents)
    theirs = detail.blocks(laid.second, laid.first, second.contents)
    if ours is None or theirs is None:
        return
    # Each of these is positive if the first is the source.
    votes = bool(first.contents.steps) * detail.descent(ours) - bool(second.contents.steps) * detail.descent(
        theirs
    )
    richer = -detail.richer(theirs) if second.contents.steps else detail.richer(ours)
    gain = detail.spectra(laid.first, laid.second).gain
    if lead := votes or richer or int(gain < ENLARGED_GAIN) - int(1 / gain < ENLARGED_GAIN):
        verdict.leads["source"] = int(lead < 0)
    for side, pair in enumerate((ours, theirs)):
        derived = verdict.leads.get("source") == 1 - side
        explained = pair.unexplained <= EXPLAINED
        if side not in verdict.spare and (
            (derived and (votes or richer)) or (explained and (derived or not lead))
        ):
            verdict.spare.append(side)


def _edited(coarse: Source, fine: Source, studied: Study) -> Verdict:
    pictures, transform, laid, toned, blur, left, page, changed = studied
    shared = 1.0 if laid.shared is None else float(laid.shared.mean())
    if max(shared, shared * _zoom(transform)) < LEAST_SHARED or marks.is_blank(left):
        return Verdict()
    verdict = Verdict("edited", distance=float(left.fine[left.shared].mean()), marked=bool(changed.any()))
    as_is = residuals.measure(laid)
    greys = [marks.is_grey(pixels) for pixels in laid[:2]]
    if page and not (verdict.marked and marks.is_band(changed)):
        if verdict.marked or (greys[0] == greys[1] and marks.is_redrawn(as_is)):
            return Verdict()
    elif verdict.marked:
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
    if aligning.whole_frame(transform, *pictures, slack) is not None:
        unmoved = laid.shared is None and aligning.is_upright(transform, LEAST_TURN)
        if unmoved and coarse.size == fine.size == laid.first.shape[1::-1]:
            return Verdict() if _have_separate_grain(coarse, fine, toned) else verdict
        return verdict
    for inner, inward in enumerate((transform, np.linalg.inv(transform))):
        outer, outline = pictures[1 - inner], corners(inward, (coarse, fine)[inner].size)
        if (np.abs(outline) - half_sides(outer.width, outer.height)).max() > 2 * slack:
            continue
        if marks.has_seam(outer, outline):
            verdict.leads["unframed"] = inner
        else:
            verdict.leads["whole"] = 1 - inner
            untouched = not verdict.marked and residuals.tone_shift(as_is) <= 2 * residuals.TONE_SHIFT
            if untouched and aligning.is_upright(transform, LEAST_TURN):
                verdict.kinship = "cropped"
        break
    return verdict


def _later_frames(coarse: Source, fine: Source, transform: Floats) -> Kinship:
    kinship: Kinship = "resaved"
    frames = (all_frames(source.path, min(source.area, LARGEST)) for source in (coarse, fine))
    for (ours, time), (theirs, their_time) in zip(*frames, strict=True):
        laid = aligning.lay(ours, theirs, transform)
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


def _is_other_page(laid: Laid, left: residuals.Residuals) -> bool:
    """A few changed marks on an otherwise equal page, which may be too small to see at a smaller size."""
    changed = residuals.excess(left, residuals.EDITING_A_PAGE) > 1
    few = 0 < changed.sum() <= 0.01 * (left.contrasts[0][..., 0] > marks.INK).sum()
    return bool(few and marks.is_page(laid.first) and marks.is_page(laid.second))


def _alphas_differ(coarse: Picture, fine: Picture, transform: Floats) -> bool:
    if coarse.alpha is None and fine.alpha is None:
        return False
    left = residuals.measure(aligning.lay(coarse, fine, transform, alpha=True))
    return _has_changes(left) or residuals.tone_shift(left) > residuals.TONE_SHIFT


def _have_separate_grain(first: Source, second: Source, laid: Laid) -> bool:
    ours = detail.blocks(laid.first, laid.second, first.contents)
    if ours is None or detail.richer(ours):  # then the one's noise is its compression's
        return False
    return detail.separate_grain(ours, detail.steps_of(second.contents)) > 1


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

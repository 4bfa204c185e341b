"""What two files are to each other, by their own pixels: one picture saved again, an edit, or two pictures.

Nothing here makes a file removable. It only hands on the traces by which `removable` judges a resaved one.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from bagofcolors.containers.contents import Contents
from bagofcolors.core.arrays import Flags, Floats
from bagofcolors.duplicates.evidence import Comparison, Traces
from bagofcolors.duplicates.pictures import PictureFile
from bagofcolors.duplicates.removable import pixel_loss
from bagofcolors.images.decode import Picture
from bagofcolors.images.frames import all_frames
from bagofcolors.matching import alignment, layout, marks, quantisation, residuals, spectra, tones
from bagofcolors.matching.alignment import Laid
from bagofcolors.matching.geometry import corners, half_sides

GLANCE = 40_000  # pixels; enough to tell most pages of one layout apart, for a fraction of the work
EDIT_AREA = 1_000_000  # an edit is never removable, so it is studied at no more than four times this size
LARGEST = 64_000_000  # pixels that are compared one by one; a larger copy is not removable

ROUGH = 0.015  # units by which the index's transform may be off
FRAME_SLACK = 1.5  # pixels that rounding a size may trim
LEAST_TURN = 0.002  # radians
SETTING_SLACK = 0.05  # programs round a camera's settings and an animation's pace
LEAST_SHARED = 0.5  # of one of the pictures, by area and by the correlation of their fine structure

RESAVED, ON_A_PAGE, ON_A_PHOTO = 1.0, 2.5, 6.0  # the prominence above which a cell has changed
TONE_SHIFT = 1.25  # levels by which converters' rounding may move a whole range of tones
RESIZING_BLUR = 0.9  # σ; one way of resizing may be so much softer than another
REAL_DETAIL, BLOWN_UP = 0.1, 0.65  # see `Spectra`; a sharpened reduction has a gain between the latter and 1
RICHER = 3
ONE_SIDED = 0.8  # the share of a mark that must point to one picture
SAME_HUES = 0.99
FAINT = 7  # levels; less is neither a picture nor a colour
INK = 40  # levels of contrast that are writing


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


def compare(first: PictureFile, second: PictureFile, transform: Floats) -> Comparison:
    """`transform` takes the first's units roughly to the second's. Raises ImageError or OSError."""
    if is_finer(first, second, transform):  # work on the coarser one's pixels
        return _compare(second, first, np.linalg.inv(transform)).swapped()
    return _compare(first, second, transform)


def is_finer(first: PictureFile, second: PictureFile, transform: Floats) -> bool:
    return first.area > second.area * _zoom(transform)


def study(coarse: PictureFile, fine: PictureFile, transform: Floats, area: float = EDIT_AREA) -> Study:
    pictures = _read(coarse, fine, transform, area)
    exact = alignment.whole_frame(transform, (coarse.size, fine.size), ROUGH)
    transform, laid = alignment.register(*pictures, transform if exact is None else exact)
    blur = spectra.blur_between(laid)
    toned = tones.match_tones(spectra.softened(laid, blur))
    as_is, left = residuals.measure(laid), residuals.measure(toned)
    if page := layout.is_page(laid.first) and layout.is_page(laid.second):
        changed = (residuals.prominence(left) > ON_A_PAGE) | _redrawn(as_is, _greyer(laid) is not None)
    else:  # a turn of hues is undone less exactly
        changed = residuals.prominence(left) > ON_A_PHOTO * (
            1 if residuals.hue_agreement(as_is) >= SAME_HUES else 2.5
        )
    return Study(pictures, transform, laid, toned, blur, as_is, left, page, changed)


def _compare(coarse: PictureFile, fine: PictureFile, transform: Floats) -> Comparison:
    ours, theirs = coarse.contents, fine.contents
    if ours.frames != theirs.frames or _are_two_exposures(ours, theirs):
        return Comparison()
    damaged = ours.damaged or theirs.damaged
    page = coarse.area > GLANCE and layout.is_page(coarse.read(GLANCE).pixels)
    if page and coarse.area > 4 * GLANCE and not damaged:
        glance = study(coarse, fine, transform, GLANCE)
        if glance.page and glance.changed.any() and not _is_band(glance.changed):
            return Comparison()
    exact = alignment.whole_frame(transform, (coarse.size, fine.size), ROUGH)
    if exact is not None and damaged:
        return _damaged(coarse, fine, exact)
    upright = exact is not None and alignment.is_upright(exact, LEAST_TURN)
    found = _resaved(*_in_like_colors(coarse, fine, exact), exact) if exact is not None and upright else None
    # A clock may have been corrected, but only the very picture shows that two dates are not two shots.
    if _are_two_moments(ours, theirs) and not (found and _is_proven(found)):
        return Comparison()
    area = EDIT_AREA if page else min(max(coarse.area // 4 * 0.98, GLANCE), EDIT_AREA)
    return found or _edited(coarse, fine, study(coarse, fine, transform, area))


def _resaved(small: PictureFile, large: PictureFile, transform: Floats) -> Comparison | None:
    """For two whole upright frames. None if one may be an edit."""
    files, most = (small, large), LARGEST if small.area <= LARGEST else LARGEST / 4
    # A reduction can only be made again from pixels that are much finer than its own.
    ours, theirs = (
        small.read(most),
        large.read(most if small.contents.lossless else min(16 * small.area, most)),
    )
    if (ours.alpha is None) != (theirs.alpha is None):
        return None
    if _is_blank(Laid(ours.pixels, ours.pixels, None)):
        return Comparison()
    laid, traces = _remade(files, ours, theirs)
    if _alphas_differ(ours, theirs, transform):
        return Comparison() if layout.is_page(laid.first) else None
    distance = cv2.norm(laid.first, laid.second, cv2.NORM_L1) / laid.first.size
    found = Comparison(
        "resaved", {}, distance, False, small.area <= LARGEST and _are_equal(ours, theirs), traces
    )
    if not _is_proven(found):
        blur = spectra.blur_between(laid)
        left = residuals.measure(spectra.softened(laid, blur))
        # JPEG moves a flat area by up to half the step of a block's mean, which counts eightfold.
        rounding = max((file.contents.steps or [16])[0] for file in files) / 16
        if residuals.prominence(left).max() > RESAVED or residuals.tone_shift(left) > TONE_SHIFT + rounding:
            return None
        if abs(blur) > RESIZING_BLUR:  # a larger one may have been enlarged; any other was blurred
            found.leads["detail"] = int(blur < 0)
            found.kinship = "resaved" if blur > 0 and small.size != large.size else "edited"
        elif small.size == large.size and _have_separate_grain(small, large, laid):
            return Comparison()
    if small.size == large.size and not found.same_pixels and (side := _richer(small, laid)) is not None:
        found.leads["richer"] = side
    detail = spectra.spectra(ours.pixels, theirs.pixels) if small.size != large.size else None
    if detail and detail.gain < (BLOWN_UP if detail.beyond >= REAL_DETAIL else 1):
        found.leads["richer"] = 0
    (width, height), (their_width, their_height) = small.size, large.size
    if abs(width * their_height - height * their_width) > FRAME_SLACK * max(large.size):
        found.kinship = "edited"  # stretched, which may be the right shape
    return _with_later_frames(found, files, transform) if small.contents.frames > 1 else found


def _remade(
    files: tuple[PictureFile, PictureFile], ours: Picture, theirs: Picture
) -> tuple[Laid, tuple[Traces, Traces]]:
    """The second picture resized to the first, and each file's traces of being made from the other."""
    small, large = ours.pixels, theirs.pixels
    laid, errors = Laid(small, large, None), list[float | None]((None, None))
    if small.shape != large.shape:
        method = Image.Resampling.LANCZOS
        if files[0].contents.lossless:
            method, errors[0] = spectra.nearest_resizing(large, small)
        if files[1].contents.lossless:
            _, errors[1] = spectra.nearest_resizing(small, large)
        laid = laid._replace(second=np.asarray(Image.fromarray(large).resize(small.shape[1::-1], method)))

    def traces(side: int) -> Traces:
        file, own, other = files[side], (small, large)[side], (large, small)[side]
        full_size = own.shape == small.shape and own.shape[1::-1] == file.size
        if not full_size or min(file.size) < quantisation.BLOCK or _are_equal(ours, theirs):
            return Traces(resizing_error=errors[side])
        others = map(file.turned_as_stored, (laid.first if side else laid.second, other))
        return Traces(*quantisation.remake(file.planes(own), file.contents, *others), errors[side])

    return laid, (traces(0), traces(1))


def _with_later_frames(
    found: Comparison, files: tuple[PictureFile, PictureFile], transform: Floats
) -> Comparison:
    """The worst of all frames."""
    frames = (all_frames(file.path, min(file.area, LARGEST)) for file in files)
    for (ours, time), (theirs, their_time) in zip(*frames, strict=True):
        laid = alignment.lay(ours, theirs, transform)
        left = residuals.measure(laid)
        changed = residuals.prominence(left).max() > RESAVED or _alphas_differ(ours, theirs, transform)
        if changed:
            toned = residuals.measure(tones.match_tones(laid))
            if layout.is_page(laid.first) or residuals.prominence(toned).max() > ON_A_PHOTO:
                return Comparison()
        if changed or not math.isclose(time, their_time, rel_tol=SETTING_SLACK):
            found.kinship = "edited"
        if found.kinship == "resaved" and not _are_equal(ours, theirs):
            found.same_pixels = False
            traces = (
                _remade(files, ours, theirs)[1][0]
                if found.traces[0].excess is not None and files[0].contents.lossless
                else Traces()
            )
            found.traces = (Traces() if pixel_loss(traces) else traces), found.traces[1]
    return found


def _damaged(coarse: PictureFile, fine: PictureFile, transform: Floats) -> Comparison:
    """A damaged file shows its picture as far as the damage, and anything after that."""
    left = residuals.measure(alignment.lay(*_read(coarse, fine, transform, GLANCE), transform))
    same = np.maximum(left.fine, left.chroma) <= residuals.MOST_NOISE
    sound = max(same.all(axis=axis).mean() for axis in (0, 1))
    return Comparison("edited" if sound >= LEAST_SHARED / 2 else "different")


def _edited(coarse: PictureFile, fine: PictureFile, studied: Study) -> Comparison:
    pictures, transform, laid, toned, blur, as_is, left, page, changed = studied
    shared = float(left.shared.mean())
    # Matching tones can flatten an unrelated picture until nothing but a shared logo stands out.
    if min(shared * max(_zoom(transform), 1), alignment.correlation(toned)) < LEAST_SHARED or _is_blank(laid):
        return Comparison()
    found = Comparison("edited", distance=float(left.fine[left.shared].mean()), marked=bool(changed.any()))
    if found.marked:
        small = _is_band(changed) if page else changed.mean() <= LEAST_SHARED
        if not (small and (sides := _unmarked_sides(marks.measure(laid, toned, changed)))):
            return Comparison()
        if len(sides) == 1:
            found.leads["unstamped"] = sides[0]
    elif (faint := residuals.prominence(left) > ON_A_PAGE).any():
        sides = _unmarked_sides(marks.measure(laid, toned, faint))
        found.leads |= {"unmarked": sides[0]} if len(sides) == 1 else {}
    if (greyer := _greyer(laid)) is not None:
        found.leads["color"] = 1 - greyer
    if (pictures[0].alpha is None) != (pictures[1].alpha is None):
        found.leads["transparency"] = int(pictures[0].alpha is None)
    if abs(blur) > RESIZING_BLUR:
        found.leads["detail"] = int(blur < 0)
    if (
        coarse.contents.frames > 1
        and _with_later_frames(found, (coarse, fine), transform).kinship == "different"
    ):
        return Comparison()

    slack, upright = FRAME_SLACK / math.sqrt(coarse.area), alignment.is_upright(transform, LEAST_TURN)
    if alignment.whole_frame(transform, (coarse.size, fine.size), slack) is not None:
        # Another exposure from a tripod, with no settings in its metadata to tell by.
        if (
            upright
            and coarse.size == fine.size
            and not (found.marked or blur)
            and residuals.hue_agreement(as_is) >= SAME_HUES
        ):
            full = alignment.lay(*_read(coarse, fine, transform, LARGEST / 4), np.eye(3))
            return Comparison() if _have_separate_grain(coarse, fine, full) else found
        return found
    for inner, inward in enumerate((transform, np.linalg.inv(transform))):
        outer, outline = pictures[1 - inner], corners(inward, (coarse, fine)[inner].size)
        if (np.abs(outline) - half_sides(outer.width, outer.height)).max() > 2 * slack:
            continue
        outline = np.c_[outline, np.ones(4)] @ alignment.to_pixels(outer)[:2].T
        if layout.has_seam_along(outer.pixels, outline) or (
            not upright and marks.filled_around(outer.pixels, outline) >= 0.9
        ):
            found.leads["unframed"] = inner
        else:
            found.leads["whole"] = 1 - inner
            if upright and not found.marked and residuals.tone_shift(as_is) <= 2 * TONE_SHIFT:
                found.kinship = "cropped"
        break
    return found


def _unmarked_sides(mark: marks.Mark | None) -> list[int]:
    """The sides that may show the picture as it was. There is none if each has a thing of its own there."""
    if mark is None:
        return []
    smooth = int(mark.blurred[1] > mark.blurred[0])
    if mark.blurred[smooth] >= ONE_SIDED:  # a part was blurred, or thin lettering lies on a plain ground
        if math.prod(mark.grain) < 1:  # the smooth one stands out more from its surroundings
            return [1 - smooth]
        if mark.foreignness[1 - smooth] < 1 - ONE_SIDED:
            return [0, 1]
    # A stamp has an outline in one picture alone, and what it covers looks like its surroundings.
    return [n for n in (0, 1) if mark.outline[1 - n] >= ONE_SIDED and mark.foreignness[n] < 1 - ONE_SIDED]


def _redrawn(left: residuals.Residuals, one_grey: bool) -> Flags:
    """For two pages as they are: the cells where one has a mark and the other nothing, or another colour on
    the same ground, as one product in two colours has. Matching their tones would hide both."""
    ours, theirs = (contrast.max(axis=2) for contrast in left.contrasts)
    most, means = np.maximum(ours, theirs), np.abs(left.mean)
    cells = (most > INK) & (np.minimum(ours, theirs) < most * FAINT / INK)
    if (means.max(axis=2) <= TONE_SHIFT)[left.shared].sum() > left.shared.sum() / 4:
        cells |= (means[..., 0] if one_grey else means[..., 1:].max(axis=2)) > 1.5 * FAINT
    return np.asarray(cells & left.shared)


def _is_band(changed: Flags) -> bool:
    """Whether all changes lie in a solid band along the top or the bottom, as a caption's do."""
    rows = np.flatnonzero(changed.any(axis=1))
    at_rim = rows[0] == 0 or rows[-1] == len(changed) - 1
    return bool(at_rim and len(rows) < len(changed) / 4 and changed[rows[0] : rows[-1] + 1].mean() > 0.6)


def _is_blank(laid: Laid) -> bool:
    """Blank pages and plain wallpapers are not copies of each other: there is nothing in them to copy."""
    cells = cv2.blur(laid.first, (residuals.CELL,) * 2)[::4, ::4]
    cells = cells.reshape(-1, 3) if laid.shared is None else cells[laid.shared[::4, ::4]]
    return not len(cells) or bool(np.ptp(cells.T.copy(), axis=1).max() <= FAINT)


def _greyer(laid: Laid) -> int | None:
    """The side that is grey, if only one is."""
    first, second = (tones.colorfulness(pixels) <= FAINT / 2 for pixels in laid[:2])
    return int(second) if first != second else None


def _is_proven(found: Comparison) -> bool:
    return found.same_pixels or any(pixel_loss(traces) is None for traces in found.traces)


def _are_equal(first: Picture, second: Picture) -> bool:
    ours, theirs = (np.empty(0) if picture.alpha is None else picture.alpha for picture in (first, second))
    return np.array_equal(first.pixels, second.pixels) and np.array_equal(ours, theirs)


def _alphas_differ(coarse: Picture, fine: Picture, transform: Floats) -> bool:
    if coarse.alpha is None and fine.alpha is None:
        return False
    left = residuals.measure(alignment.lay(coarse, fine, transform, alpha=True))
    return bool(residuals.prominence(left).max() > RESAVED or residuals.tone_shift(left) > TONE_SHIFT)


def _richer(file: PictureFile, laid: Laid) -> int | None:
    """Of two pictures of one size, the side that has been through far less compression."""
    richness = quantisation.richness(*(file.turned_as_stored(alignment.luma(pixels)) for pixels in laid[:2]))
    return int(richness < 1) if max(richness, 1 / richness) > RICHER else None


def _have_separate_grain(first: PictureFile, second: PictureFile, laid: Laid) -> bool:
    if _richer(first, laid) is not None:  # then the one's noise is its compression's
        return False
    ours, theirs = (first.turned_as_stored(alignment.luma(pixels)) for pixels in laid[:2])
    return quantisation.separate_grain(ours, theirs, (first.contents, second.contents)) > 1


def _are_two_exposures(first: Contents, second: Contents) -> bool:
    return any(
        not math.isclose(value, second.exposure.get(name, value), rel_tol=SETTING_SLACK)
        for name, value in first.exposure.items()
    )


def _are_two_moments(first: Contents, second: Contents) -> bool:
    """A copy may have lost the fraction of its second."""
    unit = 1 if first.taken % 1000 and second.taken % 1000 else 1000
    return bool(first.taken and second.taken) and first.taken // unit != second.taken // unit


def _in_like_colors(
    coarse: PictureFile, fine: PictureFile, transform: Floats
) -> tuple[PictureFile, PictureFile]:
    """Both with their profiles applied or, where a copy has kept its source's numbers, neither."""
    profiles = {coarse.contents.profile, fine.contents.profile}
    stored = coarse._replace(as_stored=True), fine._replace(as_stored=True)
    if len(profiles) == 1 or "" not in profiles:
        return stored if len(profiles) == 1 and "" not in profiles else (coarse, fine)

    def distance(files: tuple[PictureFile, PictureFile]) -> float:
        return float(
            np.abs(residuals.measure(alignment.lay(*_read(*files, transform, GLANCE), transform)).mean).mean()
        )

    return min((coarse, fine), stored, key=distance)


def _read(coarse: PictureFile, fine: PictureFile, transform: Floats, area: float) -> tuple[Picture, Picture]:
    """The finer at 1.5 times the other's side, so that its shrinking by the decoder does not show."""
    ours = coarse.read(area)
    needed = 1.5**2 * ours.pixels.size / 3 / _zoom(transform)
    # Two files of one size are shrunk alike, so that they stay equal where they were.
    return ours, fine.read(area if coarse.size == fine.size and _zoom(transform) > 0.9 else needed)


def _zoom(transform: Floats) -> float:
    """The first picture's area, as a share of the second's."""
    return float(abs(np.linalg.det(transform[:2, :2])))

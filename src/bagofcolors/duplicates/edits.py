"""Telling an edit from another picture, by what is left once its turn, blur and tones are undone."""

import math
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Flags, Floats
from bagofcolors.duplicates.evidence import Lead, PixelComparison
from bagofcolors.duplicates.pictures import PictureFile, read_pair, zoom
from bagofcolors.images.decode import Picture
from bagofcolors.matching import alignment, layout, marks, residuals, spectra, tones
from bagofcolors.matching.alignment import Laid
from bagofcolors.matching.geometry import corners, half_sides

GLANCE = 40_000  # pixels; enough to tell most pages of one layout apart, for a fraction of the work
EDIT_AREA = 1_000_000  # an edit is never removable, so it is studied at no more than four times this size
FRAME_SLACK = 1.5  # pixels that rounding a size may trim
LEAST_SHARED = 0.5  # by area, and by the correlation of their fine structure
ON_A_PAGE, ON_A_PHOTO = 2.5, 6.0  # the prominence above which a cell has changed
TONE_SHIFT = 1.25  # levels by which converters' rounding may move a whole range of tones
RESIZING_BLUR = 0.9  # σ; one way of resizing may be so much softer than another
ONE_SIDED = 0.8  # the share of a mark that must point to one picture
SAME_HUES = 0.99
MAGNIFIED = 1.05  # in area
FAINT, INK = 7, 40  # levels of contrast: less than a picture has, and as much as writing has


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


def study(coarse: PictureFile, fine: PictureFile, transform: Floats, area: float = EDIT_AREA) -> Study:
    pictures = read_pair(coarse, fine, transform, area)
    transform, laid = alignment.register(*pictures, transform)
    blur = spectra.blur_between(laid)
    toned = tones.match_tones(spectra.softened(laid, blur))
    as_is, left = residuals.measure(laid), residuals.measure(toned)
    if page := layout.is_page(laid.first) and layout.is_page(laid.second):
        changed = (residuals.prominence(left) > ON_A_PAGE) | _redrawn(as_is, _colorful(laid) is not None)
    else:
        leeway = 1 if residuals.hue_agreement(laid) >= SAME_HUES else 2.5  # hues are turned back less exactly
        changed = residuals.prominence(left) > ON_A_PHOTO * leeway
    return Study(pictures, transform, laid, toned, blur, as_is, left, page, changed)


def are_other_pages(coarse: PictureFile, fine: PictureFile, transform: Floats) -> bool:
    """At a glance."""
    if coarse.area <= 4 * GLANCE or not layout.is_page(coarse.read(GLANCE).pixels):
        return False
    glance = study(coarse, fine, transform, GLANCE)
    return glance.page and bool(glance.changed.any()) and not _is_band(glance.changed)


def compare(coarse: PictureFile, fine: PictureFile, transform: Floats) -> PixelComparison:
    # A photo is studied at half its size, where the errors of undoing a turn or a change of tones are small.
    half = min(max(coarse.area // 4 * 0.98, GLANCE), EDIT_AREA)
    studied = study(
        coarse, fine, transform, EDIT_AREA if layout.is_page(coarse.read(GLANCE).pixels) else half
    )
    pictures, transform, laid, toned, blur, as_is, left, page, changed = studied
    # Matching tones can flatten an unrelated picture until nothing but a shared logo stands out.
    if min(left.shared.mean() * max(zoom(transform), 1), alignment.correlation(toned)) < LEAST_SHARED:
        return PixelComparison()
    marked, clean = bool(changed.any()), [0, 1]
    if marked:
        clean = _unmarked_sides(marks.measure(laid, toned, changed), _is_band(changed))
        if not (clean and (_is_band(changed) if page else changed.mean() <= LEAST_SHARED)):
            return PixelComparison()
    elif (faint := residuals.prominence(left) > ON_A_PAGE).any() and residuals.hue_agreement(
        laid
    ) >= SAME_HUES:
        clean = _unmarked_sides(marks.measure(laid, toned, faint), False)
    opaque = [picture.alpha is None for picture in pictures]
    sides: dict[Lead, int | None] = {
        "unstamped" if marked else "unmarked": clean[0] if len(clean) == 1 else None,
        "color": _colorful(laid),
        "transparency": opaque.index(False) if opaque[0] != opaque[1] else None,
        "detail": int(blur < 0) if abs(blur) > RESIZING_BLUR else None,
    }
    leads = {lead: side for lead, side in sides.items() if side is not None} | _frame_leads(
        pictures, transform
    )
    turned, retoned = not alignment.is_upright(transform), residuals.tone_shift(as_is) > 2 * TONE_SHIFT
    # Zooming in on a far scene gives a crop, but one with more pixels for it, and at another angle.
    magnified = leads.get("whole") == 0 and fine.area * zoom(transform) > MAGNIFIED * coarse.area
    if magnified and turned:
        return PixelComparison()
    cropped = "whole" in leads and not (marked or turned or retoned)
    return PixelComparison(
        "cropped" if cropped else "edited", leads, float(left.fine[left.shared].mean()), marked
    )


def _frame_leads(pictures: tuple[Picture, Picture], transform: Floats) -> dict[Lead, int]:
    """Where one lies within the other, it is a crop, or else the other has something added around it."""
    sizes = (pictures[0].width, pictures[0].height), (pictures[1].width, pictures[1].height)
    slack = FRAME_SLACK / math.sqrt(math.prod(sizes[0]))
    if alignment.whole_frame(transform, sizes, slack) is not None:
        return {}
    for inner, inward in enumerate((transform, np.linalg.inv(transform))):
        outer, outline = pictures[1 - inner], corners(inward, sizes[inner])
        if (np.abs(outline) - half_sides(outer.width, outer.height)).max() <= 2 * slack:
            outline = np.c_[outline, np.ones(4)] @ alignment.to_pixels(outer)[:2].T
            turned = (
                not alignment.is_upright(transform)
                and marks.flatness_around(outer.pixels, outline) > ONE_SIDED
            )
            return (
                {"unframed": inner}
                if turned or layout.has_seam_along(outer.pixels, outline)
                else {"whole": 1 - inner}
            )
    return {}


def _unmarked_sides(mark: marks.Mark | None, band: bool) -> list[int]:
    """The sides that may show the picture as it was. There is none if each has a thing of its own there."""
    if mark is None:
        return [0, 1]
    if band:
        return [int(mark.outline[1] < mark.outline[0])]
    smooth = int(mark.blurred[1] > mark.blurred[0])
    if mark.blurred[smooth] >= ONE_SIDED:  # a part was blurred, or thin lettering lies on a plain ground
        if math.prod(mark.grain) < 1:  # the smooth one stands out more from its surroundings
            return [1 - smooth]
        if mark.foreignness[1 - smooth] < 1 - ONE_SIDED:
            return [0, 1]
    # A stamp has an outline in one picture alone, and what it covers looks like its surroundings.
    return [n for n in (0, 1) if mark.outline[1 - n] - mark.foreignness[n] / 3 >= ONE_SIDED]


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


def _colorful(laid: Laid) -> int | None:
    """The side that has colours, if the other is grey."""
    first, second = (tones.colorfulness(pixels) > FAINT / 2 for pixels in laid[:2])
    return int(second) if first != second else None

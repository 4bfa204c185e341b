"""What two files are to each other, by their own pixels: one picture saved again, an edit, or two pictures.

Nothing here makes a file removable. It only hands on the traces by which `removable` judges a resaved one.
"""

import math

import cv2
import numpy as np
from PIL import Image

from bagofcolors.containers.contents import Contents
from bagofcolors.containers.times import are_two_moments
from bagofcolors.core.arrays import Floats
from bagofcolors.duplicates import edits
from bagofcolors.duplicates.edits import FRAME_SLACK, GLANCE, RESIZING_BLUR, TONE_SHIFT
from bagofcolors.duplicates.evidence import PixelComparison, Traces
from bagofcolors.duplicates.pictures import PictureFile, is_finer, read_pair
from bagofcolors.duplicates.removable import pixel_loss
from bagofcolors.images.decode import Picture
from bagofcolors.images.frames import all_frames
from bagofcolors.matching import alignment, layout, quantisation, residuals, spectra, tones
from bagofcolors.matching.alignment import Laid

ROUGH = 0.015  # units by which a transform from the index may be off, besides a pixel
LARGEST = 64_000_000  # pixels that are compared one by one; a larger copy is not removable
SETTING_SLACK = 0.05  # programs round a camera's settings and an animation's pace
RICHER = 3  # see `quantisation.richness`
ENLARGED = 1.03  # the sharpening of a picture over its enlargement, since each resizing softens

Files = tuple[PictureFile, PictureFile]  # the coarser first


def compare(first: PictureFile, second: PictureFile, transform: Floats) -> PixelComparison:
    """`transform` takes the first's units roughly to the second's. Raises ImageError or OSError."""
    slack = ROUGH + 1 / math.sqrt(min(first.area, second.area))
    exact = alignment.whole_frame(transform, (first.size, second.size), slack)
    transform = transform if exact is None else exact
    if is_finer(first, second, transform):  # work on the coarser one's pixels
        return _compare((second, first), np.linalg.inv(transform), exact is not None).swapped()
    return _compare((first, second), transform, exact is not None)


def _compare(files: Files, transform: Floats, same_frame: bool) -> PixelComparison:
    ours, theirs = (file.contents for file in files)
    if ours.frames != theirs.frames or _are_two_exposures(ours, theirs):
        return PixelComparison()
    damaged = same_frame and (ours.damaged or theirs.damaged)
    if not damaged and edits.are_other_pages(*files, transform):
        return PixelComparison()
    upright = same_frame and alignment.is_upright(transform)
    found = _resaved(_in_like_colors(files), transform) if upright else None
    if damaged and not (found and found.kinship == "resaved"):
        found = _damaged(files, transform)
    # A clock may have been corrected, but only the very picture shows that two dates are not two shots.
    if are_two_moments(ours.taken, theirs.taken) and not (found and _is_proven(found)):
        return PixelComparison()
    if found is None:
        found = edits.compare(*files, transform)
        if upright and found.kinship == "edited" and not found.leads and _have_separate_grain(files):
            return PixelComparison()
    return (
        _with_later_frames(found, files, transform)
        if ours.frames > 1 and found.kinship != "different"
        else found
    )


def _resaved(files: Files, transform: Floats) -> PixelComparison | None:
    """For two whole upright frames. None if one may be an edit."""
    small, large = files
    most = LARGEST if small.area <= LARGEST else LARGEST / 4
    # A reduction can only be made again from pixels that are much finer than its own.
    ours, theirs = (
        small.read(most),
        large.read(most if small.contents.lossless else min(16 * small.area, most)),
    )
    if (ours.alpha is None) != (theirs.alpha is None):
        return None
    if tones.contrast(ours.pixels) <= edits.FAINT:  # there is nothing in a blank page to copy
        return PixelComparison()
    if _alphas_differ(ours, theirs, transform):
        return PixelComparison() if layout.is_page(ours.pixels) else None
    laid, traces = _remade(files, ours, theirs)
    distance = cv2.norm(laid.first, laid.second, cv2.NORM_L1) / laid.first.size
    found = PixelComparison(
        "resaved", {}, distance, False, most == LARGEST and _are_equal(ours, theirs), traces
    )
    if not _is_proven(found):
        blur = spectra.blur_between(laid)
        # JPEG moves a flat area by up to half the step of a block's mean, which counts eightfold.
        if _differ(
            spectra.softened(laid, blur), max((file.contents.steps or [16])[0] for file in files) / 16
        ):
            return None
        if abs(blur) > RESIZING_BLUR:  # a larger one may have been enlarged; any other was blurred
            found.leads["detail"] = int(blur < 0)
            found.kinship = "resaved" if blur > 0 and small.size != large.size else "edited"
        elif _have_separate_grain(files):
            return PixelComparison()
    if small.size != large.size:
        found.leads |= {"richer": 0} if (traces[0].sharpening or 0) > ENLARGED else {}
    elif not found.same_pixels and (side := _richer(small, laid)) is not None:
        # The errors of a format with other blocks pass for detail on JPEG's.
        found.leads |= {"richer": side} if found.traces[side].excess is not None else {}
    (width, height), (their_width, their_height) = small.size, large.size
    if abs(width * their_height - height * their_width) > FRAME_SLACK * max(large.size):
        found.kinship = "edited"  # stretched, which may be the right shape
    return found


def _remade(files: Files, ours: Picture, theirs: Picture) -> tuple[Laid, tuple[Traces, Traces]]:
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
        stated = file.contents.steps or file.contents.lossless  # WebP and HEIC round by no one rule
        if not (full_size and stated) or min(file.size) < quantisation.BLOCK or _are_equal(ours, theirs):
            return Traces(resizing_error=errors[side])
        others = map(file.turned_as_stored, (laid.first if side else laid.second, other))
        return Traces(*quantisation.remake(file.planes(own), file.contents, *others), errors[side])

    return laid, (traces(0), traces(1))


def _with_later_frames(found: PixelComparison, files: Files, transform: Floats) -> PixelComparison:
    """What holds for every frame of two animations."""
    frames = (all_frames(file.path, min(file.area, LARGEST)) for file in files)
    for (ours, time), (theirs, their_time) in zip(*frames, strict=True):
        laid = alignment.lay(ours, theirs, transform)
        if changed := _differ(laid) or _alphas_differ(ours, theirs, transform):
            left = residuals.measure(tones.match_tones(laid))
            if layout.is_page(laid.first) or residuals.prominence(left).max() > edits.ON_A_PHOTO:
                return PixelComparison()
        if changed or not math.isclose(time, their_time, rel_tol=SETTING_SLACK):
            found.kinship = "edited"
        if found.kinship == "resaved" and not _are_equal(ours, theirs):
            found.same_pixels = False
            if found.traces[0].resizing_error is None or pixel_loss(_remade(files, ours, theirs)[1][0]):
                found.traces = Traces(), Traces()
    return found


def _damaged(files: Files, transform: Floats) -> PixelComparison:
    """A damaged file shows its picture as far as the damage, and anything after that."""
    left = residuals.measure(alignment.lay(*read_pair(*files, transform, GLANCE), transform))
    same = np.maximum(left.fine, left.chroma) <= residuals.MOST_NOISE
    return PixelComparison(
        "edited" if max(same.all(axis=axis).mean() for axis in (0, 1)) >= 1 / 4 else "different"
    )


def _is_proven(found: PixelComparison) -> bool:
    return found.same_pixels or any(pixel_loss(traces) is None for traces in found.traces)


def _are_equal(first: Picture, second: Picture) -> bool:
    ours, theirs = (np.empty(0) if picture.alpha is None else picture.alpha for picture in (first, second))
    return np.array_equal(first.pixels, second.pixels) and np.array_equal(ours, theirs)


def _differ(laid: Laid, rounding: float = TONE_SHIFT) -> bool:
    """By more than saving again explains."""
    left = residuals.measure(laid)
    return bool(residuals.prominence(left).max() > 1 or residuals.tone_shift(left) > TONE_SHIFT + rounding)


def _alphas_differ(coarse: Picture, fine: Picture, transform: Floats) -> bool:
    opaque = coarse.alpha is None and fine.alpha is None
    return not opaque and _differ(alignment.lay(coarse, fine, transform, alpha=True), 0)


def _richer(file: PictureFile, laid: Laid) -> int | None:
    """Of two pictures of one size, the side that has been through far less compression."""
    richness = quantisation.richness(*(file.turned_as_stored(alignment.luma(pixels)) for pixels in laid[:2]))
    return int(richness < 1) if max(richness, 1 / richness) > RICHER else None


def _have_separate_grain(files: Files) -> bool:
    """As two exposures from a tripod have, with no settings in their metadata to tell by."""
    first, second = files
    if first.size != second.size or first.area > LARGEST:
        return False
    laid = Laid(first.read(LARGEST).pixels, second.read(LARGEST).pixels, None)
    if min(first.size) < quantisation.BLOCK or _richer(first, laid) is not None:  # the noise of compression
        return False
    ours, theirs = (first.turned_as_stored(alignment.luma(pixels)) for pixels in laid[:2])
    same_hues = residuals.hue_agreement(laid) >= edits.SAME_HUES
    return same_hues and quantisation.separate_grain(ours, theirs, (first.contents, second.contents)) > 1


def _are_two_exposures(first: Contents, second: Contents) -> bool:
    settings = ((value, second.exposure.get(name, value)) for name, value in first.exposure.items())
    return not all(math.isclose(*pair, rel_tol=SETTING_SLACK) for pair in settings)


def _in_like_colors(files: Files) -> Files:
    """Both with their profiles applied or, where a copy has kept its source's numbers, neither."""
    ours, theirs = (file.contents.profile for file in files)
    stored = files[0]._replace(as_stored=True), files[1]._replace(as_stored=True)
    if bool(ours) == bool(theirs):
        return stored if ours and ours == theirs else files

    def distance(pair: Files) -> float:
        shrunk = (
            cv2.resize(file.read(GLANCE).pixels, (32, 32), interpolation=cv2.INTER_AREA) for file in pair
        )
        return float(np.abs(np.diff(np.array(list(shrunk), float), axis=0)).mean())

    return min(files, stored, key=distance)

"""Telling an edit from another picture: by undoing its tones, and by what kind of thing is left."""

import cv2
import numpy as np

from bagofcolors.core.arrays import Array, Bytes, Flags, Floats
from bagofcolors.images.decode import Picture
from bagofcolors.matching.alignment import Laid, to_pixels
from bagofcolors.matching.residuals import CELL, Residuals

SAMPLES = 1024  # pixels that stand for a picture's colours
FIT_ERROR = 6.0  # levels; a colour that is predicted much worse belongs to a mark
STIFFNESS = 0.02  # in samples: the pull of that fit towards no change
GREY_CHROMA = 3  # levels; more is colour
STRAY_COLOR = 0.002  # of a grey picture
SAME_HUES = 0.99  # the cosine between two pictures' colours

# A page (a document, a screen, a drawing, a product on a plain ground) is mostly a few flat colours.
PAPERS = 2
PAPER_TOLERANCE = 7  # levels
PAGE_SHARE = 0.55
INK, BLANK = 40, 0.15  # contrast that is writing, and the share of it under which the other picture is blank
SAME_GROUND, OTHER_COLOR = 1.5, 10  # levels

# A stamp (a caption, a logo, a sticker) has an outline in the stamped picture alone, or is drawn in
# a few flat colours that hide a photograph.
STRONG = 24  # levels of difference within a mark
OWN_OUTLINE = 0.8
STAMP_COLORS = 3
STAMP_SHARE, HIDDEN_SHARE = 0.7, 0.6
LARGEST_STAMP = 0.5  # of the cells

SEAM = 2.0  # times the steps just beside it
SEAM_FLOOR = 2.0  # levels
FILL_SHARE = 0.9

_PICKS = np.sort(np.random.default_rng(0).random(SAMPLES))


def is_page(pixels: Bytes) -> bool:
    return _flat_share(_samples(cv2.blur(pixels, (2, 2))), PAPERS) >= PAGE_SHARE


def is_grey(pixels: Bytes) -> bool:
    chroma = np.ptp(_samples(pixels).T.copy(), axis=0)
    return bool((chroma > GREY_CHROMA).mean() <= STRAY_COLOR)


def is_blank(left: Residuals) -> bool:
    """Blank pages and plain wallpapers are not copies of each other: there is nothing in them to copy."""
    levels = left.levels[left.shared]
    return not len(levels) or bool(np.ptp(levels, axis=0).max() <= PAPER_TOLERANCE)


def redrawn(left: Residuals, one_grey: bool) -> Flags:
    """For two pages as they are: the cells where one has a mark and the other nothing, or another colour on
    the same ground, as one product in two colours has. Matching their tones would hide both."""
    ours, theirs = (_largest_channel(contrast) for contrast in left.contrasts)
    most, means = np.maximum(ours, theirs), np.abs(left.mean)
    cells = (most > INK) & (np.minimum(ours, theirs) < BLANK * most)
    if ((_largest_channel(means) <= SAME_GROUND) & left.shared).sum() > left.shared.sum() * PAGE_SHARE / 2:
        # Turning a page grey leaves its brightness alone.
        cells |= (means[..., 0] if one_grey else np.maximum(means[..., 1], means[..., 2])) > OTHER_COLOR
    return np.asarray(cells & left.shared)


def keeps_hues(left: Residuals) -> bool:
    """Whether the two differ at most as exposures do, in brightness and saturation."""
    ours = left.levels[left.shared][:, 1:] - 128
    theirs = ours - left.mean[left.shared][:, 1:]
    lengths = np.sqrt((ours**2).sum() * (theirs**2).sum())
    return bool((ours * theirs).sum() + len(ours) >= SAME_HUES * lengths)


def match_tones(laid: Laid) -> Laid:
    """The pair, with the colours of one mapped onto the other's by the one smooth rule that fits best."""
    ours, theirs = (_samples(cv2.blur(pixels, (3, 3)), laid.shared) for pixels in laid[:2])
    (forward, error), (backward, other_error) = _fit(ours, theirs), _fit(theirs, ours)
    if error <= other_error:
        return laid._replace(first=_recolored(laid.first, forward))
    return laid._replace(second=_recolored(laid.second, backward))


def stamped_side(laid: Laid, toned: Laid, changed: Flags) -> int | None:
    """Which picture, 0 or 1, has something stamped on the `changed` cells; None if both differ there."""
    if changed.mean() > LARGEST_STAMP:
        return None
    height, width = laid.first.shape[:2]
    near = cv2.dilate(changed.view(np.uint8), np.ones((3, 3), np.uint8))
    region = near.repeat(CELL, axis=0).repeat(CELL, axis=1)[:height, :width]
    if laid.shared is not None:
        region = region * laid.shared
    ours, theirs = (cv2.GaussianBlur(pixels, (3, 3), 0.8) for pixels in toned[:2])
    mark = (_largest_channel(cv2.absdiff(ours, theirs)) > STRONG) & (region > 0)
    if not mark.any():
        return None
    flat = [_flat_share(_samples(pixels, mark), STAMP_COLORS) for pixels in laid[:2]]
    if max(flat) >= STAMP_SHARE and min(flat) < HIDDEN_SHARE * max(flat):
        side = int(flat[1] > flat[0])
        if not _is_ground(laid.second if side else laid.first, mark, (region > 0) & ~mark):
            return side
    square = np.ones((3, 3), np.uint8)
    solid = cv2.morphologyEx(mark.view(np.uint8), cv2.MORPH_CLOSE, np.ones((CELL + 1,) * 2, np.uint8))
    cv2.drawContours(
        solid, cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], -1, (1,), -1
    )
    outline = (solid > cv2.erode(solid, square)) & mark
    edges = [cv2.morphologyEx(p, cv2.MORPH_GRADIENT, square)[outline].max(axis=1) for p in (ours, theirs)]
    lead = edges[1].astype(np.float32) - edges[0]
    share = lead.clip(0).sum() / max(np.abs(lead).sum(), 1)
    return int(share > 0.5) if len(lead) and max(share, 1 - share) >= OWN_OUTLINE else None


def is_band(changed: Flags) -> bool:
    """Whether all changes lie in a solid band along the top or the bottom, as a caption's do."""
    rows = np.flatnonzero(changed.any(axis=1))
    at_rim = rows[0] == 0 or rows[-1] == len(changed) - 1
    return bool(at_rim and len(rows) < len(changed) / 4 and changed[rows[0] : rows[-1] + 1].mean() > 0.6)


def has_seam(outer: Picture, outline: Floats) -> bool:
    """Whether a straight edge runs along all of an outline, in units, as around a pasted picture."""
    points = np.c_[outline, np.ones(4)] @ to_pixels(outer)[:2].T
    offsets = np.array([-7.5, -4.5, -1.5, 1.5, 4.5, 7.5])
    seams = []
    for start, end in zip(points, np.roll(points, 1, axis=0), strict=True):
        normal = (end - start)[::-1] * [1, -1] / max(np.hypot(*(end - start)), 1)
        at = np.linspace(start, end, 200)[:, None] + offsets[:, None] * normal
        at = at[((at >= 0) & (at <= np.subtract(outer.pixels.shape[1::-1], 1))).all(axis=(1, 2))]
        if len(at) >= 50:
            x, y = np.rint(at).astype(np.intp).T
            steps = np.median(
                np.abs(np.diff(outer.pixels[y, x].astype(np.int16), axis=0)).max(axis=2), axis=1
            )
            seams.append(steps[2] > SEAM * np.delete(steps, 2).mean() + SEAM_FLOOR)
    return bool(seams) and 2 * sum(seams) > len(seams)


def is_filled_around(outer: Picture, outline: Floats) -> bool:
    """Whether all outside an outline, in units, is one flat colour, as the empty corners of a turn are."""
    inside = np.zeros(outer.pixels.shape[:2], np.uint8)
    cv2.fillConvexPoly(
        inside, np.rint(np.c_[outline, np.ones(4)] @ to_pixels(outer)[:2].T).astype(np.int32), (1,)
    )
    return not inside.all() and _flat_share(_samples(outer.pixels, inside == 0), 1) >= FILL_SHARE


def _is_ground(pixels: Bytes, mark: Flags, around: Flags) -> bool:
    """Whether a flat part is only more of what lies around it, like the sky under the other's lettering."""
    if around.sum() < mark.sum():
        return False
    color = np.median(_samples(pixels, mark), axis=0)
    return bool((np.abs(_samples(pixels, around) - color).max(axis=1) <= STRONG).mean() >= STAMP_SHARE)


def _samples(pixels: Array, chosen: Flags | None = None) -> Floats:
    places = np.flatnonzero(chosen) if chosen is not None else None
    count = pixels.shape[0] * pixels.shape[1] if places is None else len(places)
    picks = (_PICKS * count).astype(np.intp)
    return pixels.reshape(-1, 3)[picks if places is None else places[picks]].astype(np.float32)


def _flat_share(colors: Floats, count: int) -> float:
    """The share of these colours that are one of the `count` commonest."""
    rest = colors.T.copy()
    for _ in range(count):
        if not rest.size:
            break
        bins = np.array([1024, 32, 1]) @ (rest // 8).astype(np.intp)
        commonest = rest[:, bins == np.bincount(bins).argmax()].mean(axis=1, keepdims=True)
        rest = rest[:, np.abs(rest - commonest).max(axis=0) > PAPER_TOLERANCE]
    return float(1 - rest.shape[1] / len(colors))


def _largest_channel(pixels: Array) -> Array:
    return np.asarray(np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2]))


def _terms(colors: Array) -> Floats:
    """Enough for curves, white balance, saturation and a turn of hues."""
    r, g, b = np.ascontiguousarray(colors.T, np.float32) / np.float32(128) - 1
    kinks = np.abs(r - g), np.abs(g - b), np.abs(b - r)
    return np.stack([np.ones_like(r), r, g, b, *kinks, r * r, g * g, b * b, r * r * r, g * g * g, b * b * b])


def _fit(source: Floats, target: Floats) -> tuple[Floats, float]:
    """Robust least squares, drawn towards no change where the picture has no such colours."""
    terms, change = _terms(source).astype(np.float64), (target - source).T.copy()
    errors = np.abs(change - np.median(change, axis=1, keepdims=True)).max(axis=0) / 2
    for _ in range(4):
        weighted = terms / (1 + (errors / FIT_ERROR) ** 2)
        rule = np.linalg.solve(weighted @ terms.T + STIFFNESS * np.eye(len(terms)), weighted @ change.T)
        errors = np.abs(rule.T @ terms - change).max(axis=0)
    # Relative to the target's spread, or the duller picture would always be the easier to predict.
    return rule.astype(np.float32), float(np.minimum(errors, STRONG).mean() / (target.std(axis=0).max() + 1))


def _recolored(pixels: Bytes, rule: Floats) -> Bytes:
    colors = pixels.reshape(-1, 3)
    result = np.empty_like(colors)
    for start in range(0, len(colors), 1 << 14):
        part = colors[start : start + (1 << 14)]
        result[start : start + len(part)] = (part + _terms(part).T @ rule + 0.5).clip(0, 255)
    return result.reshape(pixels.shape)

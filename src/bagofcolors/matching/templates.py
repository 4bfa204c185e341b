"""Template matching: sliding a crop over a picture, where it has too few keypoints to be found by."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from bagofcolors.core.arrays import Array, Bytes, Floats


@dataclass(frozen=True)
class TemplateRules:
    # A crop with few keypoints is slid over the picture, upright and at its own brightness.
    zooms: tuple[float, float, int] = (0.06, 0.5, 26)  # its side as a share of the picture's: from, to, steps
    sliding_side: int = 24  # pixels that it is shrunk to
    refined: int = 4  # of the best places
    judging_side: int = 80
    misfit: float = 0.12  # the most that may be left of its contrast after subtracting the picture
    detail_agreement: float = 0.9
    least_detail: float = 0.15  # grey levels a pixel, in its weakest direction; a lone edge fits anywhere


RULES = TemplateRules()


class Placement(NamedTuple):
    matrix: Floats  # (3, 3), from shares of the crop's sides to shares of the picture's
    misfit: float
    detail_agreement: float


def find_crop(crop: Bytes, picture: Bytes, likely_zoom: float) -> Floats | None:
    """Where an otherwise unchanged crop lies, as `Placement.matrix`; None if it is not surely there."""
    ours, theirs = grey_of(crop), grey_of(picture)
    template = _shrunk(ours, RULES.judging_side)
    if min(template.shape) < RULES.sliding_side or _weakest_detail(template) < RULES.least_detail:
        return None
    zooms = [
        *np.geomspace(*RULES.zooms),
        *[likely_zoom] * (RULES.zooms[0] / 2 <= likely_zoom <= RULES.zooms[1]),
    ]
    small = _shrunk(ours, RULES.sliding_side)
    places = sorted(filter(None, (_slide(small, theirs, ours.shape, zoom) for zoom in zooms)))
    for _, box in places[: RULES.refined]:
        placed = _refine(template, theirs, box)
        if placed and placed.misfit <= RULES.misfit and placed.detail_agreement >= RULES.detail_agreement:
            return placed.matrix
    return None


def grey_of(pixels: Bytes) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)


def _shrunk(grey: Array, side: float) -> Array:
    """To that geometric mean of its sides."""
    factor = side / grey.size**0.5
    size = max(round(grey.shape[1] * factor), 1), max(round(grey.shape[0] * factor), 1)
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def detail_of(grey: Array) -> Array:
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 1.2) - cv2.GaussianBlur(grey, (0, 0), 3))


def _weakest_detail(grey: Array) -> float:
    slopes = np.array([slope.ravel() for slope in np.gradient(detail_of(grey))])
    return float(np.sqrt(max(np.linalg.eigvalsh(slopes @ slopes.T / grey.size)[0], 0)))


def from_shares(grey: Array) -> Floats:
    """From shares of the sides, to coordinates in which a pixel's centre is whole."""
    return np.array([[grey.shape[1], 0, -0.5], [0, grey.shape[0], -0.5], [0, 0, 1]])


def _slide(
    small: Array, picture: Array, shape: tuple[int, ...], zoom: float
) -> tuple[float, list[float]] | None:
    """The least squared difference at that zoom, and its box in shares of the picture's sides."""
    factor = zoom * (picture.size / (shape[0] * shape[1])) ** 0.5
    width, height = factor * shape[1] / picture.shape[1], factor * shape[0] / picture.shape[0]
    if max(width, height) > 1:
        return None
    size = round(small.shape[1] / width), round(small.shape[0] / height)
    # Area averaging by an odd factor is slow, so a whole one comes first.
    step = max(picture.shape[1] // size[0] // 2, 1)
    ground = cv2.resize(cv2.blur(picture, (step, step))[::step, ::step], size, interpolation=cv2.INTER_AREA)
    mean = float(small.mean())
    least, _, (x, y), _ = cv2.minMaxLoc(cv2.matchTemplate(ground - mean, small - mean, cv2.TM_SQDIFF))
    return least, [x / size[0], y / size[1], width, height]


def _refine(template: Array, picture: Array, box: list[float]) -> Placement | None:
    """By the enhanced correlation coefficient (Evangelidis and Psarakis, 2008)."""
    x, y, width, height = box
    ground = _shrunk(picture, (template.size / (width * height)) ** 0.5)
    start = np.array([[width, 0, x], [0, height, y], [0, 0, 1]])
    warp = (from_shares(ground) @ start @ np.linalg.inv(from_shares(template)))[:2].astype(np.float32)
    try:
        _, found = cv2.findTransformECC(
            template, ground, warp, cv2.MOTION_AFFINE, (cv2.TERM_CRITERIA_COUNT, 12, 0)
        )
    except cv2.error:  # it did not converge
        return None
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    laid = cv2.warpAffine(ground, found, template.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
    ours, theirs = detail_of(template).ravel(), detail_of(laid).ravel()
    agreement = ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-9)
    misfit = np.sqrt(np.mean(cv2.GaussianBlur(template - laid, (0, 0), 1.2) ** 2)) / template.std()
    matrix = np.linalg.inv(from_shares(ground)) @ np.vstack([found, [0, 0, 1]]) @ from_shares(template)
    return Placement(matrix, float(misfit), float(agreement))

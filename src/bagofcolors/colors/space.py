"""Coordinates in which colours are compared and named."""

import numpy as np
from numpy.typing import ArrayLike

from bagofcolors.core.arrays import Floats
from bagofcolors.features.lab import rgb_to_lab

CHROMA_DAMPING = 0.045  # that of the CIE94 colour difference
LIGHTNESS_WEIGHT = 2 / 3  # folds and shadows change lightness, and we still see one colour


def even(lab: Floats) -> Floats:
    """Lab, reshaped so that a distance means the same among vivid colours as among dull ones."""
    damped = CHROMA_DAMPING * np.hypot(lab[..., 1:2], lab[..., 2:3]) + 1e-9
    return np.concatenate([lab[..., :1] * LIGHTNESS_WEIGHT, lab[..., 1:] * np.log1p(damped) / damped], -1)


def hue_lightness_chroma(rgb: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The colour wheel's hue in degrees, and Lab's L and C. Lab's own hue would take blue for purple."""
    red, green, blue = np.moveaxis(np.asarray(rgb, np.float32), -1, 0)
    hue = np.degrees(np.arctan2(3**0.5 * (green - blue), 2 * red - green - blue)) % 360
    lightness, a, b = np.moveaxis(rgb_to_lab(rgb), -1, 0)
    return hue, lightness, np.hypot(a, b)

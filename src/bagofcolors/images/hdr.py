"""Tone mapping: pictures with the PQ or the HLG curve (ITU-R BT.2100) as an ordinary screen shows them."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from bagofcolors.images.profiles import primaries_to_srgb

_PQ, _HLG = 16, 18  # by their numbers in ITU-T H.273
CURVES = frozenset((_PQ, _HLG))
_PQ_WHITE, _HLG_WHITE = 203 / 10_000, 0.265  # paper white, as a share of the peak (ITU-R BT.2408)
_KNEE = 0.8  # of paper white. Light below it is left alone, and all above it shares the rest of the range
_BAND_PIXELS = 1 << 18  # converted at a time, so that no float copy of a huge picture is ever made
_LEVELS = 1 << 14  # of linear light, in the table of sRGB's curve


def tone_map(
    samples: NDArray[np.uint8] | NDArray[np.uint16], transfer: int, primaries: int = 9
) -> NDArray[np.uint8]:
    """sRGB from full-range RGB of shape (h, w, 3).

    The curve is fixed, so that a part or a frame looks as it does in the whole.
    """
    light_of = _light(transfer, int(np.iinfo(samples.dtype).max))
    matrix = primaries_to_srgb(primaries).T
    shown = np.empty(samples.shape, np.uint8)
    rows = max(_BAND_PIXELS // samples.shape[1], 1)
    for top in range(0, len(samples), rows):
        light = np.maximum(light_of[samples[top : top + rows]] @ matrix, 0)
        # One factor for the three channels keeps the hue.
        peak = np.maximum(light.max(axis=2, keepdims=True), _KNEE)
        light *= (1 - (1 - _KNEE) ** 2 / (peak + 1 - 2 * _KNEE)) / peak
        shown[top : top + rows] = _srgb()[(light * (_LEVELS - 1) + 0.5).astype(np.uint16)]
    return shown


@cache
def _light(transfer: int, top: int) -> NDArray[np.float32]:
    """For each code, its linear light, with paper white at 1."""
    signal = np.linspace(0, 1, top + 1)
    if transfer == _PQ:
        power = signal ** (1 / 78.84375)
        light = (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
        return (light / _PQ_WHITE).astype(np.float32)
    # HLG's system gamma is 1 on a screen of about 330 cd/m², so the scene's light is what is shown.
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return (np.where(signal <= 0.5, signal**2 / 3, bright) / _HLG_WHITE).astype(np.float32)


@cache
def _srgb() -> NDArray[np.uint8]:
    light = np.linspace(0, 1, _LEVELS)
    curved = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.asarray(255 * curved + 0.5, np.uint8)

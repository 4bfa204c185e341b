"""Bring samples of any depth to 8 bits."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bagofcolors.core.errors import ImageError

_BAND_SAMPLES = 1 << 20  # converted at a time, so that no float copy of a huge picture is ever made
_BRIGHTEST_HDR = 16  # floats above this are taken to count to 255 or more, not to 1
_DIMMEST_16_BIT = 4096  # a picture that stays below this would be all but black on the 16-bit scale


def image_from_array(array: NDArray[Any], white: float | None = None) -> Image.Image:
    """An 8-bit image from (h, w) or (h, w, 1 to 4) samples. `white` is their full scale, if known."""
    if array.ndim == 2:
        array = array[..., None]
    if array.ndim != 3 or not 1 <= array.shape[2] <= 4 or not array.size or array.dtype.kind not in "buif":
        raise ImageError(
            f"An array of {array.dtype} with shape {array.shape} is not a picture: "
            "give numbers of shape (height, width) or (height, width, 1 to 4)."
        )
    if array.dtype != np.uint8 or white not in (None, 255):
        colours = 3 if array.shape[2] >= 3 else 1
        result = np.empty(array.shape, np.uint8)
        samples, alpha = array[..., :colours], array[..., colours:]
        _scale(samples, result[..., :colours], *((0, white) if white else _levels(samples)))
        if alpha.size:
            _scale(alpha, result[..., colours:], 0, white or _opaque(alpha))
        array = result
    return Image.fromarray(array[..., 0] if array.shape[2] == 1 else array)


def _levels(samples: NDArray[Any]) -> tuple[float, float]:
    """Guess which values mean black and white: a usual scale if one suits, or else the values' own range."""
    low, high = _extremes(samples)
    fractional = samples.dtype.kind in "bf"
    if fractional and high <= _BRIGHTEST_HDR:
        return min(low, 0), max(high, 1)
    if high <= 255:
        return min(low, 0), 255
    if low >= 0 and high <= 65535 and (high >= _DIMMEST_16_BIT or low == high):
        return 0, 65535
    return (low, high) if low < high else (0, 2 * high)


def _opaque(alpha: NDArray[Any]) -> float:
    _, high = _extremes(alpha)
    if alpha.dtype.kind in "bf" and high <= _BRIGHTEST_HDR:
        return 1
    return 255 if high <= 255 else high if high < _DIMMEST_16_BIT else max(high, 65535)


def _extremes(samples: NDArray[Any]) -> tuple[float, float]:
    ends: list[float] = []
    for rows in _bands(samples):
        band = samples[rows]
        if band.dtype.kind == "f":
            band = band[np.isfinite(band)]
        if band.size:
            ends += float(band.min()), float(band.max())
    return min(ends, default=0), max(ends, default=0)


def _scale(samples: NDArray[Any], out: NDArray[np.uint8], black: float, white: float) -> None:
    for rows in _bands(samples):
        scaled = (samples[rows].astype(np.float64) - black) * (255 / (white - black))
        out[rows] = np.fmin(np.fmax(scaled, 0), 255) + 0.5  # unlike clip, fmax turns NaN into black


def _bands(samples: NDArray[Any]) -> Iterator[slice]:
    step = max(_BAND_SAMPLES // samples[0].size, 1)
    return (slice(top, top + step) for top in range(0, len(samples), step))

"""Undoing a change of tones: curves, white balance, saturation or a turn of hues."""

import cv2
import numpy as np

from bagofcolors.core.arrays import Array, Bytes, Floats
from bagofcolors.matching.alignment import Laid
from bagofcolors.matching.layout import sample_colors

FIT_ERROR = 6.0  # levels; a colour that is predicted much worse belongs to a mark
STIFFNESS = 0.02  # in samples: the pull of the fit towards no change


def match_tones(laid: Laid) -> Laid:
    """The pair, with the colours of one mapped onto the other's by the one smooth rule that fits best."""
    ours, theirs = (sample_colors(cv2.blur(pixels, (3, 3)), laid.shared) for pixels in laid[:2])
    (forward, error), (backward, other_error) = _fit(ours, theirs), _fit(theirs, ours)
    if error <= other_error:
        return laid._replace(first=_recolored(laid.first, forward))
    return laid._replace(second=_recolored(laid.second, backward))


def contrast(pixels: Bytes) -> float:
    """The widest range of any channel, in levels, without the noise."""
    return float(np.ptp(cv2.blur(pixels, (8, 8))[::4, ::4].reshape(-1, 3).T.copy(), axis=1).max())


def colorfulness(pixels: Bytes) -> float:
    """The levels by which its channels differ, but for a few stray pixels."""
    return float(np.quantile(np.ptp(sample_colors(pixels), axis=1), 0.998))


def _terms(colors: Array) -> Floats:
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
    return rule.astype(np.float32), float(
        np.minimum(errors, 4 * FIT_ERROR).mean() / (target.std(axis=0).max() + 1)
    )


def _recolored(pixels: Bytes, rule: Floats) -> Bytes:
    colors = pixels.reshape(-1, 3)
    result = np.empty_like(colors)
    for start in range(0, len(colors), 1 << 14):
        part = colors[start : start + (1 << 14)]
        result[start : start + len(part)] = (part + _terms(part).T @ rule + 0.5).clip(0, 255)
    return result.reshape(pixels.shape)

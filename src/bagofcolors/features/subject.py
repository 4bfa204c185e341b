"""The colours of a picture's subject, as against its backdrop."""

from functools import lru_cache

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats, Integers
from bagofcolors.features.histogram import count_labels
from bagofcolors.features.palette import Palette

RIM = 0.06
SMOOTHING = 8.0  # in Lab: a backdrop's shadows and highlights are backdrop too


def subject_counts(labels: Integers, palette: Palette, alpha: Bytes | None) -> Floats:
    """Counts in which a colour is discounted as far as it is as common at the rim as overall."""
    counts = count_labels(labels, len(palette), alpha)
    height, width = labels.shape
    top, left = round(RIM * height), round(RIM * width)
    inner = np.s_[top : height - top, left : width - left]
    rim = counts - count_labels(labels[inner], len(palette), None if alpha is None else alpha[inner])
    rim_share = rim / max(labels.size - labels[inner].size, 1)
    blur = _blur(palette)
    backdrop = np.einsum("ij,j", blur, rim_share) / (np.einsum("ij,j", blur, counts / labels.size) + 1e-9)
    subject = counts * np.maximum(0, 1 - backdrop)
    # Where nothing stands out from the rim, the whole picture is the subject.
    if subject.sum() < 0.02 * counts.sum():
        return counts
    return np.asarray(subject * counts.sum() / subject.sum(), np.float32)


@lru_cache(maxsize=4)
def _blur(palette: Palette) -> Floats:
    return np.asarray(np.exp(-np.minimum(0.5 * (palette.distances / SMOOTHING) ** 2, 30)), np.float32)

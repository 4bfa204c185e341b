"""Palette counts to the global signature."""

import numpy as np

from bagofcolors.core.arrays import Array, Floats
from bagofcolors.core.errors import UsageError
from bagofcolors.core.options import Norm, Weighting


def color_idf(counts: Array) -> Floats:
    """ln(images / images in which the colour occurs) for (images, colours) `counts`, kept above zero."""
    return np.asarray(np.log((len(counts) + 2) / (np.count_nonzero(counts, axis=0) + 1)), np.float32)


def color_signature(counts: Array, weighting: Weighting | None = None, idf: Floats | None = None) -> Floats:
    """Turn palette counts into global signatures.

    Args:
        counts: One histogram, or a row for each image.
        weighting: The power law, clipping, idf and norm to apply.
        idf: Each colour's weight, from `color_idf`. Only a weighting that uses idf needs it.
    """
    weighting = weighting or Weighting()
    if weighting.idf != "none" and idf is None:
        raise UsageError("This weighting needs idf: pass color_idf(counts of a collection).")
    values: Floats = np.asarray(counts, np.float32)
    if idf is not None and weighting.idf == "first":
        values = values * idf
    values = _normalise(values**weighting.power, weighting.norm)
    if weighting.clip:
        values = _normalise(np.minimum(values, values.shape[-1] ** -0.5), weighting.norm)
    if idf is not None and weighting.idf == "last":
        values = _normalise(values * idf, weighting.norm)
    return values


def _normalise(values: Floats, norm: Norm) -> Floats:
    lengths = values.sum(axis=-1) if norm == "l1" else np.sqrt((values * values).sum(axis=-1))
    return np.asarray(values / np.maximum(lengths, 1e-30)[..., None], np.float32)

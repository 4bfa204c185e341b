"""The 8-bit copy of a global signature, which the default search scans."""

import numpy as np

from bagofcolors.arrays import Bytes, Floats

GROUP = 8  # neighbouring palette colours in one sum
SUM_STEP = 2
PADDING = 32  # rows are padded to whole blocks of the scan


def code_levels(signatures: Floats) -> Floats:
    """Signatures in units of one code step, before rounding. 255 is twice the clipping threshold."""
    shares = signatures / np.maximum(signatures.sum(axis=-1, keepdims=True), 1e-30)
    return np.asarray(shares * 128 * signatures.shape[-1] ** 0.5, np.float32)


def color_codes(signatures: Floats, as_query: bool = False) -> tuple[Bytes, Bytes]:
    """Codes for (n, colours) signatures, and the sums of their groups.

    Stored sums round up and a query's round down, so that they never overstate what a row lacks.
    """
    codes = _padded(np.rint(code_levels(signatures)))
    sums = codes.reshape(len(codes), -1, GROUP).sum(axis=2) / SUM_STEP
    return codes, _padded(np.floor(sums) if as_query else np.ceil(sums))


def _padded(values: Floats) -> Bytes:
    result = np.zeros((len(values), -(-values.shape[1] // PADDING) * PADDING), np.uint8)
    result[:, : values.shape[1]] = np.minimum(values, 255)
    return result

"""The 8-bit copy of a global signature, which the default search scans."""

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats

PADDING = 32  # rows are padded to whole blocks of the scan


def code_levels(signatures: Floats) -> Floats:
    """Signatures in units of one code step, before rounding. 255 is twice the clipping threshold."""
    shares = signatures / np.maximum(signatures.sum(axis=-1, keepdims=True), 1e-30)
    return np.asarray(shares * 128 * signatures.shape[-1] ** 0.5, np.float32)


def color_codes(signatures: Floats) -> tuple[Bytes, Bytes]:
    """Codes for (n, colours) signatures, a row each; and the sums of each two neighbours, a column each."""
    count, colors = signatures.shape
    codes = np.zeros((count, -(-colors // PADDING) * PADDING), np.uint8)
    codes[:, :colors] = np.minimum(np.rint(code_levels(signatures)), 255)
    sums = np.minimum(codes[:, 0::2].astype(np.uint16) + codes[:, 1::2], 255)
    return codes, np.ascontiguousarray(sums.T, np.uint8)

"""The colour to show through a picture's transparent parts: white, unless that would hide the picture."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

AREA = 16384  # pixels to judge by: no more than any caller decodes, so that all get the same answer
_FAINTEST_INK = 25  # levels below white; the outline of paler ink starts to vanish on a white ground


def choose(image: Image.Image) -> str:
    """Black if white would hide more outline than all the detail that it shows. For an LA or RGBA image.

    So white lettering gets black, while a white window with round corners, or the cut-out photo of a
    pale shirt, stays on the white that its flattened copies have.
    """
    grey, alpha = np.moveaxis(np.asarray(image.convert("LA"), np.float32), 2, 0)
    shown = _edges((255 - grey) * alpha / 255)
    hidden = np.maximum(_edges(alpha) - shown * (255 / _FAINTEST_INK), 0)
    return "black" if hidden.sum() > shown.sum() else "white"


def _edges(plane: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.concatenate([np.abs(np.diff(plane, axis=axis)).ravel() for axis in (0, 1)])

"""A small colour picture of an image, which stands in for its pixels once they are gone."""

import io

import numpy as np
from PIL import Image, WebPImagePlugin

from bagofcolors.core.arrays import Bytes

AREA = 128 * 96  # pixels; twice as many tell pictures apart hardly better
QUALITY, EFFORT = 60, 2  # of WebP: about 1.7 kB, in a twenty-fifth of the time that keypoints take


def encode_preview(pixels: Bytes) -> bytes:
    """A WebP file of the whole picture, in its own shape."""
    image = Image.fromarray(pixels)
    if (factor := (AREA / (image.width * image.height)) ** 0.5) < 1:
        width, height = (min(max(round(side * factor), 1), AREA) for side in image.size)
        image = image.resize((width, height), Image.Resampling.BICUBIC)
    file = io.BytesIO()
    image.save(file, WebPImagePlugin.WebPImageFile.format, quality=QUALITY, method=EFFORT)
    return file.getvalue()


def decode_preview(preview: bytes, grey: Bytes, size: tuple[int, int]) -> Bytes:
    """As RGB. With no preview, or a damaged one, the grey picture is given the shape of that size."""
    try:
        return np.asarray(Image.open(io.BytesIO(preview), formats=["WEBP"]).convert("RGB"))
    except (OSError, Image.DecompressionBombError):
        shape = min(max(size[0] / size[1], 1 / len(grey)), len(grey))
        width, height = (round(len(grey) * max(ratio, 1)) for ratio in (shape, 1 / shape))
        return np.asarray(
            Image.fromarray(grey).resize((width, height), Image.Resampling.BICUBIC).convert("RGB")
        )

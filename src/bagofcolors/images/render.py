"""Cut, shrink, turn and colour a decoded frame: in that order, so that each step has the least to do."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bagofcolors.images import backdrop, geometry, hdr
from bagofcolors.images.depth import image_from_array
from bagofcolors.images.frame import Frame
from bagofcolors.images.geometry import Box
from bagofcolors.images.profiles import to_srgb

OPAQUE = 254  # the least alpha that hides nothing: editors and picture generators round to it


def render(frame: Frame, box: Box, area: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8] | None]:
    """The sRGB pixels of an upright box, over a backdrop, and their alpha unless all are opaque."""
    stored = geometry.stored_box(box, frame.size, frame.orientation)
    image = shrunk = _cut_and_shrink(frame, stored, area)
    if frame.orientation in geometry.TURNS:
        image = image.transpose(geometry.TURNS[frame.orientation])
    if image.mode not in ("LA", "RGBA"):
        return np.array(_in_srgb(image, frame)), None
    alpha = image.getchannel("A")
    image = _in_srgb(image.convert(image.mode.removesuffix("A")), frame)
    if not any(alpha.histogram()[:OPAQUE]):
        return np.array(image), None
    # The whole picture decides, so that a region of it, or a tiny copy, looks as it does.
    whole = 0, 0, *frame.size
    if stored == whole and area >= backdrop.AREA:
        sample = shrunk.resize(geometry.fit(shrunk.size, backdrop.AREA), Image.Resampling.BICUBIC)
    else:
        sample = _cut_and_shrink(frame, whole, backdrop.AREA)
    ground = Image.new("RGB", image.size, backdrop.choose(sample))
    return np.array(Image.composite(image, ground, alpha)), np.array(alpha)


def _in_srgb(image: Image.Image, frame: Frame) -> Image.Image:
    if codes := frame.hdr:
        primaries, transfer = codes
        return Image.fromarray(hdr.tone_map(np.asarray(image.convert("RGB")), transfer, primaries))
    return to_srgb(image, frame.profile)


def _cut_and_shrink(frame: Frame, box: Box, area: int) -> Image.Image:
    image = frame.image
    if _is_deep(image):
        image = _deep_to_8_bits(image)  # before the cut, as the levels depend on the whole picture

    x, y, w, h = box
    (width, height), (across, down) = frame.size, frame.extent
    left, right = x * across / width, (x + w) * across / width
    top, bottom = y * down / height, (y + h) * down / height
    x0, y0, x1, y1 = int(left), int(top), math.ceil(right), math.ceil(bottom)
    if (x1 - x0, y1 - y0) != image.size:
        # This is `crop` without Pillow's process-wide pixel limit.
        image = image.resize((x1 - x0, y1 - y0), Image.Resampling.NEAREST, (x0, y0, x1, y1))

    image = blendable(image)
    if image.width * image.height <= area:
        return image
    size = geometry.fit((w, h), area)
    # Averaging whole blocks first leaves the costly filter few pixels. Pillow weights colours by alpha.
    inner = (left - x0, top - y0, right - x0, bottom - y0)
    return image.resize(size, Image.Resampling.BICUBIC, inner, reducing_gap=1.0)


def _is_deep(image: Image.Image) -> bool:
    return image.mode == "F" or image.mode.startswith("I")


def _deep_to_8_bits(image: Image.Image) -> Image.Image:
    samples = np.asarray(image)
    grey = image_from_array(samples)
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(samples != image.info["transparency"]))
    return grey


def blendable(image: Image.Image) -> Image.Image:
    """The image in a mode whose values can be averaged, and which its profile still describes."""
    if _is_deep(image):
        return _deep_to_8_bits(image)
    if image.mode in ("CMYK", "LAB"):
        return image
    mode = "L" if image.mode in ("1", "L", "LA", "La") else "RGB"
    if image.has_transparency_data:
        mode += "A"
    return image if image.mode == mode else image.convert(mode)

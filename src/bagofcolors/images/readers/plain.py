"""Formats that Pillow reads with no help, and pictures that are in memory already."""

import os
import sys
import threading
from importlib import import_module
from typing import IO, Any

from numpy.typing import NDArray
from PIL import Image

from bagofcolors.containers.ifd import Tags
from bagofcolors.core.errors import ImageError
from bagofcolors.images.depth import image_from_array
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.profiles import profile_for_exif

BYTES_PER_PIXEL = 12  # Pillow's four, a copy in another mode, and a copy weighted by alpha

# Pillow's plugin, and the bytes that it takes for each pixel.
_PLUGINS = {
    "BMP": ("Bmp", BYTES_PER_PIXEL),
    "GIF": ("Gif", BYTES_PER_PIXEL),
    "JPEG 2000": ("Jpeg2K", 24),
    "PPM": ("Ppm", BYTES_PER_PIXEL),
}
_loading = threading.Lock()


def _renew_lock() -> None:
    global _loading
    _loading = threading.Lock()


if sys.platform != "win32":  # the child of a fork has no thread that would release it
    os.register_at_fork(after_in_child=_renew_lock)


def read(file: IO[bytes], request: Request, name: str) -> Frame:
    plugin, bytes_per_pixel = _PLUGINS[name]
    # Image.open would apply Pillow's process-wide pixel limit, and may import every plugin.
    image = getattr(import_module(f"PIL.{plugin}ImagePlugin"), f"{plugin}ImageFile")(file)
    request.admit(image.size, bytes_per_pixel)
    image.load()
    return frame_of(image)


def from_image(image: Image.Image, request: Request) -> Frame:
    if not image.width or not image.height:
        raise ImageError("The picture has no pixels.")
    request.admit(image.size, BYTES_PER_PIXEL)
    with _loading:  # threads may share an image that has not read its file yet
        image.load()
    return frame_of(image)


def from_array(array: NDArray[Any], request: Request) -> Frame:
    if array.ndim >= 2:
        request.admit((array.shape[1], array.shape[0]), BYTES_PER_PIXEL)
    return frame_of(image_from_array(array))


def frame_of(image: Image.Image) -> Frame:
    """A loaded image, with what its own metadata says."""
    tags = Tags.from_exif(image.info.get("exif"))
    profile = image.info.get("icc_profile")
    if not profile or not isinstance(profile, bytes):
        profile = None if "srgb" in image.info else profile_for_exif(tags)
    return Frame(image, image.size, image.size, tags.orientation(), profile)

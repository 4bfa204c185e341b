"""WebP, and the first frame of an animated one."""

from typing import IO

from PIL import features

from bagofcolors.containers import riff
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.readers.plain import frame_of

_BYTES_PER_PIXEL = 24  # two canvases, the lossless decoder's own, Pillow's bytes and image, and a copy


def read(file: IO[bytes], request: Request) -> Frame:
    from PIL.WebPImagePlugin import WebPImageFile

    request.admit(riff.size(file), _BYTES_PER_PIXEL)  # merely opening it allocates the canvases
    if not features.check_module("webp"):
        raise ImportError("this build of Pillow has no WebP")
    file.seek(0)
    image = WebPImageFile(file)
    image.load()
    return frame_of(image)

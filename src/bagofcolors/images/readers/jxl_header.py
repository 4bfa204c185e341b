"""Ask libjxl for what imagecodecs does not pass on: the size, the depth and the colour profile.

This is the only use of imagecodecs' internals: its module `_jpegxl`, as the way to the library.
"""

import ctypes
import struct
from ctypes import byref, c_size_t, c_void_p
from dataclasses import dataclass
from functools import cache
from importlib import import_module

# From libjxl's decode.h.
_COLOR_ENCODING = 0x100
_PROFILE_OF_DECODED_PIXELS = 1


@dataclass(frozen=True)
class JxlHeader:
    size: tuple[int, int]
    bits: int
    profile: bytes | None


def read_header(data: bytes) -> JxlHeader | None:
    """Read it with the libjxl that imagecodecs links to; None if that is out of reach, as on Windows."""
    libjxl = _library()
    if libjxl is None:
        return None
    decoder = c_void_p(libjxl.JxlDecoderCreate(None))
    if not decoder:
        raise MemoryError
    try:
        libjxl.JxlDecoderSubscribeEvents(decoder, _COLOR_ENCODING)
        libjxl.JxlDecoderSetInput(decoder, data, c_size_t(len(data)))
        if libjxl.JxlDecoderProcessInput(decoder) != _COLOR_ENCODING:
            raise ValueError("libjxl cannot read the header")
        info = ctypes.create_string_buffer(1024)  # a JxlBasicInfo, with room to spare
        libjxl.JxlDecoderGetBasicInfo(decoder, info)
        _, width, height, bits = struct.unpack_from("=4I", info)
        length = c_size_t(0)
        libjxl.JxlDecoderGetICCProfileSize(decoder, _PROFILE_OF_DECODED_PIXELS, byref(length))
        profile = ctypes.create_string_buffer(length.value)
        libjxl.JxlDecoderGetColorAsICCProfile(decoder, _PROFILE_OF_DECODED_PIXELS, profile, length)
        return JxlHeader((width, height), bits, profile.raw)
    finally:
        libjxl.JxlDecoderDestroy(decoder)


@cache
def _library() -> ctypes.CDLL | None:
    try:
        extension = import_module("imagecodecs._jpegxl")
        libjxl = ctypes.CDLL(extension.__file__)  # on Linux and macOS, look-ups reach its dependencies too
        libjxl.JxlDecoderCreate.restype = c_void_p
        # The profile functions took other arguments before 0.9, and may again after 0.x.
        return libjxl if 9_000 <= libjxl.JxlDecoderVersion() < 1_000_000 else None
    except (OSError, AttributeError, ModuleNotFoundError):
        return None

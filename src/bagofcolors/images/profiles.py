"""Convert colours to sRGB through ICC profiles."""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from io import BytesIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bagofcolors.containers.ifd import Tags

# The red, green and blue colorants (XYZ, adapted to D50) of the wide gamuts, by their number in ITU-T H.273.
_COLORANTS = {
    9: ((0.6735, 0.2790, -0.0019), (0.1657, 0.6753, 0.0300), (0.1250, 0.0456, 0.7969)),  # BT.2020
    12: ((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)),  # Display P3
}
_SRGB_COLORANTS = (0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)
_ADOBE_COLORANTS = (0.6097, 0.3111, 0.0195), (0.2053, 0.6257, 0.0609), (0.1492, 0.0632, 0.7446)
_ADOBE_GAMMA = 563 / 256


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An L, RGB, CMYK or LAB image as RGB. A profile that is broken or made for another mode is ignored."""
    if image.mode == "LAB":
        profile = None  # Lab values need no profile to mean a colour
    if (profile or image.mode == "LAB") and (convert := _converter(profile, image.mode)):
        image = convert(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def profile_for_primaries(code: int) -> bytes | None:
    """A profile for files that name their gamut by number."""
    return _profile(_COLORANTS[code]) if code in _COLORANTS else None


def codes_in(profile: bytes | None) -> tuple[int, int]:
    """The primaries and the transfer curve that a profile names by number (ICC.1:2022), or zeros."""
    profile = profile or b""
    table = profile[132 : 132 + 12 * int.from_bytes(profile[128:132])]
    for tag, start, _ in struct.iter_unpack(">4sII", table[: len(table) // 12 * 12]):
        if tag == b"cicp" and start + 10 <= len(profile):
            return profile[start + 8], profile[start + 9]
    return 0, 0


def primaries_to_srgb(code: int) -> NDArray[np.float32]:
    """The matrix for linear light."""
    source, target = (np.transpose(xyz) for xyz in (_COLORANTS.get(code, _SRGB_COLORANTS), _SRGB_COLORANTS))
    return np.linalg.solve(target, source).astype(np.float32)


def profile_for_exif(tags: Tags) -> bytes | None:
    """A profile for files that name their colour space only in EXIF."""
    return _profile(_ADOBE_COLORANTS, _ADOBE_GAMMA) if tags.marks_adobe_rgb() else None


@lru_cache(maxsize=8)
def _profile(colorants: Sequence[Sequence[float]], gamma: float | None = None) -> bytes:
    """sRGB's profile with other colorants, and with `gamma` as its tone curve."""
    from PIL import ImageCms

    profile = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())

    def place(tag: bytes) -> int:
        entry = profile.index(tag)
        return int.from_bytes(profile[entry + 4 : entry + 8])

    for tag, xyz in zip((b"rXYZ", b"gXYZ", b"bXYZ"), colorants, strict=True):
        struct.pack_into(">3i", profile, place(tag) + 8, *(round(value * 65536) for value in xyz))
    if gamma:
        for tag in (b"rTRC", b"gTRC", b"bTRC"):
            struct.pack_into(">4s4xIH", profile, place(tag), b"curv", 1, round(gamma * 256))
    return bytes(profile)


@lru_cache(maxsize=32)
def _converter(profile: bytes | None, mode: str) -> Callable[[Image.Image], Image.Image] | None:
    """None if the profile is unusable or changes nothing."""
    from PIL import ImageCms

    # Threads share the transform, so it must not remember its last pixel.
    flags = ImageCms.Flags.NOCACHE | ImageCms.Flags.BLACKPOINTCOMPENSATION
    if mode == "L":
        flags |= ImageCms.Flags.NOOPTIMIZE  # the optimised form is coarse in the shadows
    try:
        transform = ImageCms.buildTransform(
            ImageCms.ImageCmsProfile(BytesIO(profile)) if profile else ImageCms.createProfile("LAB"),
            ImageCms.createProfile("sRGB"),
            mode,
            "RGB",
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            flags,
        )
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None
    if mode == "L":
        ramp = Image.frombytes("L", (256, 1), bytes(range(256)))
        table = list(transform.apply(ramp).getchannel("G").tobytes())
        return lambda image: image.point(table)
    if mode == "RGB":
        # Most embedded profiles are sRGB under one of its many names.
        probe = np.mgrid[0:256:17, 0:256:17, 0:256:17].T.reshape(1, -1, 3)
        converted = np.asarray(transform.apply(Image.fromarray(probe.astype(np.uint8))))
        if np.abs(converted - probe).max() <= 1:
            return None
    return transform.apply

"""Read a JPEG XL header without libjxl (ISO/IEC 18181-1), for where that is out of reach, as on Windows.

An embedded ICC profile is compressed, and is not read. Only lossless files need it.
"""

import io

from bagofcolors.containers.isobmff import boxes
from bagofcolors.images.geometry import Size
from bagofcolors.images.profiles import described_profile
from bagofcolors.images.readers.jxl_header import Header

# A number is two bits that choose one of four forms, each an offset and the count of bits to add to it.
Forms = tuple[tuple[int, int], ...]
_SIDE: Forms = (1, 9), (1, 13), (1, 18), (1, 30)
_PREVIEW_SIDE: Forms = (1, 6), (65, 8), (321, 10), (1345, 12)
_PREVIEW_EIGHTHS: Forms = (16, 0), (32, 0), (1, 5), (33, 9)
_ENUM: Forms = (0, 0), (1, 0), (2, 4), (18, 6)
_CHROMATICITY: Forms = (0, 19), (1 << 19, 19), (1 << 20, 20), (1 << 21, 21)
_ASPECTS = (1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1)
_ALPHA, _SPOT_COLOUR, _SENSOR = 0, 2, 5  # kinds of extra channel
_RGB, _GREY = 0, 1
_CUSTOM = 2  # white point or primaries
_GAMUTS = {9: 9, 11: 12}  # BT.2020 and P3, to their numbers in ITU-T H.273
_GAMMAS = {8: 1.0, 17: 2.6}  # linear and DCI; other curves are taken for sRGB's
_LONGEST_HEADER = 4096  # bytes


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._rest = int.from_bytes(data, "little")

    def take(self, count: int = 1) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        return value

    def number(self, forms: Forms) -> int:
        offset, count = forms[self.take(2)]
        return offset + self.take(count)


def parse_header(data: bytes) -> Header:
    start = 0
    if not data.startswith(b"\xff\x0a"):
        first = next(box for box in boxes(io.BytesIO(data)) if box.kind in (b"jxlc", b"jxlp"))
        start = first.start + 4 * (first.kind == b"jxlp")
    bits = _Bits(data[start + 2 : start + _LONGEST_HEADER])
    size = _size(bits)
    if bits.take():  # all is as by default
        return Header(size, 8, None)
    if bits.take():
        size = size[::-1] if bits.take(3) >= 4 else size  # the orientation
        _skip_other_sizes_and_animation(bits)
    depth = _depth(bits)
    bits.take()  # whether 16 bits suffice for decoding
    for _ in range(bits.number(((0, 0), (1, 0), (2, 4), (1, 12)))):
        _skip_extra_channel(bits)
    lossy = bool(bits.take())
    return Header(size, depth, _profile(bits, lossy))


def _size(bits: _Bits) -> Size:
    in_eighths = bits.take()

    def side() -> int:
        return 8 * (bits.take(5) + 1) if in_eighths else bits.number(_SIDE)

    height, aspect = side(), bits.take(3)
    return height * _ASPECTS[aspect - 1][0] // _ASPECTS[aspect - 1][1] if aspect else side(), height


def _skip_other_sizes_and_animation(bits: _Bits) -> None:
    if bits.take():
        _size(bits)  # at which to show it
    if bits.take():
        forms = _PREVIEW_EIGHTHS if bits.take() else _PREVIEW_SIDE
        bits.number(forms)
        if not bits.take(3):
            bits.number(forms)
    if bits.take():
        bits.number(((100, 0), (1000, 0), (1, 10), (1, 30)))  # ticks a second, as a fraction
        bits.number(((1, 0), (1001, 0), (1, 8), (1, 10)))
        bits.number(((0, 0), (0, 3), (0, 16), (0, 32)))  # loops
        bits.take()


def _depth(bits: _Bits) -> int:
    if not bits.take():
        return bits.number(((8, 0), (10, 0), (12, 0), (1, 6)))
    depth, _exponent = bits.number(((32, 0), (16, 0), (24, 0), (1, 6))), bits.take(4)
    return depth


def _skip_extra_channel(bits: _Bits) -> None:
    if bits.take():  # plain alpha
        return
    kind = bits.number(_ENUM)
    _depth(bits)
    bits.number(((0, 0), (3, 0), (4, 0), (1, 3)))  # its subsampling
    bits.take(8 * bits.number(((0, 0), (0, 4), (16, 5), (48, 10))))  # its name
    bits.take({_ALPHA: 1, _SPOT_COLOUR: 64}.get(kind, 0))
    if kind == _SENSOR:
        bits.number(((1, 0), (0, 2), (3, 4), (19, 8)))


def _profile(bits: _Bits, lossy: bool) -> bytes | None:
    """That of the pixels which libjxl hands over."""
    if bits.take():  # sRGB
        return None
    embedded, space = bits.take(), bits.number(_ENUM)
    if embedded:  # libjxl cannot convert to it, so it gives a lossy picture in linear light
        return described_profile(None, 1.0, space == _GREY) if lossy else None
    if space not in (_RGB, _GREY):
        return None
    _named_or_custom(bits, 1)  # the white point
    gamut = _GAMUTS.get(_named_or_custom(bits, 3)) if space == _RGB else None
    gamma = 1e7 / bits.take(24) if bits.take() else _GAMMAS.get(bits.number(_ENUM))
    return described_profile(gamut, gamma, space == _GREY)


def _named_or_custom(bits: _Bits, points: int) -> int:
    name = bits.number(_ENUM)
    for _ in range(2 * points if name == _CUSTOM else 0):
        bits.number(_CHROMATICITY)
    return name

"""BMP and Netpbm files, which are little more than a header and rows of pixels."""

import re
import struct
from typing import IO

from bagofcolors.containers import comments, spans
from bagofcolors.containers.contents import Contents
from bagofcolors.containers.spans import read_at

_OLDEST_HEADER = 12  # bytes
_PLAIN_ROWS = (0, 3)  # of BMP's compressions; the others give the length of their data
_GAP = rb"(?:\s|#[^\r\n]*[\r\n])+"
_NETPBM = re.compile(rb"P(?:4%b(\d+)%b(\d+)|[56]%b(\d+)%b(\d+)%b(\d+))\s" % ((_GAP,) * 5))


def survey_bmp(file: IO[bytes], contents: Contents) -> None:
    head = read_at(file, 0, 54)
    start, header = struct.unpack_from("<II", head, 10)
    if header == _OLDEST_HEADER:
        (width, height, bits), compression, length = struct.unpack_from("<HH2xH", head, 18), 0, 0
    else:
        width, height, bits, compression, length, across, down = struct.unpack_from("<ii2xHIIii", head, 18)
        contents.hold_resolution(across, down, 1 / 0.0254)
    if compression in _PLAIN_ROWS:
        length = (width * bits + 31) // 32 * 4 * abs(height)
    if bits == 32 and compression == 0:  # the decoder passes over each fourth byte, where some keep alpha
        fourths = {byte for piece in spans.pieces(file, start, start + length) for byte in set(piece[3::4])}
        if len(fourths) > 1:
            contents.unknown("further channels", spans.digest(file, start))
    masks_and_palette = 16 + (4 << bits if bits <= 8 else 0)
    _note_rows(file, [(0, 14 + header + masks_and_palette), (start, start + length)], contents)


def survey_netpbm(file: IO[bytes], contents: Contents) -> None:
    if not (header := _NETPBM.match(read_at(file, 0, 1 << 16))):
        raise ValueError("pixels that are written as text may have comments among them")
    for comment in re.findall(rb"#([^\r\n]*)", header[0]):
        comments.survey(comment, contents)
    width, height, *white = (int(number) for number in header.groups() if number)
    contents.bits = white[0].bit_length() if white else 1
    samples = width * (3 if header[0].startswith(b"P6") else 1)
    row = samples * (2 if contents.deep else 1) if white else (width + 7) // 8
    _note_rows(file, [(0, header.end() + row * height)], contents)


def _note_rows(file: IO[bytes], claimed: list[spans.Span], contents: Contents) -> None:
    contents.lossless = True
    contents.note_end(claimed[-1][1] <= spans.size_of(file))
    contents.unknown_rest(file, claimed)

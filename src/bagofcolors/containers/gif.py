"""GIF files (GIF89a)."""

import io
from typing import IO

from bagofcolors.containers import comments, xmp
from bagofcolors.containers.contents import Contents

_PICTURE, _EXTENSION, _END = b",", b"!", b";"
_TIMING, _COMMENT, _APPLICATION = b"\xf9", b"\xfe", b"\xff"
_LOOPS = (b"\x0bNETSCAPE2.0\3\1", b"\x0bANIMEXTS1.0\3\1")
# XMP is not cut into pieces. It ends in a ramp that leads any reader of pieces to the block's end.
_XMP, _XMP_RAMP = b"\x0bXMP DataXMP", b"\1" + bytes(range(255, -1, -1)) + b"\0"


def survey(file: IO[bytes], contents: Contents) -> None:
    file.seek(0)
    screen = file.read(13)
    _skip_palette(file, screen[10])
    if screen[12]:
        contents.hold_resolution(64, screen[12] + 15, None)
    contents.frames, plays = 0, 1
    while (kind := file.read(1)) in (_PICTURE, _EXTENSION):
        if kind == _PICTURE:
            contents.frames += 1
            _skip_palette(file, int.from_bytes(file.read(9)[8:]))
            file.read(1)
            _pieces(file)
            continue
        label, pieces = file.read(1), _pieces(file)
        block = b"".join(pieces)
        if label == _COMMENT:
            comments.survey(b"".join(piece[1:] for piece in pieces), contents)
        elif label == _APPLICATION and block.startswith(_LOOPS) and len(block) == 17:
            plays = int.from_bytes(block[14:16], "little")
        elif label == _APPLICATION and block.startswith(_XMP):
            xmp.survey(block.removeprefix(_XMP).removesuffix(_XMP_RAMP), contents)
        elif label != _TIMING and not block.startswith(b"\x0bImageMagick\x0egamma=0.454545\0"):
            contents.unknown("a block of another program's data", label + block)
    if contents.frames > 1:
        contents.hold("a number of times to play", plays)
    contents.note_end(kind == _END)
    contents.unknown_rest(file, [(0, file.tell())])


def _skip_palette(file: IO[bytes], flags: int) -> None:
    if flags & 0x80:
        file.seek(3 << (flags & 7) + 1, io.SEEK_CUR)


def _pieces(file: IO[bytes]) -> list[bytes]:
    """Those of one block, each led by its length. The last is empty."""
    pieces = []
    while length := file.read(1):
        pieces.append(length + file.read(length[0]))
        if not length[0]:
            break
    return pieces

"""Decode a phone's HEIC tile by tile.

Such a file is a grid of small pictures. libheif would join, convert and turn them all at full size, which
takes much of the time and nearly all of the memory. Here each tile is handed to it as a file of its own and
shrunk at once, and tiles outside the region that is asked for are not decoded at all.
"""

import io
import math
import struct
from typing import NamedTuple

from PIL import Image

from bagofcolors.containers.heif import Items
from bagofcolors.core.threads import cores, in_order
from bagofcolors.images import geometry
from bagofcolors.images.frame import Frame, Request
from bagofcolors.images.geometry import Size

_MOST_THREADS = 4  # for one picture; indexing has other pictures to keep further cores busy
_TILE_BYTES_PER_PIXEL = 20
# EXIF's orientation: by whether left and right are first exchanged, and then by anticlockwise quarter turns.
_ORIENTATIONS = {False: (1, 8, 3, 6), True: (2, 5, 4, 7)}
_GEOMETRY = {b"irot", b"imir", b"clap", b"iscl"}


class Grid(NamedTuple):
    size: Size
    tile_size: Size
    columns: int
    tiles: list[int]  # their items, row by row
    orientation: int


def find_grid(items: Items) -> Grid | None:
    """The primary picture's layout, if it is a plain grid: anything rarer is left to libheif."""
    layout, tiles = items.data(items.primary), items.references(b"dimg").get(items.primary, [])
    if items.kinds.get(items.primary) != b"grid" or len(layout) not in (8, 12) or not tiles:
        return None
    rows, columns = layout[2] + 1, layout[3] + 1
    width, height = struct.unpack(">HH" if len(layout) == 8 else ">II", layout[4:])
    properties = [dict(items.properties(tile)) for tile in tiles]
    sizes = {tile.get(b"ispe", b"")[4:] for tile in properties}
    orientation = _orientation(items.properties(items.primary))
    if (
        orientation is None
        or len(tiles) != rows * columns
        or any(items.kinds.get(tile) != b"hvc1" or tile not in items.extents for tile in tiles)
        or any(_GEOMETRY & tile.keys() for tile in properties)
        or list(map(len, sizes)) != [8]
    ):
        return None
    across, down = struct.unpack(">II", sizes.pop())
    covered = 0 < width <= columns * across and 0 < height <= rows * down
    return Grid((width, height), (across, down), columns, tiles, orientation) if covered else None


def read(data: bytes, items: Items, grid: Grid, request: Request) -> Frame:
    import pillow_heif

    (width, height), (across, down) = grid.size, grid.tile_size
    # Only a factor that divides the tiles' sides shrinks them as if they were one picture.
    spare = int(request.shrinkage(grid.size, grid.orientation))
    factor = max(n for n in range(1, min(max(spare, 1), across) + 1) if across % n == down % n == 0)
    threads = 1 if request.alone else min(cores(), _MOST_THREADS)
    in_flight = threads * across * down * _TILE_BYTES_PER_PIXEL
    request.admit(grid.size, 8 / factor**2 + in_flight / (width * height))

    box = geometry.clip(request.region, geometry.upright_size(grid.size, grid.orientation))
    x, y, w, h = geometry.stored_box(box, grid.size, grid.orientation)
    colours = [entry for entry in items.properties(items.primary) if entry[0] == b"colr"]
    wanted = [
        (column * across, row * down, _as_file(data, items, grid.tiles[row * grid.columns + column], colours))
        for row in range(y // down, math.ceil((y + h) / down))
        for column in range(x // across, math.ceil((x + w) / across))
    ]

    def shrunk(placed: tuple[int, int, bytes]) -> Image.Image:
        left, top, file = placed
        tile = pillow_heif.open_heif(io.BytesIO(file), remove_stride=False)[0]
        image = Image.frombytes(tile.mode, tile.size, tile.data, "raw", tile.mode, tile.stride)
        return image.reduce(factor, (0, 0, min(across, width - left), min(down, height - top)))

    canvas = Image.new("RGB", (math.ceil(width / factor), math.ceil(height / factor)))
    for (left, top, _), image in zip(wanted, in_order(shrunk, wanted, threads), strict=True):
        canvas.paste(image, (left // factor, top // factor))
    return Frame(canvas, grid.size, (width / factor, height / factor), grid.orientation)


def _orientation(properties: list[tuple[bytes, bytes]]) -> int | None:
    """What the turns and mirrorings come to; None if the picture is also cropped or scaled."""
    mirrored, turns = False, 0
    for kind, value in properties:
        if kind == b"irot" and value:
            turns += value[0]
        elif kind == b"imir" and value:  # 1 exchanges left and right, and 0 top and bottom
            mirrored, turns = not mirrored, (0 if value[0] & 1 else 2) - turns
        elif kind in _GEOMETRY:
            return None
    return _ORIENTATIONS[mirrored][turns % 4]


def _as_file(data: bytes, items: Items, tile: int, colours: list[tuple[bytes, bytes]]) -> bytes:
    """A HEIF file whose only picture is this tile. The grid's `colours` apply if the tile states none."""
    coded = b"".join(data[start : start + length] for start, length in items.extents[tile])
    own = items.properties(tile)
    matrices = [(kind, value) for kind, value in own + colours if kind == b"colr" and value[:4] == b"nclx"]
    properties = [entry for entry in own if entry[0] in (b"hvcC", b"ispe")] + matrices[:1]
    numbers = bytes(range(1, len(properties) + 1))
    start = _box(b"ftyp", b"heic\0\0\0\0mif1heic")

    def table(offset: int) -> bytes:
        return _box(
            b"meta",
            bytes(4),
            _box(b"hdlr", bytes(8), b"pict", bytes(13)),
            _box(b"pitm", struct.pack(">4xH", 1)),
            _box(b"iinf", struct.pack(">4xH", 1), _box(b"infe", struct.pack(">B3xH2x4sx", 2, 1, b"hvc1"))),
            _box(b"iloc", struct.pack(">4xBxHH2xHII", 0x44, 1, 1, 1, offset, len(coded))),
            _box(
                b"iprp",
                _box(b"ipco", *(_box(kind, value) for kind, value in properties)),
                _box(b"ipma", struct.pack(">4xIHB", 1, 1, len(numbers)), numbers),
            ),
        )

    return start + table(len(start) + len(table(0)) + 8) + _box(b"mdat", coded)


def _box(kind: bytes, *parts: bytes) -> bytes:
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)

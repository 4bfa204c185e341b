"""Telling a page or a collage from a photo, and finding the parts of it that may be photos."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bagofcolors.core.arrays import Array, Bytes, Flags, Floats, Integers
from bagofcolors.features.description import Description

Box = tuple[int, int, int, int]  # x, y, width and height


@dataclass(frozen=True)
class LayoutRules:
    # Documents, screens and products on a plain ground are mostly two flat colours.
    papers: int = 2
    paper_tolerance: int = 7  # levels
    paper_share: float = 0.55

    # A page has a plain ground, and things on it with sharp edges that are exactly level and upright.
    ground_share: float = 0.1  # of the working picture lies flat at one grey level; a wall's noise never does
    edge_step: int = 12  # grey levels
    edge_length: int = 24  # pixels of the working picture
    edges: int = 2  # in each direction
    # A collage has seams in both directions: lines with this many times the contrast of those beside them.
    seam_contrast: float = 3.0
    outline_contrast: float = 2.0  # less will do where it is known where the seam should run

    # The ground shows through text, but not through a photo.
    flat_share: float = 0.04  # of the page; a grey level that lies flat over so much is one of its grounds
    ground_reach: int = 3  # grey levels to either side that are ground too
    cell: int = 16  # pixels
    showing_through: float = 0.3  # of a cell or a line of pixels, at most, within a photo
    least_side: int = 64  # pixels
    most_parts: int = 32  # the largest are kept

    # A large part may be several photos that touch, so it is also cut into overlapping tiles.
    tile_area: int = 768 * 432
    stride: float = 0.76  # of a tile, so that most of any photo lies within one


RULES = LayoutRules()
_PICKS = np.sort(np.random.default_rng(0).random(1024))  # the pixels that stand for a picture's colours


def is_page(pixels: Bytes) -> bool:
    """Whether it is mostly paper, as documents, screens and products on a plain ground are."""
    import cv2

    return flat_share(sample_colors(cv2.blur(pixels, (2, 2))), RULES.papers) >= RULES.paper_share


def ground_share(image: Description) -> float:
    """The same from the index alone: the share of the commonest colour, which is little of a photo."""
    return float(image.true_counts.max() / max(image.true_counts.sum(), 1))


def sample_colors(pixels: Array, chosen: Flags | None = None) -> Floats:
    places = np.flatnonzero(chosen) if chosen is not None else None
    count = pixels.shape[0] * pixels.shape[1] if places is None else len(places)
    picks = (_PICKS * count).astype(np.intp)
    return pixels.reshape(-1, 3)[picks if places is None else places[picks]].astype(np.float32)


def flat_share(colors: Floats, count: int) -> float:
    """The share of these colours that are one of the `count` commonest."""
    rest = colors.T.copy()
    for _ in range(count):
        if not rest.size:
            break
        bins = np.array([1024, 32, 1]) @ (rest // 8).astype(np.intp)
        commonest = rest[:, bins == np.bincount(bins).argmax()].mean(axis=1, keepdims=True)
        rest = rest[:, np.abs(rest - commonest).max(axis=0) > RULES.paper_tolerance]
    return float(1 - rest.shape[1] / len(colors))


def has_seam_along(pixels: Bytes, outline: Floats) -> bool:
    """Whether a straight edge runs along most sides of an outline, in pixels, as around a pasted picture."""
    offsets = np.array([-7.5, -4.5, -1.5, 1.5, 4.5, 7.5])
    seams = []
    for start, end in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        normal = (end - start)[::-1] * [1, -1] / max(np.hypot(*(end - start)), 1)
        at = np.linspace(start, end, 200)[:, None] + offsets[:, None] * normal
        at = at[((at >= 0) & (at <= np.subtract(pixels.shape[1::-1], 1))).all(axis=(1, 2))]
        if len(at) >= 50:
            x, y = np.rint(at).astype(np.intp).T
            steps = np.median(np.abs(np.diff(pixels[y, x].astype(np.int16), axis=0)).max(axis=2), axis=1)
            seams.append(steps[2] > RULES.outline_contrast * (np.delete(steps, 2).mean() + 1))
    return 2 * sum(seams) > len(seams)


def looks_like_page(pixels: Bytes) -> bool:
    """Or like a collage."""
    grey = pixels[..., 1].astype(np.int16)
    if min(grey.shape) <= 2 * RULES.edge_length:
        return False
    plain = _flat_shares(grey[::2, ::2]).max() >= RULES.ground_share
    if plain and all(_count_edges(lines) >= RULES.edges for lines in (grey, grey.T)):
        return True
    return _has_seam(grey) and _has_seam(grey.T)


def find_parts(pixels: Bytes) -> list[Box]:
    """Each stretch of a page that hides its ground, and tiles of the large ones."""
    import cv2  # slow to import, and only a page needs it

    ground, cell = _ground(np.asarray(Image.fromarray(pixels).convert("L"))), RULES.cell
    rows, columns = (side // cell for side in ground.shape)
    shares = ground[: rows * cell, : columns * cell].reshape(rows, cell, columns, cell).mean(axis=(1, 3))
    _, _, found, _ = cv2.connectedComponentsWithStats(
        (shares <= RULES.showing_through).view(np.uint8), connectivity=4
    )
    boxes: list[Box] = []
    for left, top, width, height, _ in sorted(found[1:].tolist(), key=lambda one: -one[4]):
        if min(width, height) * cell < RULES.least_side:
            continue
        x, y, right, bottom = left * cell, top * cell, (left + width) * cell, (top + height) * cell
        x, right = _extent(ground[y:bottom].mean(axis=0), x, right)
        y, bottom = _extent(ground[:, x:right].mean(axis=1), y, bottom)
        boxes.append((x, y, right - x, bottom - y))
    tiles = [tile for box in boxes for tile in _tiles(box, min(RULES.tile_area, ground.size // 5))]
    return (boxes + tiles)[: RULES.most_parts]


def _count_edges(grey: Integers) -> int:
    """Of level edges."""
    length = RULES.edge_length
    grey = grey[:, : grey.shape[1] // length * length]
    steps = (np.abs(grey[2:] - grey[:-2]) >= RULES.edge_step).reshape(len(grey) - 2, -1, length)
    whole = np.asarray(steps.all(axis=2))
    return int((whole[1:] & ~whole[:-1]).sum())


def _has_seam(grey: Integers) -> bool:
    contrast = np.abs(grey[2:, ::4] - grey[:-2, ::4]).mean(axis=1, dtype=np.float32) + 1
    return bool((contrast[4:-4] >= RULES.seam_contrast * np.maximum(contrast[:-8], contrast[8:])).any())


def _flat_shares(samples: Integers) -> Floats:
    """For each grey level, the share of the samples that have it, as their neighbours do."""
    corner = samples[:-1, :-1]
    flat = corner[(corner == samples[1:, :-1]) & (corner == samples[:-1, 1:])]
    return np.bincount(flat, minlength=256) / corner.size


def _ground(grey: Bytes) -> Flags:
    grounds = _flat_shares(grey[::4, ::4]) >= RULES.flat_share
    return np.asarray((np.convolve(grounds, np.ones(2 * RULES.ground_reach + 1), "same") > 0)[grey])


def _extent(shares: Floats, start: int, end: int) -> tuple[int, int]:
    """From whole cells to the very pixels, given how much ground each line of pixels has."""
    low, high = max(start - RULES.cell, 0), end + RULES.cell
    lines = np.flatnonzero(shares[low:high] <= RULES.showing_through) + low
    if not len(lines):
        return start, end
    return min(int(lines[0]), start + RULES.cell), max(int(lines[-1]) + 1, end - RULES.cell)


def _tiles(box: Box, area: int) -> Iterator[Box]:
    x, y, width, height = box
    if width * height <= area:
        return
    shape = min(max(width / height, 1 / 2), 2)
    wide, high = min(round((area * shape) ** 0.5), width), min(round((area / shape) ** 0.5), height)
    for top in _starts(height, high):
        for left in _starts(width, wide):
            yield x + left, y + top, wide, high


def _starts(whole: int, part: int) -> list[int]:
    count = 1 + math.ceil((whole - part) / (RULES.stride * part))
    return [round(start) for start in np.linspace(0, whole - part, count)]

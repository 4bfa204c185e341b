"""The palette: the colours that a signature counts (Wengert, Douze and Jégou, 2011)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats, Integers
from bagofcolors.core.errors import UsageError
from bagofcolors.core.lazy import lazy
from bagofcolors.core.options import PaletteKind, Settings
from bagofcolors.features.kmeans import kmeans, nearest
from bagofcolors.features.lab import lab_to_rgb, rgb_to_lab

BLOCK = 16
BLOCKS_ACROSS = 16
MODE_THRESHOLD = 5
TABLE_SIDE = 64


@dataclass(frozen=True, eq=False)
class Palette:
    """Colours in Lab, ordered so that neighbours in the list look alike, and each RGB value's nearest."""

    lab: Floats  # (colours, 3)
    table: Integers  # (64, 64, 64) uint16, indexed by R, G and B without their last two bits

    def __len__(self) -> int:
        return len(self.lab)

    @lazy
    def rgb(self) -> Bytes:
        return lab_to_rgb(self.lab)

    @lazy
    def distances(self) -> Floats:
        """Between every two colours, in Lab."""
        return np.asarray(np.linalg.norm(self.lab[:, None] - self.lab, axis=2))


def learn_palette(
    images: Iterable[Bytes], colors: int = 256, kind: PaletteKind = "lab", seed: int = 0
) -> Palette:
    """Learn a palette of so many `colors` from `images`, which are (height, width, 3) uint8 RGB arrays.

    The `kind` says whether the colours are clustered in `lab` or in `rgb`, or form a regular `grid` in
    Lab. The same `seed` gives the same palette.
    """
    Settings(colors=colors, palette=kind, color_bits=0)  # refuses what training would refuse
    random = np.random.default_rng(seed)
    samples = [np.empty((0, 3), np.uint8), *(block_colors(image, random) for image in images)]
    return cluster_colors(np.concatenate(samples), colors, kind, seed)


def block_colors(image: Bytes, random: np.random.Generator) -> Bytes:
    """The most frequent colour of each of 256 blocks; a random pixel where none occurs five times."""
    from PIL import Image

    require_rgb(image)
    side = BLOCK * BLOCKS_ACROSS
    pixels = np.asarray(Image.fromarray(image).resize((side, side), Image.Resampling.BILINEAR))
    blocks = (
        pixels.reshape(BLOCKS_ACROSS, BLOCK, BLOCKS_ACROSS, BLOCK, 3).swapaxes(1, 2).reshape(-1, BLOCK**2, 3)
    )
    codes = np.sort(blocks.astype(np.int32) @ np.array([1 << 16, 1 << 8, 1], np.int32), axis=1)
    places = np.arange(BLOCK**2)
    run_starts = np.maximum.accumulate(np.where(np.diff(codes, axis=1, prepend=-1) != 0, places, 0), axis=1)
    runs = places - run_starts + 1
    picks = np.where(
        runs.max(axis=1) >= MODE_THRESHOLD, runs.argmax(axis=1), random.integers(BLOCK**2, size=len(runs))
    )
    chosen = codes[np.arange(len(codes)), picks]
    return np.asarray((chosen[:, None] >> np.array([16, 8, 0])) & 255, np.uint8)


def require_rgb(image: Bytes) -> None:
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise UsageError(
            f"An image must be a (height, width, 3) uint8 array, not {image.shape} {image.dtype}."
        )


def cluster_colors(samples: Bytes, colors: int, kind: PaletteKind, seed: int) -> Palette:
    """A palette from (n, 3) RGB samples, which a grid ignores."""
    levels = np.arange(TABLE_SIDE) * 4 + 1.5
    cube = np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), axis=-1).reshape(-1, 3)
    if kind == "grid":
        side = round(colors ** (1 / 3))
        steps = (np.arange(side) + 0.5) / side
        lab = np.stack(np.meshgrid(steps * 100, steps * 256 - 128, steps * 256 - 128), axis=-1).reshape(-1, 3)
        table = nearest(rgb_to_lab(cube), lab)
    elif len(samples) < colors:
        raise UsageError(
            f"A palette of {colors} colours needs at least {-(-colors // BLOCKS_ACROSS**2)} photos."
        )
    elif kind == "rgb":
        centres = kmeans(samples, colors, seed)
        lab, table = rgb_to_lab(centres), nearest(cube, centres)
    else:
        lab = kmeans(rgb_to_lab(samples), colors, seed)
        table = nearest(rgb_to_lab(cube), lab)
    order = _neighbourly_order(lab, np.arange(colors))
    table = np.argsort(order)[table].astype(np.uint16).reshape((TABLE_SIDE,) * 3)
    return Palette(lab[order].astype(np.float32), table)


def _neighbourly_order(lab: Floats, members: Integers) -> Integers:
    """Halve along the widest direction, again and again. The colour scan sums runs of neighbours."""
    if len(members) <= 2:
        return members
    centred = lab[members] - lab[members].mean(axis=0)
    widest = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    halves = np.array_split(members[np.argsort(centred @ widest, kind="stable")], 2)
    return np.concatenate([_neighbourly_order(lab, half) for half in halves])

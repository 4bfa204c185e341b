"""The pictures of docs/method.md: python -m benchmarks.paper.illustrations CLOTHES_FOLDER docs/images"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from PIL import Image, ImageOps
from skimage import data

from bagofcolors import Index, Model, color_histogram, local_signature
from bagofcolors.core.arrays import Array
from bagofcolors.features import histogram
from bagofcolors.features.hamming import BITS, DISC_RADIUS
from bagofcolors.features.palette import BLOCKS_ACROSS, block_colors

from .plots import save


def show(axes: Axes, pixels: Array, title: str) -> None:
    axes.imshow(pixels, interpolation="nearest" if len(pixels) < 200 else "antialiased")
    axes.set_title(title, fontsize="medium")
    axes.set_axis_off()


def palette_figure(model: Model) -> Figure:
    photo, figure = data.astronaut(), Figure((7, 2.6), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    show(left, photo, "A photo")
    blocks = block_colors(photo, np.random.default_rng(0))
    show(middle, blocks.reshape(BLOCKS_ACROSS, BLOCKS_ACROSS, 3), "One colour from each block")
    show(right, model.palette.rgb.reshape(16, -1, 3), "The palette, from many photos")
    return figure


def signature_figure(model: Model) -> Figure:
    photo, palette = data.coffee(), model.palette
    figure = Figure((8, 3.8), layout="constrained")
    (original, counted), (labelled, weighted) = figure.subplots(2, 2, width_ratios=[1, 2.2])
    small, counts = histogram.shrink(photo), color_histogram(photo, palette)
    show(original, photo, "A photo")
    labels = histogram.label_pixels(small, palette, histogram.stretch_gains(small))
    show(labelled, palette.rgb[labels], "Small, in palette colours")
    for axes, shares, title in (
        (counted, counts / counts.sum(), "Histogram: each colour's share of the pixels"),
        (weighted, model.weigh(counts), "Signature: after idf, square root and clipping"),
    ):
        axes.bar(range(len(palette)), shares, 1, color=palette.rgb / 255)
        axes.set(xticks=[], xlim=(-1, len(palette)), ylim=(0, 1.05 * counts.max() / counts.sum()))
        axes.set_title(title, fontsize="medium")
    return figure


def local_figure(model: Model) -> Figure:
    """One keypoint in three pictures: colour bits tell apart what grey SIFT finds the same."""
    photo = Image.fromarray(data.astronaut())
    brightness, *chroma = photo.convert("YCbCr").split()
    pictures = {
        "A photo": photo,
        "Turned": photo.rotate(25, Image.Resampling.BICUBIC),
        "Recoloured": Image.merge("YCbCr", [brightness, *map(ImageOps.invert, chroma)]).convert("RGB"),
    }
    found = [local_signature(picture, model) for picture in pictures.values()]
    figure = Figure((8, 3.5), layout="constrained")
    panels = figure.subplots(2, 3, height_ratios=[8, 1]).T
    keys = _shared_keypoint(found)
    bits = [
        (each[2][key] >> np.arange(BITS, dtype=np.uint64)) & 1 for each, key in zip(found, keys, strict=True)
    ]
    split = BITS - model.settings.color_bits
    for n, ((title, picture), (above, below)) in enumerate(zip(pictures.items(), panels, strict=True)):
        show(above, np.asarray(picture), title)
        x, y, sigma, _ = found[n][0][keys[n]]
        above.add_patch(Circle((x, y), DISC_RADIUS * sigma, fill=False, color="yellow", linewidth=2))
        differing = bits[n] != bits[0]
        cells = np.where(differing[:, None], [0.9, 0.1, 0.1], np.where(bits[n][:, None], 0.3, [0.9] * 3))
        note = f"{differing[:split].sum()} SIFT and {differing[split:].sum()} colour bits differ"
        show(
            below,
            cells[None].repeat(5, axis=0),
            note if n else f"{split} SIFT bits | {BITS - split} colour bits",
        )
        below.axvline(split - 0.5, color="tab:blue", linewidth=2)
    return figure


def _shared_keypoint(found: list[tuple[Array, Array, Array]]) -> list[int]:
    """The rows of the first sizeable keypoint on the orange suit whose word occurs once in every picture."""
    keypoints, words, _ = found[0]
    x, y, sigma, _ = keypoints.T
    for word in words[(sigma > 4) & (x > 60) & (x < 260) & (y > 270) & (y < 430)]:
        rows = [np.flatnonzero(each[1] == word) for each in found]
        if all(len(own) == 1 for own in rows):
            return [own[0] for own in rows]
    raise LookupError("no keypoint there survives both changes")


def search_figure(clothes: Path) -> Figure:
    figure = Figure((8, 3.2), layout="constrained")
    with tempfile.TemporaryDirectory() as place, Index.open(place, create=True, features="color") as index:
        index.add(clothes)
        for panels, name in zip(figure.subplots(2, 6), ("006.jpg", "003.jpg"), strict=True):
            for n, (axes, hit) in enumerate(zip(panels, index.search(clothes / name, 6), strict=True)):
                with Image.open(hit.path) as image:
                    square = np.asarray(ImageOps.pad(image, (256, 256), color="white"))
                show(axes, square, f"{hit.score:.2f}" if n else "Query")
    return figure


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clothes", type=Path)
    parser.add_argument("out", type=Path)
    arguments, model = parser.parse_args(), Model.load()
    for name, figure in (
        ("palette", palette_figure(model)),
        ("signature", signature_figure(model)),
        ("local", local_figure(model)),
        ("search", search_figure(arguments.clothes)),
    ):
        save(figure, arguments.out / f"method-{name}.png", exact=name == "palette")

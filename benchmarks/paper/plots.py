"""Results as small pictures."""

from collections.abc import Mapping
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from bagofcolors import Palette

from .results import SETS, Row

TITLES = SETS | {"ms": "Milliseconds for the top 100 of a million (synthetic)"}


def save(figure: Figure, path: Path, exact: bool = False) -> None:
    """Unless the colours must be `exact` there are 256, which makes a PNG a third of the size."""
    figure.savefig(path, dpi=100)
    if exact:
        return
    with Image.open(path) as image:
        small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
    small.save(path, optimize=True)


def plot(rows: list[Row], heading: str, path: Path) -> None:
    """A panel for each set: curves, or a dot for each variant."""
    curves, names = rows[0].x is not None, list(rows[0].values)
    figure = Figure((4.5 * len(names) + 0.5, 3.2 if curves else 0.8 + 0.28 * len(rows)), layout="constrained")
    for axes, name in zip(
        figure.subplots(1, len(names), sharey=not curves, squeeze=False)[0], names, strict=True
    ):
        if curves:
            _curves(axes, rows, name)
            axes.set_xlabel(heading)
        else:
            axes.plot([fmean(row.values[name]) for row in rows[::-1]], [row.label for row in rows[::-1]], "o")
        axes.set_title(TITLES[name], fontsize="medium")
        axes.grid(color="0.9")
    if curves and len({row.label for row in rows}) > 1:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    save(figure, path)


def _curves(axes: Axes, rows: list[Row], name: str) -> None:
    for label in dict.fromkeys(row.label for row in rows):
        points = [(row.x, fmean(row.values[name])) for row in rows if row.label == label]
        axes.plot(*zip(*points, strict=True), "o-", markersize=4, label=label)
    places = sorted({row.x for row in rows})
    if places[-1] > 100:
        axes.set_xscale("symlog", base=2, linthresh=places[0] or places[1], linscale=0.5)
        axes.set_xlim(axes.xaxis.get_transform().inverted().transform(_padded(axes, places)))
    axes.set_xticks(places, [f"{x:,}" for x in places])
    axes.set_xticks([], minor=True)
    if name not in SETS:
        axes.set_yscale("log")


def _padded(axes: Axes, places: list[int]) -> np.ndarray:
    low, high = axes.xaxis.get_transform().transform([places[0], places[-1]])
    return np.array([low, high]) + (high - low) * np.array([-0.05, 0.05])


def plot_palettes(palettes: Mapping[int, Palette], path: Path) -> None:
    figure = Figure((9.5, 2.6), layout="constrained")
    panels = figure.subplots(len(palettes), height_ratios=[colors // 16 for colors in palettes])
    for axes, (colors, palette) in zip(panels, palettes.items(), strict=True):
        axes.imshow(palette.rgb.reshape(-1, 16, 3), aspect="auto")
        axes.set(xticks=[], yticks=[], ylabel=colors)
    save(figure, path, exact=True)

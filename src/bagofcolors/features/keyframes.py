"""Which parts of a file are worth a row: every page, and the frames at which the colours have moved on."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.core.parts import FilePart
from bagofcolors.features import histogram
from bagofcolors.features.description import GREY_SIDE
from bagofcolors.features.palette import Palette
from bagofcolors.images.decode import Excerpt, decode
from bagofcolors.images.parts import open_reel

GLIMPSE_AREA = 96 * 96


@dataclass(frozen=True)
class Pacing:
    """A change is the share of a picture whose colours are new."""

    stir: int = 8  # grey levels; if no cell of the grey picture differs by more, the scene is still
    # A scene that keeps moving gets a frame this often, in seconds: sooner if its colours drift.
    soonest: float = 2.5
    latest: float = 4.5
    drift: float = 0.2
    cut: float = 0.6  # between one glimpse and the next
    contrast: float = 4.0  # a lesser change is a cut too if it is so many times that before or after it


PACING = Pacing()


class Glimpse(NamedTuple):
    time: float
    colors: Floats  # the share of each colour of the palette, in the left half and in the right
    grey: Integers

    @classmethod
    def of(cls, time: float, source: Image.Image | Excerpt, palette: Palette) -> Self:
        picture = decode(source, GLIMPSE_AREA)
        labels = histogram.label_pixels(picture.pixels, palette).astype(np.intp)
        labels[:, labels.shape[1] // 2 :] += len(palette)
        counts = histogram.count_labels(labels, 2 * len(palette), picture.alpha)
        grey = Image.fromarray(picture.pixels).convert("L").resize((GREY_SIDE,) * 2, Image.Resampling.BOX)
        return cls(time, counts / max(counts.sum(), 1), np.asarray(grey, np.int16))

    def change(self, other: "Glimpse") -> float:
        return float(np.abs(self.colors - other.colors).sum() / 2)


def chosen_parts(path: str, span: int, palette: Palette) -> Generator[tuple[FilePart, Image.Image | Excerpt]]:
    """Of one of the spans that `survey` counts. Use each picture before asking for the next."""
    with open_reel(path) as reel:
        kept = last = None
        last_step = 0.0
        for part, source in reel.sample(span):
            if part.time is None:
                yield part, source
                continue
            glimpse = Glimpse.of(part.time, source, palette)
            step = glimpse.change(last) if last else PACING.drift / PACING.contrast
            if kept is None or _is_new(glimpse, kept, step, last_step):
                kept = glimpse
                yield part, source
            last, last_step = glimpse, step


def _is_new(glimpse: Glimpse, kept: Glimpse, step: float, last_step: float) -> bool:
    """`step` is the change since the glimpse before, and `last_step` the change before that."""
    if np.abs(glimpse.grey - kept.grey).max() <= PACING.stir and glimpse.change(kept) < PACING.drift:
        return False
    drifted = glimpse.change(kept) >= PACING.drift
    cut = step >= PACING.cut or step > PACING.contrast * last_step
    settled = drifted and last_step > PACING.contrast * step  # as after a dissolve
    return cut or settled or glimpse.time - kept.time >= (PACING.soonest if drifted else PACING.latest)

"""Measuring a pair of pictures, by keypoints and then by pixels. Nothing here decides what it means."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.core.lazy import lazy
from bagofcolors.features.description import GREY_SIDE, Description, Features
from bagofcolors.features.places import SCALE_STEPS
from bagofcolors.jit import read_only
from bagofcolors.matching import geometry
from bagofcolors.matching.appearance import Appearance, appearance_of
from bagofcolors.matching.geometry import ORIENTATIONS, Alignment, half_sides
from bagofcolors.matching.layout import ground_share
from bagofcolors.matching.overlay import Overlay, overlay
from bagofcolors.matching.support import Coherence, Coverage, coherence, coverage

MARGIN = 6  # cells at the rim of a grey picture, where captions go
_CELLS = np.arange((GREY_SIDE - 2 * MARGIN) ** 2).reshape(-1, GREY_SIDE - 2 * MARGIN)
# For each orientation, where the cells within that rim come from.
_TURNS = np.array(
    [(_CELLS if m[0, 0] else _CELLS.T)[:: m[1].sum(), :: m[0].sum()].ravel() for m in ORIENTATIONS]
)


class Measurements(NamedTuple):
    """All that is known of two pictures once the first is aligned with the second."""

    alignment: Alignment
    coherence: Coherence
    coverage: Coverage
    overlay: Overlay
    color: float  # the share of their colours that the two have in common
    subject_color: float  # the same, with their backdrops discounted
    ground: float  # the share that the commonest colour fills, in the less plain of the two
    border: float  # how much more of one's outline is a flat border


@dataclass(frozen=True, eq=False)
class Side:
    """One side of a pair: a picture as it is, or mirrored, with what is worked out once for many pairs."""

    image: Description
    mirrored: bool = False
    scale_shift: int = 0  # what its scales, and those of the others, were packed with
    make_preview: Callable[[], bytes] = bytes  # for an image that has none

    @property
    def size(self) -> tuple[int, int]:
        return self.image.width, self.image.height

    @lazy
    def features(self) -> Features:
        return self.image.features.mirrored() if self.mirrored else self.image.features

    @lazy
    def appearance(self) -> Appearance:
        """Never mirrored: a transform does that."""
        return appearance_of(self.image, self.image.preview or self.make_preview())

    @lazy
    def _by_word(self) -> Features:
        return Features(*map(read_only, self.features.by_word()))

    @lazy
    def curvature(self) -> float:
        """Of its grey picture, in levels: several for a photo, and next to none for a gradient."""
        return float(
            max(np.abs(np.diff(self.image.grey.astype(np.int16), 2, axis)).mean() for axis in (0, 1))
        )

    @lazy
    def _middle(self) -> Floats:
        """Of its grey picture, with no mean and a norm of 1."""
        middle = self.image.grey[MARGIN:-MARGIN, MARGIN:-MARGIN].astype(np.float32)
        middle -= middle.sum() / middle.size
        return middle / np.float32(max(np.vdot(middle, middle) ** 0.5, 1e-3))

    @lazy
    def _turned_middles(self) -> Floats:
        return self._middle.take(_TURNS)

    def align_whole(self, other: "Side") -> tuple[float, Floats]:
        """The best of `ORIENTATIONS` for the whole frame, after the grey pictures' correlation under it."""
        correlations = self._turned_middles @ other._middle.ravel()
        best = int(correlations.argmax())
        return float(correlations[best]), ORIENTATIONS[best]

    def align(self, other: "Side") -> tuple[Alignment, Integers]:
        """The best alignment, and all the matches that it was chosen from."""
        pairs = geometry.match(self._by_word, other.features)
        return geometry.align_matches(pairs, self.size, other.size, self.mirrored), pairs

    def guess(self, other: "Side") -> Floats | None:
        """A rough transform from however few matches; None if there is not even one."""
        pairs = geometry.match(self._by_word, other.features)
        return geometry.guess(pairs, self.size, other.size, self.mirrored) if len(pairs) else None

    def measure(self, other: "Side", alignment: Alignment, pairs: Integers) -> Measurements:
        halves = np.array([*half_sides(*self.size), *half_sides(*other.size)])
        ours, theirs, transform = self.appearance.colors, other.appearance.colors, alignment.transform
        if self.mirrored:
            ours, transform = np.ascontiguousarray(ours[:, ::-1]), transform * [-1, 1, 1]
        coherent = coherence(pairs, halves, ours, theirs)
        return Measurements(
            alignment,
            coherent._replace(coarse=max(coherent.coarse - self.scale_shift / SCALE_STEPS, 0)),
            coverage(self.features, other.features, halves, transform, theirs),
            overlay(self.appearance, other.appearance, alignment.transform),
            shared_color(self.image.counts, other.image.counts),
            shared_color(self.image.subject_counts, other.image.subject_counts),
            min(ground_share(self.image), ground_share(other.image)),
            abs(self.appearance.border - other.appearance.border),
        )


def shared_color(first: Integers, second: Integers) -> float:
    """Of two rows of palette counts: from 0 to 1, and about a quarter for unrelated photos."""
    ours, theirs = np.sqrt(first, dtype=np.float32), np.sqrt(second, dtype=np.float32)
    return float(np.minimum(ours / max(ours.sum(), 1), theirs / max(theirs.sum(), 1)).sum())

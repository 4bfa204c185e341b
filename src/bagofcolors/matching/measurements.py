"""Measuring a pair of pictures. Nothing here decides what the figures mean; `verdicts` does."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.features.description import Description, Features
from bagofcolors.features.places import SCALE_STEPS
from bagofcolors.jit import read_only
from bagofcolors.matching import geometry
from bagofcolors.matching.geometry import ORIENTATIONS as ORIENTATIONS
from bagofcolors.matching.geometry import Alignment, half_sides
from bagofcolors.matching.geometry import whole_transform as whole_transform
from bagofcolors.matching.overlay import Overlay, overlay
from bagofcolors.matching.support import Coherence, Coverage, coherence, coverage

Size = tuple[int, int]

MARGIN = 6  # cells at the rim of a grey picture, where captions go
WHOLE_CORRELATION = 0.7  # below it, two whole frames are not worth laying over each other


@dataclass(frozen=True, eq=False)
class Measurements:
    """All that is known of two pictures once the first is aligned with the second."""

    sizes: tuple[Size, Size]
    alignment: Alignment
    coherence: Coherence
    coverage: Coverage
    overlay: Overlay
    color: float  # the share of their colours that the two have in common
    subject_color: float  # the same, with their backdrops discounted
    ground: float  # the share that the commonest colour fills, in the less plain of the two


class Side:
    """A picture as it is, or mirrored, ready to be held against many."""

    def __init__(self, image: Description, mirrored: bool = False, scale_shift: int = 0) -> None:
        """`scale_shift` is what its scales, and those of the others, were packed with."""
        self.image, self.mirrored, self.scale_shift = image, mirrored, scale_shift
        self.size = image.width, image.height

    @cached_property
    def features(self) -> Features:
        return self.image.features.mirrored() if self.mirrored else self.image.features

    @cached_property
    def _by_word(self) -> Features:
        return Features(*map(read_only, self.features.by_word()))

    def align(self, other: Description) -> tuple[Alignment, Integers]:
        """The best alignment, and all the matches that it was chosen from."""
        pairs = geometry.match(self._by_word, other.features)
        return geometry.align_matches(pairs, self.size, (other.width, other.height), self.mirrored), pairs

    def guess(self, other: Description) -> Floats | None:
        """A rough transform from however few matches; None if there is not even one."""
        pairs = geometry.match(self._by_word, other.features)
        return (
            geometry.guess(pairs, self.size, (other.width, other.height), self.mirrored)
            if len(pairs)
            else None
        )

    def measure(self, other: Description, alignment: Alignment, pairs: Integers) -> Measurements:
        image, size = self.image, (other.width, other.height)
        halves = np.array([*half_sides(*self.size), *half_sides(*size)])
        grey, transform = image.grey, alignment.transform
        if self.mirrored:
            grey, transform = grey[:, ::-1], transform * [-1, 1, 1]
        coherent = coherence(pairs, halves, grey, other.grey)
        return Measurements(
            (self.size, size),
            alignment,
            coherent._replace(coarse=max(coherent.coarse - self.scale_shift / SCALE_STEPS, 0)),
            coverage(self.features, other.features, halves, transform),
            overlay(image, other, alignment.transform),
            shared_color(image.counts, other.counts),
            shared_color(image.subject_counts, other.subject_counts),
            min(ground_share(image), ground_share(other)),
        )


def shared_color(first: Integers, second: Integers) -> float:
    """Of two rows of palette counts: from 0 to 1, and about a quarter for unrelated photos."""
    ours, theirs = np.sqrt(first, dtype=np.float32), np.sqrt(second, dtype=np.float32)
    return float(np.minimum(ours / max(ours.sum(), 1), theirs / max(theirs.sum(), 1)).sum())


def ground_share(image: Description) -> float:
    """The share of the commonest colour: most of a document or a screen, and little of a photo."""
    return float(image.true_counts.max() / max(image.true_counts.sum(), 1))


def align_whole(first: Description, second: Description) -> Floats | None:
    """The turn or mirroring of the whole frame under which the grey pictures are alike, if there is one."""
    middle = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    ours, theirs = (image.grey[middle] - image.grey[middle].mean() for image in (first, second))
    best, best_match = None, WHOLE_CORRELATION * np.sqrt((ours * ours).sum() * (theirs * theirs).sum())
    for matrix in ORIENTATIONS:
        x, y = matrix.sum(axis=1)
        if (match := (ours if matrix[0, 0] else ours.T)[::y, ::x].ravel() @ theirs.ravel()) > best_match:
            best, best_match = matrix, match
    if best is None:
        return None
    transform = np.eye(3)
    their_halves = np.array(half_sides(second.width, second.height))
    transform[:2, :2] = best * their_halves[:, None] / half_sides(first.width, first.height)
    return transform

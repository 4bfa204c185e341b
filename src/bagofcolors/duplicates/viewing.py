"""Two files side by side, for a person to judge: how they line up, and where they differ."""

import os
from typing import NamedTuple

import cv2
import numpy as np

from bagofcolors.containers.contents import Contents
from bagofcolors.core.arrays import Flags, Floats
from bagofcolors.core.results import Corners
from bagofcolors.duplicates import edits
from bagofcolors.duplicates.pictures import PictureFile, RecentPictures, is_finer
from bagofcolors.features import extraction
from bagofcolors.features.description import Description
from bagofcolors.features.model import Model
from bagofcolors.matching import alignment, residuals
from bagofcolors.matching.geometry import corners
from bagofcolors.ranking.verdicts import Judge

MOST_BOXES = 200

Box = tuple[float, float, float, float]  # x, y, w, h


class Differences(NamedTuple):
    """In the first picture's upright full-size pixels."""

    corners: Corners | None  # the second's, clockwise from its top left; None if they do not line up
    boxes: tuple[Box, ...]  # the places that differ in more than tone, the largest first


def differences(first: str | os.PathLike[str], second: str | os.PathLike[str]) -> Differences:
    """Line up two picture files as the search for duplicates does. Raises ImageError."""
    model, decoder = Model.load(), RecentPictures()
    pictures = [extraction.read(path, model, True) for path in (first, second)]
    transform = _align(*(extraction.describe(picture, model, True) for picture in pictures))
    if transform is None:
        return Differences(None, ())
    ours, theirs = (
        PictureFile(os.fspath(path), (picture.width, picture.height), Contents(""), decoder)
        for path, picture in zip((first, second), pictures, strict=True)
    )
    swapped = is_finer(ours, theirs, transform)
    studied = (
        edits.study(theirs, ours, np.linalg.inv(transform))
        if swapped
        else edits.study(ours, theirs, transform)
    )
    # From units to the first's pixels, measured from their corner.
    to_first = alignment.to_pixels(pictures[0], ours.size[::-1]) + np.array(
        [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]]
    )
    from_coarse = to_first @ (studied.transform if swapped else np.eye(3))
    from_second = from_coarse if swapped else to_first @ np.linalg.inv(studied.transform)
    boxes = _boxes(studied.changed, from_coarse @ np.linalg.inv(alignment.to_pixels(studied.pictures[0])))
    return Differences(tuple(map(tuple, corners(from_second, theirs.size).round(2).tolist())), boxes)


def _align(first: Description, second: Description) -> Floats | None:
    judgement, size = Judge(first)(second), (first.width, first.height)
    if not judgement.verified:
        return None
    # Two shots may be related by perspective, of which the comparison can use only the affine part.
    points = corners(np.eye(3), size), corners(judgement.transform, size)
    return np.vstack([np.linalg.lstsq(np.c_[points[0], np.ones(4)], points[1])[0].T, [0, 0, 1]])


def _boxes(changed: Flags, matrix: Floats) -> tuple[Box, ...]:
    near = cv2.dilate(changed.view(np.uint8), np.ones((3, 3), np.uint8))
    regions = cv2.connectedComponentsWithStats(near)[2][1:]
    boxes = []
    for x, y, w, h, _ in sorted(regions * residuals.CELL, key=lambda region: -region[4])[:MOST_BOXES]:
        points = np.array([[x, y, 1], [x + w, y, 1], [x + w, y + h, 1], [x, y + h, 1]]) - [0.5, 0.5, 0]
        landed = points @ matrix[:2].T
        (left, top), (width, height) = (
            landed.min(axis=0).round(1).tolist(),
            np.ptp(landed, axis=0).round(1).tolist(),
        )
        boxes.append((left, top, width, height))
    return tuple(boxes)

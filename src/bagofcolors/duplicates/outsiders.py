"""A picture that is in no index, compared with one that a search for it found."""

import numpy as np

from bagofcolors.core.results import Hit
from bagofcolors.duplicates.comparisons import evidence_of_files
from bagofcolors.duplicates.removable import content_loss
from bagofcolors.images.decode import decode
from bagofcolors.matching import geometry

SMALL = 64 * 64  # pixels; only the picture's size is wanted


def likeness(path: str, hit: Hit, holder: str) -> tuple[bool, str | None]:
    """Whether the two are one picture, and a sentence on what the `holder`, a file of the hit, lacks."""
    picture = decode(path, SMALL)
    size, held_size, transform = (picture.width, picture.height), (hit.width, hit.height), np.eye(3)
    if hit.corners:
        half = np.array(geometry.half_sides(*held_size))
        theirs = np.column_stack([(2 * np.array(hit.corners) / held_size - 1) * half, np.ones(4)])
        transform[:2] = np.linalg.lstsq(theirs, geometry.corners(np.eye(3), size), rcond=None)[0].T
    evidence = evidence_of_files((holder, held_size), (path, size), transform)
    if evidence.kinship == "resaved":
        loss = content_loss(evidence)
        return True, loss and loss.replace("the first", "the collection's copy")
    # Two shots of a burst can pass for an edit, so the search must agree. It decides where the files cannot.
    same = hit.match != "view" if evidence.kinship in ("cropped", "edited") else hit.match == "copy"
    return same and evidence.kinship != "different", "The collection has only another version of it."

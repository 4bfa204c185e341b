"""Taking in another index without reading a photo."""

import numpy as np

from bagofcolors.errors import BocError
from bagofcolors.images.walk import lineage
from bagofcolors.store import merging
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.segment import new_name


def require_same_model(folder: IndexFolder, other: IndexFolder) -> None:
    if other.model_id != folder.model_id:
        raise BocError(
            f"{other.path} was made with model {other.model_id} and {folder.path} with {folder.model_id}, so "
            "their signatures do not compare; index the photos of one again with the other's model."
        )


def require_alike(folder: IndexFolder, other: IndexFolder) -> None:
    require_same_model(folder, other)
    if other.local != folder.local:
        raise BocError(
            f"Only one of {other.path} and {folder.path} is colour-only; "
            "run `boc index` on the other's folders instead."
        )


def absorb(folder: IndexFolder, catalog: Catalog, other: IndexFolder) -> int:
    """Return how many images were new or replaced. None is found until all are, in the last commit."""
    with other.reading() as (theirs, snapshot):
        for _, segment, live in snapshot.parts.values():
            rows = [row for row in np.flatnonzero(live).tolist() if not catalog.locate(segment.digest(row))]
            if rows:
                path = folder.segment_path(new_name())
                merging.merge([(segment, np.array(rows))], path)
                with catalog.transaction():
                    catalog.add_segment(path.name, path.stat(), [segment.digest(row) for row in rows])
        with catalog.transaction():
            return _take_files(catalog, theirs) + _take_images(catalog, theirs)


def _take_files(ours: Catalog, theirs: Catalog) -> int:
    """Where both know a path, our entry stays; the next refresh settles which is right."""
    known = ours.roots()
    for root, exclude in theirs.roots().items():
        if root not in known:
            ours.put_root(root, exclude)  # which counts as naming it, should we have removed it
    roots, removed, taken = ours.roots(), ours.removed(), 0
    for path, found, digest, online in theirs.pictures():
        nearest = next((above for above in lineage(path) if above in roots or above in removed), None)
        if nearest not in removed and not ours.digest_of_file(path):
            ours.put_file(path, found, digest, online=online)
            taken += 1
    for path in theirs.removed():
        if path not in roots and not ours.count_under(path):
            ours.keep_out(path, True)
    return taken


def _take_images(ours: Catalog, theirs: Catalog) -> int:
    """As when adding, the same id replaces its entry."""
    taken = 0
    for image, size, digest in theirs.images():
        if ours.digest_of_image(image) != digest:
            ours.put_image(image, size, digest)
            taken += 1
    return taken

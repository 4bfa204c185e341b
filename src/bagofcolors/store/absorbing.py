"""Taking in another index without reading a photo."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from bagofcolors.core.errors import BocError
from bagofcolors.files.walk import lineage
from bagofcolors.store import merging
from bagofcolors.store.catalog import Catalog, ImageId
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.layer import Merger
from bagofcolors.store.snapshot import Part, Snapshot
from bagofcolors.store.tables.parts import FROM_THE_START
from bagofcolors.store.tables.segments import RowKey


def require_same_model(folder: IndexFolder, other: IndexFolder) -> None:
    ours, theirs = folder.setup.model_id, other.setup.model_id
    if ours != theirs:
        raise BocError(
            f"{other.path} was made with model {theirs} and {folder.path} with {ours}, so "
            "their signatures do not compare; index the photos of one again with the other's model."
        )


def require_same_channel_models(folder: IndexFolder, other: IndexFolder) -> None:
    ours, theirs = folder.setup.channels, other.setup.channels
    for name in ours.keys() & theirs.keys():
        if ours[name].identity != theirs[name].identity:
            raise BocError(
                f"The {name} channels of {other.path} and {folder.path} were made with different models, "
                "which are never mixed; run `boc index` on the other's folders instead."
            )


def absorb(
    folder: IndexFolder, catalog: Catalog, theirs: Catalog, snapshot: Snapshot, channels: Mapping[str, Merger]
) -> int:
    """Return how many images were new or replaced. None is found until all are, in the last commit.

    `channels` are the other index's. Those that ours lacks become its own, with gaps.
    """
    with catalog.transaction():
        for name in [name for name in snapshot.channels if name not in catalog.channels()]:
            catalog.put_channel(snapshot.channels[name])
        catalog.open_media(theirs.opened_media())
    unrevised, unfinished = theirs.unrevised(), theirs.unfinished()
    # Their frames may have been chosen at other times, and would only repeat ours.
    known = {digest for digest in theirs.media() if catalog.locate(digest)} - catalog.unfinished().keys()
    taken: list[bytes] = []
    for part in snapshot.parts.values():
        _fill_gaps(folder, catalog, part, channels)
        _, segment, live = part
        if rows := [
            row for row in np.flatnonzero(live).tolist() if _is_new(catalog, segment.key(row), known)
        ]:
            written = merging.merge([(segment, np.array(rows))], channels, folder.segments)
            with catalog.transaction():
                catalog.add_segment(written)
                for digest in unrevised.keys() & written.digests:
                    catalog.mark_unrevised(digest, unrevised[digest])
                for digest in written.digests if catalog.opened_media() else ():
                    catalog.set_reached(digest, FROM_THE_START)  # until all its parts have come
            taken += written.digests
    with catalog.transaction():
        for digest in taken if catalog.opened_media() == theirs.opened_media() else ():
            catalog.set_reached(digest, unfinished.get(digest))
        for digest, _, _, captured in theirs.corrected_dates():
            catalog.correct_date(digest, captured)
        for digest, length in theirs.lengths():
            catalog.put_length(digest, length)
        for kind in theirs.choice_kinds():
            for subject, other in theirs.choices(kind):
                catalog.put_choice(kind, subject, other)
        catalog.put_detached(theirs.detached())
        return _take_files(catalog, theirs) + _take_images(catalog, theirs)


def _is_new(catalog: Catalog, key: RowKey, complete: set[bytes]) -> bool:
    return key.digest not in complete and not catalog.locate_row(key)


def _fill_gaps(folder: IndexFolder, catalog: Catalog, part: Part, channels: Mapping[str, Merger]) -> None:
    """Where both have a content, take the channels that only theirs has for it."""
    shared = defaultdict(list)
    for row in np.flatnonzero(part.allowed).tolist():
        if ref := catalog.locate_row(part.segment.key(row)):
            shared[ref[0]].append((ref[1], row))
    for record in [record for record in catalog.segments() if record.id in shared]:
        segment, (our_rows, their_rows) = folder.open_segment(record), np.array(shared[record.id]).T
        for name, layers in part.segment.layers.items():
            numbers, positions = part.segment.positions(name, their_rows)
            for number, layer in enumerate(layers):
                if (wanted := (numbers == number) & ~segment.covered(name)[our_rows]).any():
                    source = [(layer, positions[wanted])]
                    new = merging.merge_layers(
                        source, our_rows[wanted], name, channels[name], folder.segments
                    )
                    with catalog.transaction():
                        catalog.add_layers(record.id, [new])


def _take_files(ours: Catalog, theirs: Catalog) -> int:
    """Where both know a path, our entry stays; the next refresh settles which is right."""
    known = ours.roots()
    for root, exclude in theirs.roots().items():
        if root not in known:
            ours.put_root(root, exclude)  # which counts as naming it, should we have removed it
        for mount in theirs.mounts(root):
            ours.note_mount(mount, True)
    roots, removed, taken = ours.roots(), ours.removed(), 0
    for path, found, digest, problem, online in theirs.files():
        nearest = next((above for above in lineage(path) if above in roots or above in removed), None)
        if nearest in removed or ours.digest_of_file(path):
            pass
        elif digest:
            ours.put_file(path, found, digest, online=online)
            if own := ours.owner(path):
                ours.put_outside_date(own, theirs.outside_date(path))
            taken += 1
        else:  # which our own decoders should have a look at
            ours.put_file(path, found._replace(changed=-1), None, problem, online)
        _take_metadata(ours, theirs, path)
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
        _take_metadata(ours, theirs, image)
    return taken


def _take_metadata(ours: Catalog, theirs: Catalog, image: bytes | ImageId) -> None:
    """Where both have a key, theirs counts as the later word."""
    if (source := theirs.owner(image)) and (values := theirs.metadata(source)) and (own := ours.owner(image)):
        ours.put_metadata(own, values)

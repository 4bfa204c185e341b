"""The methods of `Index` that say what it holds."""

import os
from typing import Literal

import numpy as np

from bagofcolors.channels import registry
from bagofcolors.core.errors import UsageError
from bagofcolors.core.options import require_choice, whole_number
from bagofcolors.core.results import Info, Item, Swatch
from bagofcolors.facade.base import IndexBase
from bagofcolors.facade.filtering import Folders, Periods, make_filter
from bagofcolors.indexing.given import image_id
from bagofcolors.store import conditions, integrity, listings
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.entries import as_item, distinct, locate_key
from bagofcolors.store.filters import Selection
from bagofcolors.store.snapshot import Snapshot

Order = Literal["path", "taken"]


class BrowsingMethods(IndexBase):
    def items(
        self,
        offset: int = 0,
        limit: int | None = None,
        *,
        key: str | None = None,
        after: Item | None = None,
        under: Folders | None = None,
        taken: Periods | None = None,
        where: conditions.Where | None = None,
        order: Order = "path",
    ) -> list[Item]:
        """The indexed images: files by folder and name, and then those under ids.

        Args:
            offset: Skip so many.
            limit: Return no more than so many.
            key: List only the images with this content.
            after: Begin after this item, the last of the page before. Unlike an offset, it neither
                repeats nor skips an image when others come and go.
            under: List only the files in this folder, or in any of these.
            taken: List only photos taken in this period, as in `search`.
            where: List only images with this metadata, as in `search`.
            order: "taken" lists the oldest first, and those with no date last. It pages by `offset`.

        >>> page = index.items(limit=4)
        >>> page + index.items(after=page[-1]) == index.items()
        True
        """
        # As in SQL, a negative offset is none and a negative limit is no limit.
        skip = max(whole_number("offset", offset), 0)
        most = None if limit is None or (count := whole_number("limit", limit)) < 0 else count
        if after is not None and (key is not None or not isinstance(after, Item)):
            raise UsageError("`after` takes the last item of the page before, and does not go with `key`.")
        require_choice("order", order, Order)
        if order == "taken" and (key is not None or after is not None):
            raise UsageError("A listing by date goes with `offset`, not with `after` or `key`.")
        selected = make_filter(under, None, taken, where)
        with self._folder.reading() as (catalog, snapshot):
            selection = Selection(catalog, selected)
            if key is not None:
                own = locate_key(catalog, key)
                if not own:
                    return []
                page = [(entry, own) for entry in distinct(snapshot.entries(selection, own))][skip:][:most]
            elif order == "taken":
                page = listings.page_by_date(snapshot, selection, skip, most)
            elif after is not None:
                page = listings.page_after(snapshot, selection, _position(after), skip, most)
            else:
                page = listings.page_at(snapshot, selection, skip, most)
            return [as_item(Item, entry, snapshot, ref) for entry, ref in page]

    def palette(self, item: Item, *, subject: bool = False) -> list[Swatch]:
        """An indexed image's main colours, from what is stored; none if it has been removed since.

        Args:
            item: An item or a hit of this index.
            subject: Discount the backdrop.
        """
        from bagofcolors.colors.swatches import main_colors
        from bagofcolors.ranking.corpus import Corpus
        from bagofcolors.search.parts import nearest_row

        with self._folder.reading() as (catalog, snapshot):
            if not (ref := locate_key(catalog, item.key)):
                return []
            image = Corpus(snapshot).description(nearest_row(item, catalog, snapshot, ref))
        counts = image.subject_counts if subject else image.true_counts
        return main_colors(counts, snapshot.model.palette) if image.true_counts.any() else []

    def info(self) -> Info:
        """How many images the index has, how large it is, and what it was made with."""
        with self._folder.reading() as (catalog, snapshot):
            images, offline = catalog.count_entries()
            size = sum(record.size for record in catalog.segments()) + catalog.size()
            roots = {os.fsdecode(root): tuple(globs) for root, globs in catalog.roots().items()}
            channels = {name: images - _lacking(catalog, snapshot, name) for name in snapshot.channels}
            return Info(
                images,
                offline,
                size,
                catalog.version(),
                snapshot.model.id,
                registry.features_of(snapshot.channels),
                tuple(roots),
                channels,
                excluded={root: globs for root, globs in roots.items() if globs},
                media=tuple(sorted(catalog.opened_media())),
            )

    def check(self) -> list[str]:
        """Read the whole index, and return a sentence for each damaged part."""
        return integrity.check(self._folder)


def _position(item: Item) -> listings.Position:
    return image_id(item.id) if item.path is None else os.fsencode(item.path)


def _lacking(catalog: Catalog, snapshot: Snapshot, channel: str) -> int:
    digests = {
        segment.digest(row)
        for _, segment, live in snapshot.parts.values()
        for row in np.flatnonzero(live & ~segment.covered(channel)).tolist()
    }
    return sum(map(catalog.count_entries_of, digests))

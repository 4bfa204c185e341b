"""The method of `Index` that lists each image's nearest others."""

from collections.abc import Iterator

from bagofcolors.core.options import whole_number
from bagofcolors.core.results import Item, Pair
from bagofcolors.core.threads import Progress, silent
from bagofcolors.facade.browsing import BrowsingMethods
from bagofcolors.facade.filtering import Folders, Periods, make_filter
from bagofcolors.facade.searching import SearchingMethods
from bagofcolors.store import conditions
from bagofcolors.store.filters import EVERYTHING, Selection


class NeighborMethods(SearchingMethods, BrowsingMethods):
    def neighbors(
        self,
        k: int = 10,
        *,
        under: Folders | None = None,
        taken: Periods | None = None,
        where: conditions.Where | None = None,
        progress: Progress = silent,
    ) -> Iterator[Pair]:
        """Each image with its nearest others, a pair at a time and each pair once.

        Pairs are judged as `search` judges them: by the index, and by the files only where it cannot tell.

        Args:
            k: How many neighbours each image has.
            under: Consider only the files in this folder.
            taken: Consider only photos taken in this period, as in `search`.
            where: Consider only images with this metadata, as in `search`.
            progress: Called with a stage's name, the images done, and their total or None.

        >>> pairs = list(index.neighbors(k=2))
        >>> len(pairs) >= len(index.items())
        True
        """
        from bagofcolors.scoring.threaded import BATCH
        from bagofcolors.search.neighbors import neighbor_pairs

        def batches() -> Iterator[list[Item]]:
            last = None
            while page := self.items(0, BATCH, after=last, under=under, taken=taken, where=where):
                yield page
                last = page[-1]

        selected = make_filter(under, None, taken, where)
        searcher = self._searcher(selected, whole_number("k", k, 1) + 1, 0, None)
        with self._folder.reading() as (catalog, snapshot):
            snapshot.select(Selection(catalog, selected))  # which refuses a mistyped folder
            total = catalog.count_entries()[0] if selected == EVERYTHING else None
        return neighbor_pairs(searcher, batches(), total, progress)

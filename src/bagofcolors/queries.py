"""One search of an index: read the query, rank, and name the hits."""

import os
from collections.abc import Mapping
from dataclasses import dataclass

from bagofcolors.errors import BocError, UsageError
from bagofcolors.features import extraction
from bagofcolors.features.description import Description
from bagofcolors.images.decode import ImageSource, Region
from bagofcolors.images.walk import absolute, is_under
from bagofcolors.indexing.tasks import content_digest
from bagofcolors.options import Method, Metric, Voting, Weighting, require_choice
from bagofcolors.ranking.search import AUTO_EFFORT, Ranked, Search
from bagofcolors.ranking.shortlist import Scorer
from bagofcolors.results import Hit, Item
from bagofcolors.store.catalog import Catalog, Entry, ImageId
from bagofcolors.store.entries import distinct, item_fields, locate_key
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.snapshot import Part, Snapshot


@dataclass(frozen=True)
class Queries:
    folder: IndexFolder
    scorer: Scorer
    k: int
    under: set[bytes] | None  # the spellings of one folder
    within: set[ImageId] | None

    def by_image(
        self,
        image: ImageSource | Item,
        method: Method,
        metric: Metric,
        region: Region | None,
        weighting: Weighting | None,
        voting: Voting,
    ) -> list[Hit]:
        require_choice("method", method, Method)
        require_choice("metric", metric, Metric)
        if method == "local" and not self.folder.local:
            raise BocError(
                f"The index at {self.folder.path} is colour-only; "
                "use --method color, or index anew with all features."
            )
        if isinstance(image, Item) and region is not None:
            if image.path is None:
                raise UsageError(
                    "The index keeps no pixels, so to search for a region pass the image itself."
                )
            image = image.path
        query: Description | None = None
        if isinstance(image, Item):
            key = image.key
        else:
            source = os.path.expanduser(image) if isinstance(image, str | os.PathLike) else image
            local = self.folder.local and method != "color"
            # At the size that indexing used, so that a query's colours are those of its own entry.
            picture = extraction.read(source, self.folder.model, self.folder.local, region)
            effort = AUTO_EFFORT if method == "auto" else 1
            query = extraction.describe(picture, self.folder.model, local, voting.assignments, effort)
            key = content_digest(source).hex() if region is None else ""
        with self.folder.reading() as (catalog, snapshot):
            own = locate_key(catalog, key)
            if query is None:
                if own is None:
                    raise BocError("That image is no longer in the index; search with the picture itself.")
                query = snapshot.description(own)
            search = Search(
                snapshot, self._parts(catalog, snapshot), self.scorer, method, metric, weighting, voting
            )
            hits = self._hits(catalog, snapshot, search.rank(query, self.k, own))
        # Among more identical images than there is room for, the query itself must not be the one cut.
        asked = (image.path, image.id) if isinstance(image, Item) else None
        if isinstance(image, str | os.PathLike):
            asked = os.fsdecode(absolute(image)), None
        if itself := [hit for hit in hits[self.k :] if (hit.path, hit.id) == asked and hit.key == key]:
            hits[self.k - 1] = itself[0]
        return hits[: self.k]

    def by_colors(self, colors: str | Mapping[str, float], subject: bool) -> list[Hit]:
        from bagofcolors.colors.matching import ColorMatcher
        from bagofcolors.colors.typed import parse_colors

        matcher = ColorMatcher(parse_colors(colors), self.folder.model.palette)
        with self.folder.reading() as (catalog, snapshot):
            search = Search(snapshot, self._parts(catalog, snapshot), self.scorer)
            ranked = search.rank_by(matcher, "color.subject" if subject else "color.true", self.k)
            return self._hits(catalog, snapshot, ranked)[: self.k]

    def _parts(self, catalog: Catalog, snapshot: Snapshot) -> list[Part]:
        if self.within is not None:  # an image with an id is under no folder
            digests = [] if self.under else filter(None, map(catalog.digest_of_image, self.within))
            return snapshot.only(list(filter(None, map(catalog.locate, digests))))
        if self.under:
            places = [place for folder in self.under for place in catalog.places_under(folder)]
            if not places and not any(map(os.path.exists, self.under)):
                raise BocError(f"There is no folder {os.fsdecode(min(self.under))}; check its spelling.")
            return snapshot.only(places)
        return list(snapshot.parts.values())

    def _admits(self, entry: Entry) -> bool:
        if self.within is not None:
            return entry.id in self.within
        return not self.under or (entry.path is not None and any(is_under(entry.path, f) for f in self.under))

    def _hits(self, catalog: Catalog, snapshot: Snapshot, ranked: list[Ranked]) -> list[Hit]:
        return [
            Hit(*item_fields(entry, snapshot, place), score, verified, corners)
            for place, score, verified, corners in ranked
            for entry in distinct(filter(self._admits, catalog.entries(snapshot.digest(place))))
        ]

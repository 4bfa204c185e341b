"""The one object through which a collection is built and searched."""

import numbers
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from bagofcolors import options
from bagofcolors.errors import UsageError
from bagofcolors.facade.base import AnyPath, flatten, folder_of
from bagofcolors.facade.cleaning import CleaningMethods
from bagofcolors.features.model import Model
from bagofcolors.images import walk
from bagofcolors.indexing import given, removal, roots, writer
from bagofcolors.indexing.pipeline import Pipeline
from bagofcolors.indexing.refresh import Refresh
from bagofcolors.options import Channels, Method, Metric, Voting, Weighting
from bagofcolors.results import Hit, Info, Item, Report, Swatch
from bagofcolors.store import absorbing, checking
from bagofcolors.store.catalog import ImageId
from bagofcolors.store.database import FORMAT_VERSION
from bagofcolors.store.entries import distinct, item_fields, locate_key
from bagofcolors.store.folder import IndexFolder
from bagofcolors.threads import Progress, silent

if TYPE_CHECKING:
    from bagofcolors.images.decode import ImageSource, Region
    from bagofcolors.queries import Queries


class Index(CleaningMethods):
    """A folder of signatures. Any number of threads and processes may search it while one writes.

    What needs compiled kernels is imported inside the methods, so that a refresh starts at once.
    """

    @classmethod
    def open(
        cls,
        path: AnyPath | None = None,
        *,
        create: bool = False,
        features: Channels | None = None,
        model: Model | AnyPath | None = None,
        cluster: Any = None,
    ) -> Self:
        """Open the index at `path`, or the user's default one.

        A new index has all `features` and the default `model` unless told otherwise; for an existing
        one they must be what it was made with. `cluster`, a Dask client or a scheduler's address, moves
        indexing and scoring to that cluster's workers.
        """
        if features is not None:
            options.require_choice("features", features, Channels)
        folder = IndexFolder.at(path)
        model = model if model is None or isinstance(model, Model) else Model.load(model)
        index = cls(folder, model)
        try:
            if not create:
                folder.require_existing()
            if cluster is not None:
                from bagofcolors.cluster import Cluster

                index._cluster = Cluster(cluster)
            if not folder.exists():
                new = model or Model.load()
                folder.create(new, features or ("all" if new.settings.words else "color"))
            folder.require(model, features)
        except BaseException:
            index.close()
            raise
        return index

    @property
    def path(self) -> Path:
        return self._folder.path

    @property
    def model(self) -> Model:
        return self._folder.model

    @property
    def features(self) -> Channels:
        return "all" if self._folder.local else "color"

    def close(self) -> None:
        self._folder.close()
        if self._cluster:
            self._cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def add(
        self,
        *paths: AnyPath | Iterable[AnyPath],
        exclude: str | Sequence[str] = (),
        workers: int | None = None,
        progress: Progress = silent,
    ) -> Report:
        """Bring the index up to date with these files and folders; with none, with all that it knows.

        `exclude` holds globs. They replace those of the paths given, and with no path add to every root's.
        """
        named = [walk.absolute(path) for path in flatten(paths)]
        globs = [exclude] if isinstance(exclude, str) else list(exclude)
        with self._adding(workers, progress) as pipeline:
            catalog, ledger = pipeline.catalog, pipeline.ledger
            if named or not paths:  # an empty list of paths is not a request for all
                online = roots.choose(catalog, ledger, named, globs)
                if self._cluster:
                    self._cluster.require_paths(online)
                with Refresh(catalog, ledger, walk.absolute(self.path), progress).changes(online) as changes:
                    pipeline.run(*changes)
                roots.review(catalog, ledger)
        return ledger.report

    def add_images(
        self,
        images: Iterable[tuple[ImageId, "ImageSource"]],
        *,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> Report:
        """Add pairs of your own id and an image. The same id replaces its entry; a refresh never drops it."""
        supply = given.Supply(images.items() if isinstance(images, Mapping) else images)
        with self._adding(workers, progress) as pipeline:
            pipeline.run(supply, None)
        if supply.failure:
            raise supply.failure
        return pipeline.ledger.report

    def remove(self, *paths: AnyPath | Iterable[AnyPath], ids: Iterable[ImageId] = ()) -> int:
        """Forget files, folders or ids, and return how many images went. A path stays out until added."""
        named, images = flatten(paths), given.image_ids(ids)
        with self._writing() as pipeline, (catalog := pipeline.catalog).transaction():
            return removal.remove(catalog, named) + sum(map(catalog.drop_image, images))

    def merge(self, *others: "Index | AnyPath") -> int:
        """Take in indexes made with the same model, and return how many images that added or replaced."""
        with ExitStack() as stack:
            sources = [stack.enter_context(folder_of(other)) for other in others]
            for source in sources:  # all first, so that a refusal changes nothing
                absorbing.require_alike(self._folder, source)
            with self._writing() as pipeline:
                return sum(absorbing.absorb(self._folder, pipeline.catalog, source) for source in sources)

    def search(
        self,
        image: "ImageSource | Item",
        k: int = 10,
        *,
        method: Method = "auto",
        metric: Metric = "l1",
        region: "Region | None" = None,
        under: AnyPath | None = None,
        within: Iterable[ImageId] | None = None,
        weighting: Weighting | None = None,
        voting: Voting | None = None,
    ) -> list[Hit]:
        """The `k` best matches of a path, bytes, a PIL image, an RGB array, or an item of this index.

        `region` is x, y, width and height in the upright, full-size query. Only files `under` a folder,
        or only images `within` some ids, are considered if either is given.
        """
        return self._queries(k, under, within).by_image(
            image, method, metric, region, weighting, voting or Voting()
        )

    def search_colors(
        self,
        colors: str | Mapping[str, float],
        k: int = 10,
        *,
        subject: bool = False,
        under: AnyPath | None = None,
        within: Iterable[ImageId] | None = None,
    ) -> list[Hit]:
        """Search by weighted colours, such as "#c0392b:60,navy:40". `subject` discounts the backdrop."""
        return self._queries(k, under, within).by_colors(colors, subject)

    def items(self, offset: int = 0, limit: int | None = None, *, key: str | None = None) -> list[Item]:
        """The indexed images by path and then by id; or only those whose content has that `key`."""
        with self._folder.reading() as (catalog, snapshot):
            if key is None:
                entries = list(catalog.all_entries(offset, -1 if limit is None else limit))
            else:
                place = locate_key(catalog, key)
                entries = distinct(catalog.entries(snapshot.digest(place)))[offset:][:limit] if place else []
            places = (catalog.locate(entry.digest) for entry in entries)
            return [
                Item(*item_fields(e, snapshot, place))
                for e, place in zip(entries, places, strict=True)
                if place
            ]

    def palette(self, item: Item, *, subject: bool = False) -> list[Swatch]:
        """An indexed image's main colours, from what is stored; none if it has been removed since."""
        from bagofcolors.colors.swatches import main_colors

        with self._folder.reading() as (catalog, snapshot):
            if not (place := locate_key(catalog, item.key)):
                return []
            image = snapshot.description(place)
            return main_colors(image.subject_counts if subject else image.true_counts, snapshot.model.palette)

    def info(self) -> Info:
        with self._folder.reading() as (catalog, snapshot):
            images, offline = catalog.count_entries()
            size = sum(record.size for record in catalog.segments()) + catalog.size()
            paths = tuple(map(os.fsdecode, catalog.roots()))
            return Info(images, offline, size, FORMAT_VERSION, snapshot.model.id, self.features, paths)

    def check(self) -> list[str]:
        """Read the whole index, and return a sentence for each damaged part."""
        return checking.check(self._folder)

    @contextmanager
    def _adding(self, workers: int | None, progress: Progress) -> Iterator[Pipeline]:
        """Only adding repairs, since only its report can say what was lost."""
        with self._writing(workers, progress) as pipeline:
            pipeline.ledger.report.warnings += writer.repair(
                self._folder, pipeline.catalog, self._given_model
            )
            yield pipeline

    def _queries(self, k: int, under: AnyPath | None, within: Iterable[ImageId] | None) -> "Queries":
        from bagofcolors.queries import Queries
        from bagofcolors.ranking.shortlist import score_on_threads

        if not isinstance(k, numbers.Integral) or k < 1:
            raise UsageError(f"k must be a whole number, at least 1, not {k!r}.")
        k = min(int(k), 1 << 40)
        scorer = self._cluster.scorer(self._folder) if self._cluster else score_on_threads
        folders = None if under is None else walk.spellings(under)
        return Queries(
            self._folder, scorer, k, folders, None if within is None else set(given.image_ids(within))
        )

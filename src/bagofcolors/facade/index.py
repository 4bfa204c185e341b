"""The one object through which a collection is built and searched. Its methods are in `facade`."""

from pathlib import Path
from typing import Any, Self

from bagofcolors.channels import registry
from bagofcolors.core import options
from bagofcolors.core.errors import BocError
from bagofcolors.core.options import Channels
from bagofcolors.facade.base import AnyPath
from bagofcolors.facade.building import BuildingMethods
from bagofcolors.facade.cleaning import CleaningMethods
from bagofcolors.facade.metadata import MetadataMethods
from bagofcolors.facade.neighbors import NeighborMethods
from bagofcolors.facade.pictures import PictureMethods
from bagofcolors.features.model import Model
from bagofcolors.store.folder import IndexFolder


class Index(BuildingMethods, NeighborMethods, MetadataMethods, CleaningMethods, PictureMethods):
    """A folder of signatures. Any number of threads and processes may search it while one writes.

    >>> with Index.open("photos.boc", create=True) as index:
    ...     report = index.add("photos")
    ...     best = index.search("crop.png")[0]
    >>> best.verified
    True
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
        """Open an index.

        Args:
            path: Its folder. By default it is `BOC_DB`, or else one in the user's data folder.
            create: Make the index if there is none.
            features: For a new index, "all" (colour and local features, the default) or "color". For an
                existing one it must be what the index has.
            model: A `Model` or its file, in place of the default one. For an existing index it must be
                the one that made it.
            cluster: A Dask client or a scheduler's address, whose workers then index and score.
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
            if create and not folder.exists():
                new = model or Model.load()
                names = registry.FEATURES[features or ("all" if new.settings.words else "color")]
                folder.create(new, [registry.new_record(name, new) for name in names])
            index._require(model, features)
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
        return registry.features_of(self._folder.setup.channels)

    @property
    def channels(self) -> tuple[str, ...]:
        """The kinds of description that it keeps, such as "color", "local" and "semantic"."""
        return tuple(self._folder.setup.channels)

    @property
    def revision(self) -> str:
        """A text that is cheap to ask for, and differs after any change to the index, by any process."""
        return self._folder.revision

    def close(self) -> None:
        """Let go of its files and its cluster. Leaving a `with` block does the same."""
        self._folder.close()
        if self._cluster:
            self._cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _require(self, model: Model | None, features: Channels | None) -> None:
        model_id, channels = self._folder.setup
        if model and model.id != model_id:
            raise BocError(
                f"The index at {self.path} was made with model {model_id}, not {model.id}; "
                "leave out --model, or give a new folder with --db."
            )
        if features and features != registry.features_of(channels):
            raise BocError(
                f"The index at {self.path} was not made with --features {features}; "
                "leave that out, or give a new folder with --db."
            )

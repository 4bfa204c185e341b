"""The methods of `Index` that change which images and channels it has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from bagofcolors.channels import registry
from bagofcolors.core.errors import BocError
from bagofcolors.core.parts import Medium
from bagofcolors.core.results import Report
from bagofcolors.core.threads import Progress, silent
from bagofcolors.facade.base import AnyPath, IndexBase, flatten, folder_of
from bagofcolors.files import walk
from bagofcolors.indexing import given, removal, roots, writer
from bagofcolors.indexing.pipeline import Pipeline
from bagofcolors.indexing.refresh import Refresh
from bagofcolors.store import absorbing, upkeep
from bagofcolors.store.catalog import ImageId
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.tables.segments import ChannelRecord

if TYPE_CHECKING:
    from bagofcolors.images.decode import ImageSource


class BuildingMethods(IndexBase):
    def add(
        self,
        *paths: AnyPath | Iterable[AnyPath],
        exclude: str | Sequence[str] = (),
        clear_excludes: bool = False,
        videos: bool = False,
        documents: bool = False,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> Report:
        """Bring the index up to date with files and folders, and give its files any channel they lack.

        Args:
            paths: Files and folders, or lists of them. With none, all that the index knows.
            exclude: Globs of what to leave out, which the index remembers. They replace those of the
                paths given, and with no path they are added to every folder's.
            clear_excludes: First forget the globs of the paths given, or with none of every folder.
            videos: From now on, look inside videos and animations too. It needs the `video` extra.
            documents: The same for PDFs and TIFF files of several pages, with the `pdf` extra.
            workers: How many threads; by default one a core.
            progress: Called with a stage's name, the work done in it, and its total or None.
        """
        globs, given_paths = roots.checked_globs(exclude), flatten(paths)
        media: dict[Medium, bool] = {"video": videos, "document": documents}
        if videos or documents:
            with self._folder.writing() as catalog, catalog.transaction():
                catalog.open_media(filter(media.get, media))
        with self._adding(workers, progress) as pipeline:
            catalog, ledger = pipeline.catalog, pipeline.ledger
            if given_paths or not paths:  # an empty list of paths is not a request for all
                named = [roots.spelling(catalog, path) for path in given_paths]
                online = roots.choose(catalog, ledger, named, globs, clear_excludes)
                if self._cluster:
                    self._cluster.require_paths(online)
                index_folder = walk.absolute(self._folder.path)
                with Refresh(catalog, ledger, index_folder, progress).changes(online) as changes:
                    pipeline.run(*changes)
                roots.review(catalog, ledger)
                pipeline.backfill.read_files(progress)
                pipeline.corrections.run(progress)
        return ledger.report

    def add_images(
        self,
        images: Iterable[given.NewImage] | Mapping[ImageId, "ImageSource"],
        *,
        workers: int | None = None,
        progress: Progress = silent,
    ) -> Report:
        """Add images under ids of your own. The same id replaces its entry, and a refresh never drops it.

        Args:
            images: Pairs of an id (a string or an integer) and an image (a path, a file's bytes, a Pillow
                image or an array), or a mapping of them. Each image is taken as it is when it is handed
                over. A third element, a mapping from keys to values, becomes the image's metadata.
            workers: How many threads; by default one a core.
            progress: Called with a stage's name, the work done in it, and None.

        >>> index.add_images([("sku-1", "photos/1.png", {"stock": "yes"})]).added
        1
        """
        supply = given.Supply(images.items() if isinstance(images, Mapping) else images)
        with self._adding(workers, progress) as pipeline:
            pipeline.run(supply, None)
        if supply.failure:
            raise supply.failure
        return pipeline.ledger.report

    def add_channel(self, name: str, *, model: AnyPath | None = None, progress: Progress = silent) -> None:
        """Have the index keep one more kind of description from now on.

        The next `add` reads the indexed files again for that channel alone. An image under an id gains it
        when it is given to `add_images` again.

        Args:
            name: "fine" for finer keypoints, "semantic" for search by words and by kind, or "local" for
                a colour-only index.
            model: For "semantic", another SigLIP, by its name on the hub or its folder.
            progress: Told how a download is going.
        """
        known = self._folder.setup.channels.get(name)
        if not known or model is not None:
            choice = None if model is None else str(model)
            self._put_channel(registry.new_record(name, self._folder.model, choice, progress))

    def remove(self, *paths: AnyPath | Iterable[AnyPath], ids: Iterable[ImageId] = ()) -> int:
        """Forget images, with their metadata and previews, and return how many went. No file is touched.

        Args:
            paths: Files and folders, which stay out until they are named to `add` again.
            ids: Ids that were given to `add_images`.
        """
        named, images = flatten(paths), given.image_ids(ids)
        with self._writing() as pipeline, (catalog := pipeline.catalog).transaction():
            count = removal.remove(catalog, named) + sum(map(catalog.drop_image, images))
            removal.erase(self._folder, catalog)
        return count

    def merge(self, *others: IndexBase | AnyPath) -> int:
        """Take in other indexes without reading a photo, and return how many images that added or replaced.

        Args:
            others: Open indexes or their folders, made with the same model and features.
        """
        with ExitStack() as stack:
            sources = [stack.enter_context(folder_of(other)) for other in others]
            for number, source in enumerate(sources):  # all first, so that a refusal changes nothing
                for earlier in (self._folder, *sources[:number]):
                    _require_alike(earlier, source)
            taken = 0
            for source in sources:
                with self._folder.writing() as catalog, source.reading() as (theirs, snapshot):
                    channels = registry.open_channels(snapshot.channels, snapshot.model)
                    taken += absorbing.absorb(self._folder, catalog, theirs, snapshot, channels)
                with self._writing():  # which leaves the index compact
                    pass
            return taken

    def _put_channel(self, record: ChannelRecord) -> None:
        with self._folder.writing() as catalog, catalog.transaction():
            if catalog.channels().get(record.name, record).identity != record.identity:
                raise BocError(
                    f"The {record.name} channel of {self._folder.path} was made with another model, and two "
                    "are never mixed; leave the model out, or give a new folder with --db."
                )
            catalog.put_channel(record)

    @contextmanager
    def _adding(self, workers: int | None, progress: Progress) -> Iterator[Pipeline]:
        """Only adding repairs, since only its report can say what was lost."""
        model_id, channels = self._folder.setup
        for name in registry.FEATURES[registry.features_of(channels)]:
            if name not in channels:  # an older index lacks those that came later
                with self._folder.writing():
                    upkeep.restore_model(self._folder, model_id, self._given_model)
                self.add_channel(name)
        with self._writing(workers, progress) as pipeline:
            pipeline.ledger.report.warnings += writer.repair(
                self._folder, pipeline.catalog, self._given_model
            )
            pipeline.backfill.survey()
            yield pipeline


def _require_alike(folder: IndexFolder, other: IndexFolder) -> None:
    absorbing.require_same_model(folder, other)
    if registry.features_of(other.setup.channels) != registry.features_of(folder.setup.channels):
        raise BocError(
            f"Only one of {other.path} and {folder.path} is colour-only; "
            "give it keypoints with `boc index --features all` first."
        )
    absorbing.require_same_channel_models(folder, other)

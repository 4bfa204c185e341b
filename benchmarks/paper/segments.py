"""Photos to segments, finding each photo's keypoints once however many models encode them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bagofcolors import Model
from bagofcolors.core import arrayfile
from bagofcolors.core.threads import in_order
from bagofcolors.features import extraction
from bagofcolors.features.description import Features
from bagofcolors.features.extraction import Patches
from bagofcolors.ranking.corpus import segment_of
from bagofcolors.store.segment import Segment

from .albums import Album
from .cache import Cache, descriptions, reopen, save


class Segments:
    def __init__(self, base: Model, cache: Cache) -> None:
        self.base, self.cache = base, cache

    def color(self, album: Album, model: Model) -> Segment:
        def build() -> Segment:
            images = [extraction.describe(album.small[file], model, local=False) for file in album.distinct]
            return segment_of(list(album.paths), images, model, local=False)

        return self.cache.segment(("color", album.key), model, build)

    def local(self, album: Album, model: Model) -> Segment:
        def build() -> Segment:
            grey = model.settings.descriptor == self.base.settings.descriptor
            patches = self.patches(album) if grey else _find(album, model)
            return self._join(album, model, in_order(lambda found: _encode(found, model), patches))

        return self.cache.segment(("local", album.key), model, build)

    def streamed(self, album: Album, models: Sequence[Model]) -> list[Segment]:
        """For distractors, which may be too many to keep 0.4 MB of patches for each."""
        paths = [self.cache.path("segment", "local", album.key, model.id) for model in models]
        if not all(path.exists() for path in paths):
            encoded = [[_encode(found, model) for model in models] for found in _find(album, self.base)]
            for path, model, features in zip(paths, models, zip(*encoded, strict=True), strict=True):
                save(self._join(album, model, features), path)
        return list(map(reopen, paths, models))

    def patches(self, album: Album) -> list[Patches]:
        """Each row's, mapped from the cache."""
        settings, rows = self.base.settings, len(album.distinct)
        if not (path := self.cache.path("patches", album.key, self.base.id)).exists():
            room = rows * settings.keypoints
            layout = {
                "counts": (np.int64, (rows,)),
                "places": (np.uint32, (room,)),
                "descriptors": (np.uint8, (room, self.base.arrays["cells"].shape[1])),
                "histograms": (np.uint8, (room, settings.colors)),
            }
            with arrayfile.writing(path, {}, layout) as append:
                for found in _find(album, self.base):
                    for name, column in {"counts": [len(found.places)], **found._asdict()}.items():
                        append(name, column)
        arrays = arrayfile.ArrayFile(path).arrays
        return [
            Patches(*(arrays[name][start:end] for name in Patches._fields))
            for start, end in pairwise([0, *np.cumsum(arrays["counts"])])
        ]

    def _join(self, album: Album, model: Model, features: Iterable[Features]) -> Segment:
        colors = descriptions(self.color(album, self.base), self.base)
        images = [replace(colors[row], features=own) for row, own in enumerate(features)]
        return segment_of(list(album.paths), images, model, local=True)


def _find(album: Album, model: Model) -> Iterator[Patches]:
    def find(file: str) -> Patches:
        return extraction.find_patches(extraction.read(file, model, True), model.palette, model.settings)

    return in_order(find, album.distinct)


def _encode(patches: Patches, model: Model) -> Features:
    # Patches come best first, so a model that keeps fewer would have found this prefix.
    return extraction.encode(Patches(*(column[: model.settings.keypoints] for column in patches)), model)

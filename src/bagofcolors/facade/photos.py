"""Work on photos that needs no index: training a model, and reading off a palette."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from typing import TypeVar

import numpy as np

from bagofcolors.containers.formats import is_image_file
from bagofcolors.core.errors import BocError, ImageError, MissingExtraError
from bagofcolors.core.options import Settings, require_range
from bagofcolors.core.results import Swatch
from bagofcolors.core.threads import Progress, in_order, silent
from bagofcolors.features import histogram, training
from bagofcolors.features.model import Model
from bagofcolors.features.palette import Palette
from bagofcolors.files import walk
from bagofcolors.images.decode import ImageSource, Picture, decode

Result = TypeVar("Result")


class PhotoFiles:
    """The photos under some paths, or a seeded sample of them; those that cannot be read drop out."""

    def __init__(
        self, paths: Iterable[str | os.PathLike[str]], seed: int = 0, progress: Progress = silent
    ) -> None:
        files = sorted({file for path in paths for file in picture_files(path)})
        chosen = np.sort(np.random.default_rng(seed).permutation(len(files))[: training.MOST_PHOTOS])
        self._files, self._progress = [files[number] for number in chosen], progress

    def __len__(self) -> int:
        return len(self._files)

    def map(self, stage: str, area: int, work: Callable[[int, Picture], Result]) -> Iterator[Result]:
        def attempt(number: int) -> list[Result]:
            with suppress(ImageError, MissingExtraError):
                return [work(number, decode(self._files[number], area))]
            return []

        readable = []
        for number, results in enumerate(in_order(attempt, range(len(self)))):
            self._progress(stage, number + 1, len(self))
            readable += [self._files[number]] * len(results)
            yield from results
        self._files = readable
        self._progress("Learning", 0, None)


def picture_files(path: str | os.PathLike[str]) -> list[str]:
    """The pictures that `Index.add` would take at a path: a file, or those under a folder, by name.

    Args:
        path: A file or a folder.

    >>> len(picture_files("photos"))
    6
    """
    root = walk.absolute(path)
    if not os.path.exists(root):
        raise BocError(f"There is no file or folder {os.fsdecode(root)}; check its spelling.")
    if not os.path.isdir(root):
        return [os.fsdecode(root)] if os.path.isfile(root) and is_image_file(os.fsdecode(root)) else []
    files = (
        os.fsdecode(os.path.join(listing.folder, name))
        for listing in walk.walk(root)
        for name in listing.files
    )
    return sorted(file for file in files if os.access(file, os.R_OK) and is_image_file(file))


def train(
    *paths: str | os.PathLike[str],
    settings: Settings | None = None,
    seed: int = 0,
    progress: Progress = silent,
) -> Model:
    """Learn a model from photos. `Model.save` keeps it for `Index.open(model=...)`.

    Args:
        paths: Files and folders of photos.
        settings: The size of the palette and of the vocabulary, and how features are extracted.
        seed: The same seed and photos give the same model.
        progress: Called with a stage's name, the work done in it, and its total or None.
    """
    require_range("seed", seed, 0, 2**31 - 1)
    return training.train(PhotoFiles(paths, seed, progress), settings or Settings(), seed)


def palette(image: ImageSource, *, subject: bool = False) -> list[Swatch]:
    """A picture's main colours and their shares, the largest first.

    Args:
        image: A path, a file's bytes, a Pillow image or an RGB array.
        subject: Discount the backdrop.

    >>> round(sum(swatch.share for swatch in palette("crop.png")))
    1
    """
    from bagofcolors.colors.swatches import picture_colors

    source = os.path.expanduser(image) if isinstance(image, str | os.PathLike) else image
    return picture_colors(decode(source, histogram.PIXELS), _default_palette(), subject)


@cache
def _default_palette() -> Palette:
    return Model.load().palette

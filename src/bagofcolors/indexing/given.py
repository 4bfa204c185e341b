"""Images that come from the caller, under the caller's ids."""

import numbers
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from bagofcolors.errors import UsageError
from bagofcolors.indexing.tasks import Given
from bagofcolors.store.catalog import ImageId

if TYPE_CHECKING:
    from bagofcolors.images.decode import ImageSource


class Supply:
    """The caller's pairs. If they fail, what came before is still committed, and the error stays theirs."""

    def __init__(self, pairs: Iterable[tuple[ImageId, "ImageSource"]]) -> None:
        self._pairs = pairs
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[Given]:
        try:
            for name, image in self._pairs:
                yield _hold(image_id(name), image)
        except Exception as error:
            self.failure = error


def image_id(value: object) -> ImageId:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool) and abs(int(value)) < 1 << 63:
        return int(value)
    if isinstance(value, str) and value and not any("\ud800" <= letter <= "\udfff" for letter in value):
        return str(value)
    raise UsageError(f"An id is a non-empty Unicode string or a 64-bit integer, not {value!r}.")


def image_ids(values: object) -> list[ImageId]:
    """From many ids, or one."""
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return [image_id(value) for value in values]
    return [image_id(values)]


def _hold(name: ImageId, image: "ImageSource") -> Given:
    """Take hold of it now: the caller may close or overwrite it as soon as we ask for the next."""
    from PIL import Image

    if isinstance(image, str | os.PathLike):
        path = os.path.abspath(os.path.expanduser(image))
        return Given(name, path, os.path.getsize(path) if os.path.isfile(path) else 0)
    if isinstance(image, bytes | bytearray | memoryview):
        content = bytes(image)
        return Given(name, content, len(content))
    if isinstance(image, np.ndarray):
        return Given(name, image.copy(), image.nbytes)
    if isinstance(image, Image.Image):
        with suppress(OSError, ValueError):  # the worker meets the same fault, and reports it
            image = image.copy()
        return Given(name, image, image.width * image.height * len(image.getbands()))
    raise UsageError(f"An image is a path, bytes, a Pillow image or an array, not {type(image).__name__}.")

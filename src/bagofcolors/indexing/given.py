"""Images that come from the caller, under the caller's ids."""

import numbers
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from bagofcolors.containers import formats
from bagofcolors.core.errors import UsageError
from bagofcolors.indexing.tasks import Given, Problem, unreadable
from bagofcolors.store import conditions
from bagofcolors.store.catalog import ImageId

if TYPE_CHECKING:
    from bagofcolors.images.decode import ImageSource


NewImage = tuple[ImageId, "ImageSource"] | tuple[ImageId, "ImageSource", conditions.Metadata]


class Supply:
    """The caller's images. If they fail, what came before is still committed, and the error stays theirs."""

    def __init__(self, images: Iterable[NewImage]) -> None:
        self._images = images
        self.failure: Exception | None = None

    def __iter__(self) -> Iterator[Given]:
        try:
            for name, image, *rest in self._images:
                if len(rest) > 1:
                    raise UsageError("Give each image as (id, image) or (id, image, metadata).")
                yield Given(image_id(name), *_hold(image), conditions.metadata(rest[0]) if rest else None)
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


def _hold(image: "ImageSource") -> tuple["ImageSource | Problem", int]:
    """It and its size, as they are now: the caller may close, overwrite or delete it when asked for more."""
    from PIL import Image

    if isinstance(image, str | os.PathLike):
        return _read(os.path.expanduser(image))
    if isinstance(image, bytes | bytearray | memoryview):
        content = bytes(image)
        return content, len(content)
    if isinstance(image, np.ndarray):
        return image.copy(), image.nbytes
    if isinstance(image, Image.Image):
        try:
            return image.copy(), image.width * image.height * len(image.getbands())
        except (OSError, ValueError) as error:
            return unreadable(error), 0
    raise UsageError(f"An image is a path, bytes, a Pillow image or an array, not {type(image).__name__}.")


def _read(path: str) -> tuple[bytes | Problem, int]:
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a pipe would block
            raise OSError("not a file")
        with open(path, "rb") as file:
            head = file.read(formats.HEAD_BYTES)
            content = head + file.read() if formats.identify(head) else head  # never a whole video
    except (OSError, ValueError) as error:
        return unreadable(error), 0
    return content, len(content)

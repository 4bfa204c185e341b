"""A segment: the descriptions of some images, as arrays that never change."""

import os
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from bagofcolors import arrayfile
from bagofcolors.arrays import Array, Integers
from bagofcolors.errors import DamagedError
from bagofcolors.features.codes import color_codes
from bagofcolors.features.description import Description, Features
from bagofcolors.features.model import Model

if TYPE_CHECKING:
    from bagofcolors.store.inverted import InvertedFile

SUFFIX = ".segment"
DIGEST_BYTES = 16
BY_COLUMN = "color.sums"  # the one array with a column an image
FEATURE_ARRAYS = ("local.words", "local.signatures", "local.places")
LIST_ARRAYS = ("local.lists.starts", "local.lists.signatures", "local.lists.owners")


def new_name() -> str:
    return uuid.uuid4().hex + SUFFIX


def segment_damage(cause: object) -> DamagedError:
    return DamagedError(f"The segment {cause}; `boc index` repairs it by reading its photos again.")


class Segment:
    """Arrays named `channel.name`; all but the `local` channel's have a row an image."""

    def __init__(
        self, arrays: Mapping[str, Array], words: int, file: arrayfile.ArrayFile | None = None
    ) -> None:
        self.arrays = arrays
        self.words = words  # 0 without the local channel
        self.file = file

    @classmethod
    def open(cls, path: Path) -> Self:
        try:
            file = arrayfile.ArrayFile(path)
        except FileNotFoundError as error:
            raise segment_damage(f"{path} is missing") from error
        except DamagedError as error:
            raise segment_damage(error) from error
        return cls(file.arrays, file.meta["words"], file)

    @classmethod
    def of(cls, digests: Sequence[bytes], images: Sequence[Description], model: Model, local: bool) -> Self:
        """In memory, from at least one description."""
        counts = np.array([image.counts for image in images])
        codes, sums = color_codes(model.weigh(counts))
        arrays: dict[str, Array] = {
            "image.digests": np.frombuffer(b"".join(digests), np.uint8).reshape(-1, DIGEST_BYTES),
            "image.sizes": np.array([(image.width, image.height) for image in images], np.uint32),
            "image.captured": np.array([image.captured for image in images], np.int64),
            "image.raw": np.array([image.raw for image in images], np.uint8),
            "image.grey": np.array([image.grey for image in images]),
            "color.counts": counts,
            "color.true": np.array([image.true_counts for image in images]),
            "color.subject": np.array([image.subject_counts for image in images]),
            "color.codes": codes,
            "color.sums": sums,
        }
        if local:
            arrays["local.counts"] = np.array([len(image.features.words) for image in images], np.uint32)
            columns = zip(*(image.features for image in images), strict=True)
            arrays |= dict(zip(FEATURE_ARRAYS, map(np.concatenate, columns), strict=True))
        return cls(arrays, model.settings.words if local else 0)

    def save(self, path: Path) -> None:
        arrayfile.write(path, {"words": self.words}, self.arrays)

    def verify(self) -> None:
        """Read it whole. A damaged file is touched, so that from now on every opening checks it too."""
        if self.file:
            try:
                self.file.verify()
            except DamagedError as error:
                with suppress(OSError):
                    os.utime(self.file.path)
                raise segment_damage(error) from error

    def __len__(self) -> int:
        return len(self.arrays["image.digests"])

    def digest(self, row: int) -> bytes:
        return bytes(self.arrays["image.digests"][row])

    def description(self, row: int) -> Description:
        arrays = self.arrays
        width, height = arrays["image.sizes"][row].tolist()
        return Description(
            width,
            height,
            int(arrays["image.captured"][row]),
            bool(arrays["image.raw"][row]),
            arrays["image.grey"][row],
            arrays["color.counts"][row],
            arrays["color.true"][row],
            arrays["color.subject"][row],
            self.features(row, row + 1) if self.words else Features.empty(),
        )

    def features(self, first_row: int = 0, end_row: int = -1) -> Features:
        """Of consecutive rows, each row's sorted by word."""
        start, end = self.row_starts[first_row], self.row_starts[end_row]
        return Features(*(self.arrays[name][start:end] for name in FEATURE_ARRAYS))

    @cached_property
    def row_starts(self) -> Integers:
        return np.concatenate([[0], np.cumsum(self.arrays["local.counts"], dtype=np.int64)])

    @cached_property
    def inverted(self) -> "InvertedFile":
        """A small segment stores none: its table of words would outweigh it, and building takes moments."""
        from bagofcolors.store.inverted import InvertedFile, invert  # opening an index needs no Numba

        if LIST_ARRAYS[0] in self.arrays:
            return InvertedFile(*(self.arrays[name] for name in LIST_ARRAYS))
        return invert(self.features(), self.row_starts, self.words)

    def release(self) -> None:
        if self.file:
            self.file.release()

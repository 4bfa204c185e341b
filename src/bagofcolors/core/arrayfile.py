"""One file of named arrays that can be memory-mapped: the container of models and segments.

    magic (8 bytes) | header length, header CRC-32 (uint32 each) | JSON header | arrays | CRC-32 of all before

Numbers are little-endian, and each array starts at a multiple of 64 bytes.
"""

import errno
import json
import math
import mmap
import os
import struct
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike

from bagofcolors.core.arrays import Array
from bagofcolors.core.errors import DamagedError

MAGIC = b"BOCARRS\n"
PREFIX = struct.Struct("<8sII")
CHECKSUM = struct.Struct("<I")
PARTIAL_SUFFIX = ".partial"
CHUNK = 1 << 20

Layout = Mapping[str, tuple[DTypeLike, tuple[int, ...]]]


class ArrayFile:
    """A file opened for reading. Its header and length are checked now, its body by `verify`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file:
            prefix = file.read(PREFIX.size)
            if len(prefix) < PREFIX.size or not prefix.startswith(MAGIC):
                raise DamagedError(f"{path} does not begin as it should")
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            self.modified = os.fstat(file.fileno()).st_mtime_ns
        _, length, checksum = PREFIX.unpack(prefix)
        text = self._map[PREFIX.size : PREFIX.size + length]
        if not text or zlib.crc32(text) != checksum:
            raise DamagedError(f"{path} has a damaged header")
        header = json.loads(text)
        offsets, end = _place(header["arrays"], length)
        if len(self._map) != end + CHECKSUM.size:
            raise DamagedError(f"{path} has {len(self._map)} bytes instead of {end + CHECKSUM.size}")
        self.meta: dict[str, Any] = header["meta"]
        self.arrays: dict[str, Array] = {
            name: np.frombuffer(self._map, dtype, math.prod(shape), offsets[name]).reshape(shape)
            for name, (dtype, shape) in header["arrays"].items()
        }

    def verify(self) -> None:
        end = len(self._map) - CHECKSUM.size
        try:
            with self.path.open("rb") as file:  # not the mapping, where a bad sector would be a signal
                sound = _checksum(file, end) == file.read()
        except FileNotFoundError:  # a merge has replaced it since it was opened
            sound = CHECKSUM.pack(zlib.crc32(memoryview(self._map)[:end])) == self._map[end:]
        if not sound:
            raise DamagedError(f"{self.path} fails its checksum")

    def release(self) -> None:
        """Stop counting the pages read so far as this process's memory; the arrays stay valid."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self._map.madvise(mmap.MADV_DONTNEED)


def is_one(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


@contextmanager
def writing(path: Path, meta: Mapping[str, Any], layout: Layout) -> Iterator[Callable[[str, Array], None]]:
    """Yield `append(name, rows)`. The file appears at `path` only whole and synced."""
    arrays = {name: (np.dtype(dtype).str, [int(n) for n in shape]) for name, (dtype, shape) in layout.items()}
    text = json.dumps({"meta": meta, "arrays": arrays}).encode()
    offsets, end = _place(arrays, len(text))
    partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    try:
        with partial.open("w+b") as file:
            file.write(PREFIX.pack(MAGIC, len(text), zlib.crc32(text)) + text)
            file.truncate(end)

            def append(name: str, rows: Array) -> None:
                file.seek(offsets[name])
                offsets[name] += file.write(np.ascontiguousarray(rows, arrays[name][0]).ravel().data)

            yield append
            file.seek(0)
            file.write(_checksum(file, end))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    sync_folder(path.parent)


def sync_folder(path: Path) -> None:
    """Have a new name reach the disk too, where the file system can promise that."""
    if os.name == "posix":
        folder = os.open(path, os.O_RDONLY)
        try:
            os.fsync(folder)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # as network drives answer
                raise
        finally:
            os.close(folder)


def write(path: Path, meta: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
    with writing(path, meta, {name: (array.dtype, array.shape) for name, array in arrays.items()}) as append:
        for name, array in arrays.items():
            append(name, array)


def _place(arrays: Mapping[str, tuple[str, list[int]]], header_length: int) -> tuple[dict[str, int], int]:
    offsets, end = {}, PREFIX.size + header_length
    for name, (dtype, shape) in arrays.items():
        offsets[name] = -(-end // 64) * 64
        end = offsets[name] + np.dtype(dtype).itemsize * math.prod(shape)
    return offsets, end


def _checksum(file: BinaryIO, length: int) -> bytes:
    checksum = 0
    for start in range(0, length, CHUNK):
        checksum = zlib.crc32(file.read(min(CHUNK, length - start)), checksum)
    return CHECKSUM.pack(checksum)

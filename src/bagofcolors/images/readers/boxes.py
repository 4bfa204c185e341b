"""The container of HEIF, AVIF and JPEG XL files."""

from collections.abc import Iterator


def boxes(data: bytes) -> Iterator[tuple[bytes, int, int]]:
    """The type of each top-level box, and where it says that its content starts and ends."""
    start = 0
    while start + 8 <= len(data):
        length, header = int.from_bytes(data[start : start + 4]), 8
        if length == 1:
            length, header = int.from_bytes(data[start + 8 : start + 16]), 16
        elif length == 0:
            length = len(data) - start
        if length < header:
            return
        yield data[start + 4 : start + 8], start + header, start + length
        start += length

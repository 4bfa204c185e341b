"""Tell pictures from other files, by name or by their first bytes. Imports nothing heavy."""

import errno
import os
import re
import stat
from typing import IO

HEAD_BYTES = 64

_RAW_EXTENSIONS = (
    "3fr arw cr2 cr3 crw dcr dng erf fff iiq kdc mef mos mrw nef nrw orf pef raf rw2 rwl sr2 srf srw"
)
_OTHER_EXTENSIONS = (
    "apng avif avifs bmp gif heic heics heif heifs hif j2k jfif jp2 jpe jpeg jpf jpg jpx jxl mpo "
    "pbm pgm png pnm ppm tif tiff webp"
)
_EXTENSIONS = frozenset(f".{name}" for name in f"{_RAW_EXTENSIONS} {_OTHER_EXTENSIONS}".split())

# The first that matches wins. Most RAW files start like any TIFF, and are told apart by their tags later.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "WebP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a",
    "RAW": rb"II\*\0....CR\x02|II\x1a\0\0\0HEAPCCDR|IIR[OS]\x08\0|MMOR\0\0|IIU\0|\0MRM|FUJIFILMCCD-RAW"
    rb"|....ftypcrx |II\*\0....IIII|MM\0\*....MMMM",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  \r\n\x87\n",
    "PPM": rb"P[1-6]\s+(#|\d+\s+\d+\s)",
}
_PATTERNS = {name: re.compile(pattern, re.DOTALL) for name, pattern in _SIGNATURES.items()}

# Videos use the same container, but none of these brands.
_AVIF_BRANDS = {b"avif", b"avis"}
_HEIF_BRANDS = {b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"}


def named_like_image(name: str) -> bool:
    """Whether the extension, in any case, is that of a picture."""
    return os.path.splitext(name)[1].lower() in _EXTENSIONS


def named_like_raw(name: str) -> bool:
    """Whether the extension, in any case, is that of camera RAW."""
    return os.path.splitext(name)[1][1:].lower() in _RAW_EXTENSIONS.split()


def open_regular(path: str | bytes | os.PathLike[str]) -> IO[bytes]:
    """Open a file for reading, but raise OSError for a named pipe, which would wait for a writer."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return open(path, "rb")


def looks_like_image(head: bytes) -> bool:
    """Whether a file that starts with these `HEAD_BYTES` bytes is a picture."""
    return identify(head) is not None


def is_image_file(path: str) -> bool:
    """By its name or else by its first bytes. Raises OSError if those cannot be read."""
    if path.lower().endswith(".thm"):  # a video's sidecar, though a real JPEG
        return False
    if named_like_image(path):
        return True
    with open(path, "rb") as file:
        return looks_like_image(file.read(HEAD_BYTES))


def identify(head: bytes) -> str | None:
    """The name of the format that starts with these `HEAD_BYTES` bytes, if we know it."""
    for name, pattern in _PATTERNS.items():
        if pattern.match(head):
            return name
    if head[4:8] == b"ftyp":
        end = min(int.from_bytes(head[:4]), HEAD_BYTES)
        brands = {head[start : start + 4] for start in range(8, end, 4)}
        if brands & _AVIF_BRANDS:
            return "AVIF"
        if brands & _HEIF_BRANDS:
            return "HEIF"
    return None

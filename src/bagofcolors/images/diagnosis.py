"""Say why a decoder failed. Each has its own exceptions, and most take a lack of memory for bad data."""

import errno
import mmap
import re
import sys

from PIL import Image

from bagofcolors.core.errors import ImageError
from bagofcolors.images.failures import TransientImageError

_HEADROOM = 64 << 20  # bytes that a decoder takes whatever the picture: its code, tables and threads' stacks
_UNSUPPORTED = re.compile(r"unsupported|not (yet )?(supported|implemented)|unknown pixel mode", re.IGNORECASE)
# These formats have so many variants that a failure does not prove the file to be at fault.
_IN_DOUBT = {
    "JPEG 2000": "The JPEG 2000 file cannot be decoded: it is cut off, corrupt or of a rare kind.",
    "RAW": "LibRaw cannot decode the RAW file: it does not know this camera, or the file is cut off.",
    "TIFF": "The TIFF file cannot be decoded: it is cut off, corrupt or of a rare kind.",
    None: "The picture cannot be loaded: its file is closed, cut off or corrupt.",
}


def unsupported(name: str, feature: str) -> ImageError:
    return ImageError(f"This kind of {name} file is not supported ({feature}); convert it to another format.")


def unreadable(error: OSError) -> ImageError:
    return TransientImageError(f"The file cannot be read ({error.strerror}).")


def explain(error: Exception, name: str | None, needed: int) -> ImageError:
    """What to report for a decoder's `error` on a file in the format `name`, or on a picture in memory.

    `needed` is the estimate of the bytes that decoding takes. The decoder must have freed its own by now.
    """
    subject = f"{name} file" if name else "picture"
    # EINVAL is a seek to a nonsensical offset, so the content's fault and not the drive's.
    if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL, errno.ENOMEM):
        return unreadable(error)
    if isinstance(error, Image.DecompressionBombError):
        return ImageError(f"The {subject} has more pixels than Pillow's limit for this format.")
    refused = isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM
    if refused or not _can_allocate(needed + _HEADROOM):
        return TransientImageError(f"There is not enough memory to decode the {subject}.")
    if isinstance(error, ImportError):
        cause = " ".join(str(error).split()).rstrip(".")
        return TransientImageError(f"The decoder for the {subject} cannot be loaded ({cause}).")
    if name and name != "RAW" and _UNSUPPORTED.search(str(error)):
        return unsupported(name, "a rare layout or compression")
    return ImageError(_IN_DOUBT.get(name, f"The {subject} is damaged or cut off."))


def _can_allocate(size: int) -> bool:
    """Ask the system for that much memory without touching it, which takes no time."""
    try:
        if sys.platform == "win32":
            mmap.mmap(-1, size).close()
        else:
            mmap.mmap(-1, size, mmap.MAP_PRIVATE).close()
    except (OSError, OverflowError, MemoryError):
        return False
    return True

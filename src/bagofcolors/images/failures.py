"""Why a picture could not be read, and whether trying again can help. Imports no decoder."""

import os
import sys
from importlib.machinery import PathFinder

from bagofcolors.core.errors import ImageError

# The module of each decoding library, and how the names of the distributions that provide it begin.
_DECODERS = {
    "PIL": "pillow",
    "pillow_heif": "pillow_heif",
    "cv2": "opencv",
    "rawpy": "rawpy",
    "imagecodecs": "imagecodecs",
    "av": "av-",
    "pypdfium2": "pypdfium2",
}


class TransientImageError(ImageError):
    """The machine failed and not the picture: memory was short, or the drive did not answer."""


def decoder_versions() -> str:
    """A text that changes whenever a decoding library is installed, upgraded or removed."""
    # Installers put the version in the name of a folder beside the module. Reading those names takes
    # a millisecond, where importing importlib.metadata alone would slow every refresh by twenty.
    versions = set()
    listings: dict[str, list[str]] = {}
    for module, distribution in _DECODERS.items():
        spec = PathFinder.find_spec(module, sys.path)
        if spec is None or spec.origin is None:
            continue
        try:
            site = os.path.dirname(os.path.dirname(spec.origin))
            if site not in listings:
                listings[site] = [name.lower() for name in os.listdir(site) if name.endswith("-info")]
            records = [name.rpartition(".")[0] for name in listings[site] if name.startswith(distribution)]
            versions.update(records or [f"{module}@{os.stat(spec.origin).st_mtime_ns}"])
        except OSError:  # it was imported from an archive
            versions.add(module)
    return " ".join(sorted(versions))

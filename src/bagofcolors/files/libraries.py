"""Other programs' photo libraries. Their originals can be searched, but no file in them may be touched."""

import os

# Folders that a program shows as one file and keeps a database about, by the end of their names: Apple
# Photos, iPhoto, Aperture and Capture One. The originals are in one subfolder, and the rest is derived.
_PACKAGES = (
    b".photoslibrary",
    b".photolibrary",
    b".migratedphotolibrary",
    b"iphoto library",
    b".aplibrary",
    b".migratedaplibrary",
    b".apvault",
    b".cocatalog",
)
_ORIGINALS = (b"originals", b"masters")
_LIGHTROOM = b".lrlibrary"  # the same, one level down: it has a subfolder for each account
_LIGHTROOM_ON_WINDOWS = [b"adobe", b"lightroom cc", b"data"]
_CAPTURE_ONE_DATABASE = b".cocatalogdb"  # on Windows, only this file marks a folder as a catalog
# Folders of previews that lie among ordinary ones: Lightroom Classic's, and those made for an iPod or iPhone.
_CACHES = (b".lrdata", b".lrcat-data", b"ipod photo cache")
_SYNCED_ORIGINALS = b"mobile downloads.lrdata"  # named like a cache, but may hold a photo's only local copy
_OWNED = (*_PACKAGES, _LIGHTROOM, *_CACHES, b"photo booth library")


def in_library(path: bytes) -> bool:
    """Whether this file belongs to another program's library, which moving or deleting it would break."""
    for spelling in {path, os.path.realpath(path)}:
        folder = os.path.dirname(spelling)
        while (parent := os.path.dirname(folder)) != folder:
            names = _last_names(folder)
            if names[-1].endswith(_OWNED) or names[-3:] == _LIGHTROOM_ON_WINDOWS or is_cache(folder):
                return True
            if names[-1] in _ORIGINALS and _is_capture_one_catalog(parent):
                return True
            folder = parent
    return False


def is_cache(folder: bytes) -> bool:
    """Whether this folder is where a library's previews, thumbnails or other derived files begin."""
    *above, parent, name = _last_names(folder)
    if name.endswith(_CACHES):
        return name != _SYNCED_ORIGINALS
    if parent.endswith(_PACKAGES) or above[-1].endswith(_LIGHTROOM) or above == _LIGHTROOM_ON_WINDOWS:
        return name not in _ORIGINALS
    return name == b"cache" and (parent == b"captureone" or _is_capture_one_catalog(os.path.dirname(folder)))


def _last_names(path: bytes) -> list[bytes]:
    """The last five names of a path in lower case, with empty ones in front if it has fewer."""
    return ([b""] * 5 + path.lower().rsplit(os.fsencode(os.sep), 5))[-5:]


def _is_capture_one_catalog(folder: bytes) -> bool:
    try:
        return any(name.lower().endswith(_CAPTURE_ONE_DATABASE) for name in os.listdir(folder))
    except OSError:
        return False

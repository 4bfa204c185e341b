"""Tags, comments and ratings that a file manager keeps in a file's extended attributes."""

import ctypes
import errno
import os
import sys

# What programs note for themselves, such as where a download came from, and no person would miss.
_BOOKKEEPING = (
    "user.xdg.origin",
    "user.xdg.referrer",
    "user.mime_type",
    "user.dosattrib",
    "user.samba",
    "user.com.dropbox",
    "user.com.apple.quarantine",
    "user.com.apple.lastuseddate",
    "user.com.apple.provenance",
    "user.zone.identifier",
    "user.shatag",
    "user.checksum",
    "user.rsync",
)
_FINDER = ("com.apple.metadata:_kMDItemUserTags", "com.apple.metadata:kMDItemFinderComment")
_EMPTY_PLIST = 42  # bytes, of the list or text that is left when the last tag is taken off


def notes_on(path: bytes) -> set[tuple[str, bytes]]:
    """Each one's name and value. Raises OSError."""
    notes = set[tuple[str, bytes]]()
    if sys.platform == "darwin":
        read, value = ctypes.CDLL(None).getxattr, ctypes.create_string_buffer(1 << 16)
        for name in _FINDER:
            if (length := read(path, name.encode(), value, ctypes.c_size_t(len(value)), 0, 0)) > _EMPTY_PLIST:
                notes.add((name, value.raw[:length]))
    elif sys.platform == "linux":
        try:
            names = os.listxattr(path)
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            names = []
        for name in names:
            if name.startswith("user.") and not name.lower().startswith(_BOOKKEEPING):
                notes.add((name, os.getxattr(path, name)))
    # On a drive without attributes, in a ZIP file and on a Synology, a Mac's are in a file beside it.
    folder, own = os.path.split(path)
    for beside in (b"._" + own, os.path.join(b"@eaDir", own + b"@SynoEAStream")):
        if os.path.isfile(beside := os.path.join(folder, beside)):
            with open(beside, "rb") as file:
                double = file.read(1 << 16)
            notes.update((key, double) for key in _FINDER if key.encode() in double)
    return notes

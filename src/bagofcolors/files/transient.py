"""Files that cannot be relied on to stay: those in snapshots and recycle bins, and cloud placeholders."""

import os
import re
import stat
from typing import Literal

Transience = Literal["snapshot", "recycle bin", "cloud placeholder"]

# The folders of Synology, QNAP, NetApp, ZFS, Snapper, Windows' previous versions, Time Machine and Syncthing.
_SNAPSHOT = re.compile(
    rb"[#~.]snapshots?|@recently-snapshot|@sharesnap|\.zfs|@gmt-\d{4}(\.\d\d){2}-\d\d(\.\d\d){2}"
    rb"|backups\.backupdb|\.mobilebackups|\.timemachine|com\.apple\.timemachine\.localsnapshots|\.stversions",
    re.IGNORECASE,
)
_RECYCLE_BIN = re.compile(
    rb"[#@.]recycle|\.@recycle|[$.]recycle\.bin|network recycle bin( \d+)?|network trash folder"
    rb"|\.trash(es|-\d+)?|(?-i:RECYCLE[RD])",
    re.IGNORECASE,
)
_DESKTOP_TRASH = os.path.join(b"", b".local", b"share", b"Trash", b"")
# Windows' FILE_ATTRIBUTE_OFFLINE, _RECALL_ON_OPEN and _RECALL_ON_DATA_ACCESS; macOS's SF_DATALESS.
_RECALLED = 0x1000 | 0x40000 | 0x400000
_DATALESS = 0x40000000


def transient_kind(name: bytes) -> Transience | None:
    """What a folder of that name is, if its files expire."""
    return (
        "snapshot" if _SNAPSHOT.fullmatch(name) else "recycle bin" if _RECYCLE_BIN.fullmatch(name) else None
    )


def is_dataless(status: os.stat_result) -> bool:
    """Whether the file's bytes are only in the cloud, so that reading it would download them."""
    flagged = (
        getattr(status, "st_file_attributes", 0) & _RECALLED or getattr(status, "st_flags", 0) & _DATALESS
    )
    return bool(flagged) and stat.S_ISREG(status.st_mode)


def transience(path: bytes, status: os.stat_result | None = None) -> Transience | None:
    """Why this file must never be the one that stays. It goes by its arguments alone."""
    if status is not None and is_dataless(status):
        return "cloud placeholder"
    if _DESKTOP_TRASH in path:
        return "recycle bin"
    return next(filter(None, map(transient_kind, os.path.dirname(path).split(os.fsencode(os.sep)))), None)


def transience_now(path: bytes) -> Transience | None:
    """The same for the file as it is now, and for where its links lead. Raises OSError if it is not there."""
    return transience(path, os.stat(path)) or transience(os.path.realpath(path))

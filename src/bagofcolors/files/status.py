"""What the file system says of a file: enough to notice an edit, and to tell two names of one file."""

import os
import stat
import sys
from typing import NamedTuple

_SIGNED = (1 << 63) - 1  # SQLite's integers
_JUNCTION = 0xA0000003  # Windows' IO_REPARSE_TAG_MOUNT_POINT


class Found(NamedTuple):
    size: int
    modified: int  # nanoseconds
    changed: int  # the inode's own time, which an edit that restores `modified` still moves
    device: int
    inode: int  # 0 on the few network drives that have no such number
    link: bool


def examine(path: bytes) -> Found:
    """The file as it is now. The first three fields equal the walk's until the file is changed."""
    return found_at(path, os.stat(path), os.path.islink(path))


def found_at(path: bytes, status: os.stat_result, link: bool) -> Found:
    """The same, given the file's status."""
    changed = status.st_ctime_ns
    if sys.platform == "win32":  # where st_ctime is the time of creation, which no edit moves
        from bagofcolors.files.windows import change_time

        changed = change_time(path)
    # Half the time of calling Found, and a refresh does little else.
    return tuple.__new__(
        Found,
        (
            status.st_size,
            status.st_mtime_ns & _SIGNED,
            changed & _SIGNED,
            status.st_dev & _SIGNED,
            status.st_ino & _SIGNED,
            link,
        ),
    )


def status_of(entry: os.DirEntry[bytes]) -> os.stat_result:
    """On Windows a listing has no inode numbers, and its sizes and times may be out of date."""
    status = entry.stat()
    return status if status.st_ino or stat.S_ISDIR(status.st_mode) else os.stat(entry.path)


def is_link(entry: os.DirEntry[bytes]) -> bool:
    """Whether a subfolder is a symbolic link or one of Windows' junctions."""
    return entry.is_symlink() or getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", 0) == _JUNCTION

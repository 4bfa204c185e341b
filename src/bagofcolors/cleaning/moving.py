"""Moving one file without overwriting another, so that a whole copy of it exists at every moment."""

import ctypes
import errno
import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Self

from bagofcolors.core.arrayfile import sync_folder
from bagofcolors.files.identity import content_digest
from bagofcolors.files.walk import Found, examine

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_AT_FDCWD, _RENAME_NOREPLACE = -100, 1  # Linux
_RENAME_EXCL = 4  # macOS


class ChangedError(OSError):
    def __init__(self) -> None:
        super().__init__(errno.EBUSY, "it changed while it was being moved")


class Attributes(NamedTuple):
    """What a file has besides its bytes, and what some file systems cannot hold."""

    modified: int  # nanoseconds
    mode: int
    owner: int
    group: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(status.st_mtime_ns, stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid)

    def give_to(self, path: Path) -> None:
        """As far as the file system and the user's rights allow."""
        with suppress(OSError):
            os.utime(path, ns=(path.stat().st_atime_ns, self.modified))
        if sys.platform != "win32":
            for owner in (-1, self.owner):  # anyone may set the group, but only root the owner
                with suppress(OSError):
                    os.chown(path, owner, self.group)
        with suppress(OSError):
            path.chmod(self.mode)


def status(path: Path) -> Found:
    return examine(os.fsencode(path))


def move(source: Path, target: Path, token: str, expected: Found, attributes: Attributes) -> None:
    """Move a file whose status is still the `expected` one. After an OSError it is where it was.

    The `token` names the temporary files of a move between file systems, for `clear_up` to find.
    """
    if status(source) != expected:
        raise ChangedError
    try:
        rename(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _move_across(source, target, token, expected, attributes)


def _move_across(source: Path, target: Path, token: str, expected: Found, attributes: Attributes) -> None:
    flag, partial = _temporary_files(target, token)
    placed = False
    try:
        flag.touch()
        _copy(source, partial)
        attributes.give_to(partial)
        rename(partial, target)
        placed = True
        sync_folder(target.parent)
        with flag.open("ab") as beside:  # on macOS, only this gets the new name past the drive's cache
            flush(beside)
        if status(source) != expected:
            raise ChangedError
        _unlink(source)
    except OSError:
        if not placed or os.path.lexists(source):  # or else the copy is all there is now, and must stay
            if placed:
                _unlink(target)
            _discard(partial, flag)
            raise
    _discard(flag)


def clear_up(original: Path, aside: Path, token: str) -> None:
    """Remove what an interrupted move between these places left, in whichever direction it went.

    If the file is whole in both, the one set aside goes. The flag tells such a copy from one that the
    user made.
    """
    for target in (aside, original):
        flag, partial = _temporary_files(target, token)
        if os.path.lexists(flag):
            if _are_twins(original, aside):
                sync_folder(original.parent)
                _unlink(aside)
            _discard(partial, flag)


def flush(file: BinaryIO) -> None:
    """Have what was written reach the disk. On macOS, `fsync` leaves it in the drive's own cache."""
    file.flush()
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # network drives know only `fsync`
            fcntl.fcntl(file.fileno(), fcntl.F_FULLFSYNC)
            return
    os.fsync(file.fileno())


def make_folders(folder: Path, mode: int = 0o777) -> None:
    """Make what is missing of a path, so that it outlasts a power cut as the file put there will."""
    for missing in reversed([above for above in (folder, *folder.parents) if not above.exists()]):
        missing.mkdir(mode, exist_ok=True)
        with suppress(PermissionError):  # a folder that may be written to but not read
            sync_folder(missing.parent)


def rename(source: Path, target: Path) -> None:
    """Like `os.rename`, but an existing target is a FileExistsError on every system."""
    if sys.platform != "win32":
        failure = _rename_exclusively(os.fsencode(source), os.fsencode(target))
        if not failure:
            return
        if failure not in (errno.ENOSYS, errno.EINVAL, errno.ENOTSUP):  # as some network drives answer
            raise OSError(failure, os.strerror(failure))
        if os.path.lexists(target):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
    os.rename(source, target)


def _rename_exclusively(source: bytes, target: bytes) -> int:
    """The error number, or 0. Python has no call that looks and renames in one step."""
    library = ctypes.CDLL(None, use_errno=True)
    if hasattr(library, "renameat2"):
        failed = library.renameat2(_AT_FDCWD, source, _AT_FDCWD, target, _RENAME_NOREPLACE)
    elif hasattr(library, "renamex_np"):
        failed = library.renamex_np(source, target, _RENAME_EXCL)
    else:
        return errno.ENOSYS
    return ctypes.get_errno() if failed else 0


def _temporary_files(target: Path, token: str) -> tuple[Path, Path]:
    """An empty flag that stands while a copy is under way, and the copy until it is whole."""
    return target.with_name(f".boc-{token}.moving"), target.with_name(f".boc-{token}.partial")


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as reading, target.open("xb") as writing:
        shutil.copyfileobj(reading, writing)
        flush(writing)
    if content_digest(target) != content_digest(source):
        raise OSError(errno.EIO, "its copy differs from it")
    try:
        shutil.copystat(source, target)  # for the extended attributes
    except OSError as error:
        if error.errno in DISK_FULL:
            raise


def _are_twins(first: Path, second: Path) -> bool:
    return (
        all(path.is_file() and not path.is_symlink() for path in (first, second))
        and first.resolve() != second.resolve()
        and content_digest(first) == content_digest(second)
    )


def _unlink(path: Path) -> None:
    if sys.platform == "win32" and not os.access(path, os.W_OK):  # where a read-only file cannot be deleted
        path.chmod(stat.S_IWRITE)
        try:
            path.unlink()
        except OSError:
            path.chmod(stat.S_IREAD)
            raise
    else:
        path.unlink()


def _discard(*temporary: Path) -> None:
    """In order, and no further than the first that must stay, so that the flag goes last."""
    with suppress(OSError):
        for path in temporary:
            if os.path.lexists(path):
                _unlink(path)

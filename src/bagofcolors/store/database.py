"""Opening the catalog's SQLite file, on whatever kind of disk it lies."""

import os
import sqlite3
from pathlib import Path, PurePath
from urllib.parse import quote

from bagofcolors.core.errors import BocError
from bagofcolors.store import schema

FILE = "catalog.sqlite"
OLDEST_SQLITE = 3, 24, 0  # the first with upserts


def connect(path: Path) -> tuple[sqlite3.Connection, bool]:
    """A connection, and whether it may be kept for later.

    SQLite shares its log through a file beside the catalog. Where it cannot make that file, the
    connection either misses later commits or locks others out, so it must be short-lived.
    """
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise BocError(
            f"This Python has SQLite {'.'.join(map(str, sqlite3.sqlite_version_info))}, and bagofcolors "
            f"needs {'.'.join(map(str, OLDEST_SQLITE))} or later; use a newer Python or system library."
        )
    connection = _open(path)
    try:
        schema.version(connection)
    except sqlite3.Error as error:
        connection.close()
        if error_name(error).startswith("IOERR_SHM"):
            return _unshared(_open(path)), False  # on a full disk
        # Only trying shows that a folder is read-only: on Windows `os.access` always says yes.
        if not error_name(error).startswith(("CANTOPEN", "READONLY")):
            raise
        if not os.path.exists(f"{path}-wal"):
            return _open(path, "?immutable=1"), False
        if os.path.exists(f"{path}-shm"):
            raise
        unlocked = "win32-none" if os.name == "nt" else "unix-none"  # a copy whose log has commits
        return _unshared(_open(path, f"?mode=ro&vfs={unlocked}")), False
    return connection, True


def error_name(error: sqlite3.Error) -> str:
    return str(getattr(error, "sqlite_errorname", "")).removeprefix("SQLITE_")


def address(path: PurePath) -> str:
    """SQLite takes no host in a URI, so that of a Windows network path goes after an empty one."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def _open(path: Path, options: str = "") -> sqlite3.Connection:
    uri = address(path) + options
    return sqlite3.connect(uri, timeout=30, isolation_level=None, check_same_thread=False, uri=True)


def _unshared(connection: sqlite3.Connection) -> sqlite3.Connection:
    """Keep the log's index in memory."""
    connection.execute("PRAGMA locking_mode = EXCLUSIVE")
    return connection

"""The catalog's SQLite file: its schema, its version and its transactions."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FILE = "catalog.sqlite"
FORMAT_VERSION = 1
_PASSING = ("BUSY", "CANTOPEN", "FULL", "IOERR", "LOCKED", "NOMEM", "PERM", "PROTOCOL", "READONLY")
_TYPES = {"INTEGER": int, "TEXT": str | None, "BLOB": bytes | None}

_TABLES = [
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    # `modified` is the file's time when its checksum was last known to hold.
    """CREATE TABLE segments (
        id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, rows INTEGER, size INTEGER,
        modified INTEGER)""",
    # A row that nothing refers to is not `live`. It can come back until a merge drops it.
    """CREATE TABLE contents (
        digest BLOB PRIMARY KEY, segment INTEGER, row INTEGER, live INTEGER) WITHOUT ROWID""",
    "CREATE INDEX tombstones ON contents (segment, row) WHERE NOT live",
    "CREATE TABLE roots (path BLOB PRIMARY KEY, exclude TEXT) WITHOUT ROWID",
    "CREATE TABLE removed (path BLOB PRIMARY KEY) WITHOUT ROWID",
    "CREATE TABLE folders (id INTEGER PRIMARY KEY, path BLOB UNIQUE)",
    # A file that is no picture has a `problem` instead of a digest, so that it is not read again.
    """CREATE TABLE files (
        folder INTEGER, name BLOB, size INTEGER, modified INTEGER, changed INTEGER, device INTEGER,
        inode INTEGER, link INTEGER, online INTEGER, digest BLOB, problem TEXT,
        PRIMARY KEY (folder, name)) WITHOUT ROWID""",
    "CREATE INDEX files_by_digest ON files (digest, online, size)",
    "CREATE TABLE images (id PRIMARY KEY, size INTEGER, digest BLOB NOT NULL) WITHOUT ROWID",
    "CREATE INDEX images_by_digest ON images (digest, size)",
    # Second copies, as of the sizes above, by which SQLite's integrity check notices a changed byte.
    "CREATE INDEX meta_again ON meta (value)",
    "CREATE INDEX segments_again ON segments (name, rows, size)",
    "CREATE INDEX roots_again ON roots (exclude)",
    "CREATE INDEX removed_again ON removed (path DESC)",
]
_REVIVE = "UPDATE contents SET live = 1 WHERE digest = NEW.digest AND NOT live;"
_BURY = """UPDATE contents SET live = 0 WHERE digest = OLD.digest
    AND NOT EXISTS (SELECT 1 FROM files WHERE digest = OLD.digest)
    AND NOT EXISTS (SELECT 1 FROM images WHERE digest = OLD.digest);"""
_TRIGGERS = [
    f"CREATE TRIGGER {table}_{event.split()[0].lower()} AFTER {event} ON {table} BEGIN {actions} END"
    for table in ("files", "images")
    for event, actions in (("INSERT", _REVIVE), ("DELETE", _BURY), ("UPDATE OF digest", _REVIVE + _BURY))
]


def connect(path: Path) -> tuple[sqlite3.Connection, bool]:
    """A connection, and whether it may be kept for later.

    SQLite shares its log through a file beside the catalog. Where it cannot make that file, the
    connection either misses later commits or locks others out, so it must be short-lived.
    """
    if not os.access(path.parent, os.W_OK) and not os.path.exists(f"{path}-wal"):
        return _open(path, "?immutable=1"), False
    connection = _open(path)
    try:
        version(connection)
    except sqlite3.Error as error:
        connection.close()
        if not error.sqlite_errorname.startswith("SQLITE_IOERR_SHM"):
            raise
        connection = _open(path)  # on a full disk
        connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        return connection, False
    return connection, True


def _open(path: Path, options: str = "") -> sqlite3.Connection:
    address = path.as_uri() + options
    return sqlite3.connect(address, timeout=30, isolation_level=None, check_same_thread=False, uri=True)


def is_passing(error: sqlite3.Error) -> bool:
    """Whether the fault lies in the circumstances, and not in the file."""
    return getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").startswith(_PASSING)


def version(connection: sqlite3.Connection) -> int:
    """0 until the catalog has been made."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def has_schema(connection: sqlite3.Connection) -> bool:
    """Whether all that `create` makes is there, word for word."""
    found = connection.execute("SELECT CAST(sql AS BLOB) FROM sqlite_master WHERE sql IS NOT NULL")
    statements = [sql.split() for (sql,) in found]
    return all(statement.encode().split() in statements for statement in _TABLES + _TRIGGERS)


def has_declared_types(connection: sqlite3.Connection) -> bool:
    """SQLite's integrity check looks neither at a value's type, nor at whether its text can be decoded."""
    ours = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    for (table,) in connection.execute(ours).fetchall():
        columns = connection.execute("SELECT type FROM pragma_table_info(?)", (table,))
        types = [_TYPES.get(declared, object) for (declared,) in columns]
        for row in connection.execute(f'SELECT * FROM "{table}"'):
            if not all(map(isinstance, row, types)):
                return False
    return True


def create(connection: sqlite3.Connection, meta: dict[str, str]) -> None:
    connection.execute("PRAGMA journal_mode = WAL")  # readers keep their snapshot while a writer commits
    with transaction(connection):
        for statement in _TABLES + _TRIGGERS:
            connection.execute(statement)
        connection.executemany("INSERT INTO meta VALUES (?, ?)", [*meta.items(), ("generation", 0)])
        connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """All or nothing. A change moves the generation on, by which readers know to look again."""
    with connection:
        connection.execute("BEGIN IMMEDIATE")
        before = connection.total_changes
        yield
        if connection.total_changes != before:
            connection.execute("UPDATE meta SET value = value + 1 WHERE key = 'generation'")

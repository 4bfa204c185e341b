"""The catalog's tables, as numbered migrations. A new index is made by running them all.

A released migration never changes: the next format is one more of them.
"""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

_TYPES = {"INTEGER": int, "TEXT": str | None, "BLOB": bytes | None}


class Migration(NamedTuple):
    statements: Sequence[str]
    # A query for each new table, giving what the statements would put there. Readers of the older format
    # see these as views, and so change nothing.
    stand_ins: dict[str, str]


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

# Format 1 lists its channels, in order, in one value with commas.
_LISTED_CHANNELS = """WITH RECURSIVE listed (name, position, rest) AS (
        SELECT NULL, -1, value || ',' FROM meta WHERE key = 'channels'
        UNION ALL SELECT substr(rest, 1, instr(rest, ',') - 1), position + 1,
            substr(rest, instr(rest, ',') + 1) FROM listed WHERE rest != '')
    SELECT name, position, value AS identity, '{}' AS config FROM listed, meta
    WHERE name IS NOT NULL AND key = 'model'"""
_FILE_CONTENTS = "SELECT DISTINCT digest FROM files WHERE digest IS NOT NULL"


_PART_TRIGGERS = [
    f"CREATE TRIGGER parts_of_{table}_{event.split()[0].lower()} AFTER {event} ON {table} "
    f"BEGIN {actions.replace('UPDATE contents', 'UPDATE parts')} END"
    for table in ("files", "images")
    for event, actions in (("INSERT", _REVIVE), ("DELETE", _BURY), ("UPDATE OF digest", _REVIVE + _BURY))
]
# Any file may be the sidecar of another in its folder.
_REDATE = """INSERT INTO news SELECT {0}.folder, {0}.name
    WHERE NOT EXISTS (SELECT 1 FROM news WHERE folder = {0}.folder AND name = {0}.name);"""
_FORGET_FILE = "DELETE FROM {} WHERE folder = OLD.folder AND name = OLD.name;"


def _no_rows(columns: str) -> str:
    return f"SELECT {', '.join(f'NULL AS {column}' for column in columns.split())} WHERE 0"


MIGRATIONS = [
    Migration([*_TABLES, *_TRIGGERS, "INSERT INTO meta VALUES ('generation', 0)"], {}),
    Migration(
        [
            """CREATE TABLE channels (
                name TEXT PRIMARY KEY, position INTEGER, identity TEXT, config TEXT) WITHOUT ROWID""",
            """CREATE TABLE layers (
                name TEXT PRIMARY KEY, segment INTEGER, channel TEXT, rows INTEGER, size INTEGER,
                modified INTEGER) WITHOUT ROWID""",
            # An image under an id has the folder 0, and its id for a name.
            """CREATE TABLE metadata (
                folder INTEGER, name, key TEXT, value TEXT, PRIMARY KEY (folder, name, key)) WITHOUT ROWID""",
            "CREATE INDEX metadata_by_value ON metadata (key, value)",
            # The metadata of files that have gone, until their content turns up again.
            """CREATE TABLE detached (
                digest BLOB, path BLOB, key TEXT, value TEXT,
                PRIMARY KEY (digest, path, key)) WITHOUT ROWID""",
            # Format 1 missed the dates of some kinds of file, so their headers are read once more.
            "CREATE TABLE undated (digest BLOB PRIMARY KEY) WITHOUT ROWID",
            "CREATE TABLE dates (digest BLOB PRIMARY KEY, captured INTEGER) WITHOUT ROWID",
            """CREATE TABLE choices (
                kind TEXT, subject BLOB, other BLOB, PRIMARY KEY (kind, subject, other)) WITHOUT ROWID""",
            "CREATE INDEX channels_again ON channels (position, identity, config)",
            "CREATE INDEX layers_again ON layers (segment, channel, rows, size)",
            "CREATE INDEX detached_again ON detached (path, value)",
            "CREATE INDEX dates_again ON dates (captured)",
            "CREATE INDEX choices_again ON choices (other)",
            f"INSERT INTO channels {_LISTED_CHANNELS}",
            f"INSERT INTO undated {_FILE_CONTENTS}",
            "DELETE FROM meta WHERE key = 'channels'",
            "INSERT INTO meta VALUES ('identity', lower(hex(randomblob(16))))",
        ],
        {
            "channels": _LISTED_CHANNELS,
            "layers": _no_rows("name segment channel rows size modified"),
            "metadata": _no_rows("folder name key value"),
            "detached": _no_rows("digest path key value"),
            "undated": _FILE_CONTENTS,
            "dates": _no_rows("digest captured"),
            "choices": _no_rows("kind subject other"),
        },
    ),
    Migration(
        [
            # A content's first row is in `contents`. These are its later frames or pages.
            """CREATE TABLE parts (
                digest BLOB, position REAL, segment INTEGER, row INTEGER, live INTEGER,
                PRIMARY KEY (digest, position)) WITHOUT ROWID""",
            "CREATE INDEX parts_by_segment ON parts (segment, live, row)",
            "CREATE TABLE media (digest BLOB PRIMARY KEY, medium TEXT, length REAL) WITHOUT ROWID",
            "CREATE TABLE unfinished (digest BLOB PRIMARY KEY, spans INTEGER) WITHOUT ROWID",
            """CREATE TABLE hashes (
                folder INTEGER, name BLOB, size INTEGER, modified INTEGER, changed INTEGER, digest BLOB,
                PRIMARY KEY (folder, name)) WITHOUT ROWID""",
            """CREATE TABLE outside_dates (
                folder INTEGER, name BLOB, captured INTEGER, source TEXT,
                PRIMARY KEY (folder, name)) WITHOUT ROWID""",
            # Files that have come, changed or gone since the outside dates were worked out.
            "CREATE TABLE news (folder INTEGER, name BLOB, PRIMARY KEY (folder, name)) WITHOUT ROWID",
            # Formats 1 and 2 misread HDR pictures, so each file's header is read once more.
            "CREATE TABLE unrevised (digest BLOB PRIMARY KEY) WITHOUT ROWID",
            "CREATE TABLE mounts (path BLOB PRIMARY KEY) WITHOUT ROWID",
            "CREATE INDEX media_again ON media (medium, length)",
            "CREATE INDEX unfinished_again ON unfinished (spans)",
            "CREATE INDEX hashes_again ON hashes (digest)",
            "CREATE INDEX outside_dates_by_time ON outside_dates (captured, source)",
            "CREATE INDEX mounts_again ON mounts (path DESC)",
            *_PART_TRIGGERS,
            f"CREATE TRIGGER file_arrives AFTER INSERT ON files BEGIN {_REDATE.format('NEW')} END",
            f"""CREATE TRIGGER file_changes AFTER UPDATE OF changed ON files
                BEGIN {_REDATE.format("NEW")} END""",
            f"""CREATE TRIGGER file_goes AFTER DELETE ON files BEGIN {_REDATE.format("OLD")}
                {_FORGET_FILE.format("hashes")} {_FORGET_FILE.format("outside_dates")} END""",
            """CREATE TRIGGER content_goes AFTER DELETE ON contents BEGIN
                DELETE FROM media WHERE digest = OLD.digest;
                DELETE FROM unfinished WHERE digest = OLD.digest; END""",
            "INSERT INTO meta SELECT 'mounts unknown', 1 FROM folders LIMIT 1",
            "INSERT INTO news SELECT folder, name FROM files",
            f"INSERT INTO unrevised {_FILE_CONTENTS} UNION SELECT digest FROM undated",
        ],
        {
            "parts": _no_rows("digest position segment row live"),
            "media": _no_rows("digest medium length"),
            "unfinished": _no_rows("digest spans"),
            "hashes": _no_rows("folder name size modified changed digest"),
            "outside_dates": _no_rows("folder name captured source"),
            "news": _no_rows("folder name"),
            "unrevised": _FILE_CONTENTS,
            "mounts": _no_rows("path"),
        },
    ),
]
FORMAT_VERSION = len(MIGRATIONS)


def version(connection: sqlite3.Connection) -> int:
    """0 until the catalog has been made."""
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def migrate(connection: sqlite3.Connection, target: int = FORMAT_VERSION) -> None:
    """Within the caller's transaction, so that a kill leaves one whole format or the other."""
    for migration in MIGRATIONS[version(connection) : target]:
        for statement in migration.statements:
            connection.execute(statement)
    connection.execute(f"PRAGMA user_version = {target}")


def stand_in(connection: sqlite3.Connection, format_version: int) -> None:
    """Make a catalog of that format look like one of the newest, to this connection alone."""
    for (name,) in connection.execute("SELECT name FROM sqlite_temp_master WHERE type = 'view'").fetchall():
        connection.execute(f"DROP VIEW temp.{name}")
    for migration in MIGRATIONS[format_version:] if format_version > 0 else ():
        for name, query in migration.stand_ins.items():
            connection.execute(f"CREATE TEMP VIEW {name} AS {query}")


def is_complete(connection: sqlite3.Connection) -> bool:
    """Whether all that the migrations of its format make is there. Anything more does no harm."""
    return _expected(version(connection)).items() <= _definitions(connection).items()


def has_declared_types(connection: sqlite3.Connection) -> bool:
    """SQLite's integrity check looks neither at a value's type, nor at whether its text can be decoded."""
    for name, definition in _expected(version(connection)).items():
        if definition[1] == b"TABLE":
            columns = connection.execute("SELECT type FROM pragma_table_info(?)", (name.decode(),))
            types = [_TYPES.get(declared, object) for (declared,) in columns]
            for row in connection.execute(f"SELECT * FROM main.{name.decode()}"):
                if not all(map(isinstance, row, types)):
                    return False
    return True


@cache
def _expected(format_version: int) -> dict[bytes, list[bytes]]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as blank:
        migrate(blank, format_version)
        return _definitions(blank)


def _definitions(connection: sqlite3.Connection) -> dict[bytes, list[bytes]]:
    """The words of each table, index and trigger; as bytes, since damaged ones may not be text."""
    found = connection.execute(
        """SELECT CAST(name AS BLOB), CAST(sql AS BLOB) FROM sqlite_master
        WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite%'"""
    )
    return {name: sql.split() for name, sql in found}

"""What earlier runs worked out, kept in a file of its own that can be lost without harm."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

FILE = "duplicates.sqlite"
PATIENCE = 2.0  # seconds to wait for another run's write
BATCH = 200  # values to a transaction, so that an interrupted run keeps most of its work

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS kept (kind TEXT, key BLOB, value TEXT, sum INT, PRIMARY KEY (kind, key))"
)


@cache
def rules_checksum(package: Path = Path(__file__).parents[1]) -> int:
    """Of all our code and fitted weights, so that no verdict can outlive the rules that gave it."""
    files = sorted(path for pattern in ("*.py", "*.json") for path in package.rglob(pattern))
    return zlib.crc32(b"".join(map(Path.read_bytes, files)))


class Cache:
    """JSON values by kind and key, for the threads of one run. Where the file fails, the run goes on."""

    def __init__(self, folder: Path, decoders: str) -> None:
        self._path = folder / FILE
        self._version = zlib.crc32(decoders.encode(), rules_checksum()) >> 1
        self._lock = threading.Lock()
        self._new: dict[tuple[str, bytes], str] = {}
        self._connection: sqlite3.Connection | None = None
        self._open()
        if self._connection is None:  # a damaged file has now been dropped
            self._open()

    def get(self, kind: str, key: bytes) -> Any:
        """None if it is not known."""
        with self._lock:
            text = self._new.get((kind, key)) or self._read("kind = ? AND key = ?", kind, key).get(key)
        return None if text is None else json.loads(text)

    def all(self, kind: str) -> dict[str, Any]:
        """The values of one kind, whose keys are text."""
        with self._lock:
            self._save()
            return {key.decode(): json.loads(text) for key, text in self._read("kind = ?", kind).items()}

    def drop(self, kind: str, keys: Iterable[str]) -> None:
        with self._lock:
            self._write("DELETE FROM kept WHERE kind = ? AND key = ?", [(kind, key.encode()) for key in keys])

    def put(self, kind: str, key: bytes, value: object) -> None:
        with self._lock:
            self._new[kind, key] = json.dumps(value, separators=(",", ":"))
            if len(self._new) % BATCH == 0:
                self._save()

    def close(self) -> None:
        with self._lock:
            self._save()
            if self._connection:
                self._connection.close()
            self._connection = None

    def _open(self) -> None:
        try:
            self._connection = connection = sqlite3.connect(self._path, PATIENCE, check_same_thread=False)
            if connection.execute("PRAGMA user_version").fetchone()[0] != self._version:
                connection.executescript(
                    f"BEGIN IMMEDIATE; DROP TABLE IF EXISTS kept; {_SCHEMA};"
                    f"PRAGMA user_version = {self._version}; COMMIT"
                )
        except (sqlite3.Error, UnicodeDecodeError) as error:
            self._give_up(error)

    def _read(self, condition: str, *values: object) -> dict[bytes, str]:
        sql = f"SELECT CAST(key AS BLOB), CAST(value AS BLOB), sum FROM kept WHERE {condition}"
        try:
            rows = self._connection.execute(sql, values).fetchall() if self._connection else []
        except (sqlite3.Error, UnicodeDecodeError) as error:
            self._give_up(error)
            return {}
        # SQLite does not notice a changed byte, and files are removed on these values.
        return {
            key: text.decode()
            for key, text, total in rows
            if key and text and total == zlib.crc32(key + text)
        }

    def _save(self) -> None:
        rows = [(kind, key, text, zlib.crc32(key + text.encode())) for (kind, key), text in self._new.items()]
        if self._write("INSERT OR REPLACE INTO kept VALUES (?, ?, ?, ?)", rows):
            self._new.clear()

    def _write(self, sql: str, rows: Sequence[tuple[object, ...]]) -> bool:
        if not (self._connection and rows):
            return False
        try:
            with self._connection as connection:
                connection.executemany(sql, rows)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if not _is_named(error, "SQLITE_READONLY"):  # what is there can still be read
                self._give_up(error)
            return False
        return True

    def _give_up(self, error: Exception) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        if not _is_named(error, "SQLITE_BUSY", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_FULL"):
            with suppress(OSError):
                self._path.unlink()


def _is_named(error: Exception, *names: str) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(names)

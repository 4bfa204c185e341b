"""The catalog's questions and changes: which path or id has which content, and where that is kept."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from bagofcolors.images.walk import Found
from bagofcolors.store import database

ImageId = str | int
PASSED_OVER = ""  # the `problem` of a file that neither is a picture nor is named like one
# The fields of a Found, whether the file is online, and its problem.
Known = tuple[int, int, int, int, int, bool, bool, str | None]

_FILES = "files JOIN folders ON folders.id = folder"
_FOLDERS_UNDER = "SELECT id FROM folders WHERE path = :path OR (path >= :low AND path < :high)"
_FOLDER_ID = "(SELECT id FROM folders WHERE path = :folder)"
_UNDER = f"(folder IN ({_FOLDERS_UNDER}) OR (folder = {_FOLDER_ID} AND name = :name))"
_FILE = f"folder = {_FOLDER_ID} AND name = :name"
_STATUS = "size, modified, changed, device, inode, link"
_HAS_ENTRY = """(EXISTS (SELECT 1 FROM files WHERE digest = {0})
    OR EXISTS (SELECT 1 FROM images WHERE digest = {0}))"""
_ENTRIES = f"""SELECT path, name, NULL AS id, size, online, device, inode, link, digest FROM {_FILES}
    UNION ALL SELECT NULL, NULL, id, size, 1, NULL, NULL, 0, digest FROM images"""


class SegmentRecord(NamedTuple):
    id: int
    name: str
    rows: int
    size: int
    modified: int


class Entry(NamedTuple):
    """A file, or an image under the caller's id."""

    path: bytes | None
    id: ImageId | None
    size: int
    online: bool
    identity: tuple[int, int] | None  # the same for all links to one file
    link: bool
    digest: bytes


class Catalog:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.run = connection.execute

    def transaction(self) -> AbstractContextManager[None]:
        return database.transaction(self.connection)

    def meta(self, key: str) -> Any:
        return self._value("SELECT value FROM meta WHERE key = ?", (key,))

    def size(self) -> int:
        return int(self._value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"))

    def _value(self, sql: str, parameters: Any = ()) -> Any:
        row = self.run(sql, parameters).fetchone()
        return row[0] if row else None

    # Segments and contents

    def segments(self) -> list[SegmentRecord]:
        return [SegmentRecord(*row) for row in self.run("SELECT * FROM segments ORDER BY id")]

    def dead_rows(self, segment: int) -> list[int]:
        return [
            row for (row,) in self.run("SELECT row FROM contents WHERE NOT live AND segment = ?", (segment,))
        ]

    def locate(self, digest: bytes) -> tuple[int, int] | None:
        """The segment and row of that content, live or not."""
        place = self.run("SELECT segment, row FROM contents WHERE digest = ?", (digest,)).fetchone()
        return (place[0], place[1]) if place else None

    def add_segment(self, name: str, status: os.stat_result, digests: Sequence[bytes]) -> None:
        """Record a written segment as the place of these contents, new or moved."""
        record = name, len(digests), status.st_size, status.st_mtime_ns
        segment = self.run("INSERT INTO segments VALUES (NULL, ?, ?, ?, ?)", record).lastrowid
        self.connection.executemany(
            f"""INSERT INTO contents VALUES (:digest, :segment, :row, {_HAS_ENTRY.format(":digest")})
            ON CONFLICT DO UPDATE SET segment = :segment, row = :row""",
            ({"digest": digest, "segment": segment, "row": row} for row, digest in enumerate(digests)),
        )

    def drop_merged_segment(self, segment: int) -> None:
        """Its live contents have moved; the rest go with it."""
        self.run("DELETE FROM contents WHERE NOT live AND segment = ?", (segment,))
        self.run("DELETE FROM segments WHERE id = ?", (segment,))

    def drop_damaged_segment(self, segment: int) -> list[ImageId]:
        """Have its files read again. Images that were added under ids are lost; return those ids."""
        held = "digest IN (SELECT digest FROM contents WHERE segment = ?)"
        self.run(f"UPDATE files SET changed = -1 WHERE {held}", (segment,))
        lost = [image for (image,) in self.run(f"DELETE FROM images WHERE {held} RETURNING id", (segment,))]
        self.run("DELETE FROM contents WHERE segment = ?", (segment,))
        self.run("DELETE FROM segments WHERE id = ?", (segment,))
        return lost

    def stamp_segment(self, segment: int, modified: int) -> None:
        self.run("UPDATE segments SET modified = ? WHERE id = ?", (modified, segment))

    def fault(self) -> str | None:
        """Read it all, and say what is wrong with it, if anything."""
        try:
            verdict = self._value("PRAGMA integrity_check(1)")
        except UnicodeDecodeError:  # SQLite's complaint quotes the damaged bytes
            verdict = "unreadable schema"
        if verdict != "ok":
            return f"is damaged ({' '.join(verdict.split())})"
        if not database.has_schema(self.connection):
            return "has a damaged schema"
        if not database.has_declared_types(self.connection):
            return "holds a value of the wrong type"
        # Every row has a content, live just if an entry has it; every entry has one, or awaits repair.
        consistent = self._value(f"""SELECT
            (SELECT count(*) FROM contents) = (SELECT total(rows) FROM segments)
            AND NOT EXISTS (SELECT 1 FROM contents LEFT JOIN segments ON id = segment
                WHERE (row BETWEEN 0 AND rows - 1) IS NOT TRUE
                OR live IS NOT {_HAS_ENTRY.format("contents.digest")})
            AND NOT EXISTS (SELECT digest FROM files WHERE problem IS NULL AND changed >= 0
                UNION SELECT digest FROM images EXCEPT SELECT digest FROM contents)
            AND NOT EXISTS (SELECT folder FROM files EXCEPT SELECT id FROM folders)
            AND NOT EXISTS (SELECT 1 FROM files WHERE (digest IS NULL) != (typeof(problem) = 'text'))""")
        return None if consistent else "contradicts itself"

    def count_unread(self) -> int:
        """Files whose segment was dropped as damaged."""
        sql = "SELECT count(*) FROM files WHERE changed < 0 AND digest NOT IN (SELECT digest FROM contents)"
        return int(self._value(sql))

    # Entries

    def entries(self, digest: bytes) -> list[Entry]:
        return list(self._entries("WHERE digest = ?", (digest,)))

    def all_entries(self, offset: int = 0, limit: int = -1) -> Iterator[Entry]:
        """By folder and name, then by id."""
        order = "ORDER BY path IS NULL, path, name, id LIMIT ? OFFSET ?"
        return self._entries(f"WHERE digest IN (SELECT digest FROM contents) {order}", (limit, offset))

    def _entries(self, clause: str, parameters: Any) -> Iterator[Entry]:
        for folder, name, image, size, online, device, inode, link, digest in self.run(
            f"SELECT * FROM ({_ENTRIES}) {clause}", parameters
        ):
            path = None if folder is None else os.path.join(folder, name)
            yield Entry(
                path, image, size, bool(online), (device, inode) if inode else None, bool(link), digest
            )

    def count_entries(self) -> tuple[int, int]:
        """All, and those that are offline."""
        sql = f"SELECT count(*), total(NOT online) FROM ({_ENTRIES}) JOIN contents USING (digest)"
        images, offline = self.run(sql).fetchone()
        return images, int(offline)

    def places_under(self, path: bytes) -> list[tuple[int, int]]:
        return self.run(
            f"SELECT segment, row FROM files JOIN contents USING (digest) WHERE {_UNDER}", _under(path)
        ).fetchall()

    def digest_of_image(self, image: ImageId) -> bytes | None:
        digest: bytes | None = self._value("SELECT digest FROM images WHERE id = ?", (image,))
        return digest

    def put_image(self, image: ImageId, size: int, digest: bytes) -> None:
        self.run(
            """INSERT INTO images VALUES (?, ?, ?)
            ON CONFLICT DO UPDATE SET size = excluded.size, digest = excluded.digest""",
            (image, size, digest),
        )

    def images(self) -> Iterator[tuple[ImageId, int, bytes]]:
        """Each id with its size and digest."""
        return self.run("SELECT id, size, digest FROM images")

    def drop_image(self, image: ImageId) -> int:
        return self.run("DELETE FROM images WHERE id = ?", (image,)).rowcount

    # Files

    def files_in(self, folder: bytes, name: bytes | None = None) -> dict[bytes, Known]:
        """By name; with a `name`, that file alone."""
        condition = _FILE if name else f"folder = {_FOLDER_ID}"
        sql = f"SELECT name, {_STATUS}, online, problem FROM files WHERE {condition}"
        return {row[0]: row[1:] for row in self.run(sql, {"folder": folder, "name": name})}

    def digest_of_file(self, path: bytes) -> bytes | None:
        digest: bytes | None = self._value(f"SELECT digest FROM files WHERE {_FILE}", _under(path))
        return digest

    def bring_back(self, path: bytes, found: Found) -> None:
        """Its content is as it was."""
        self.run(
            f"UPDATE files SET (online, device, inode, link) = (1, :device, :inode, :link) WHERE {_FILE}",
            _under(path) | found._asdict(),
        )

    def put_file(
        self, path: bytes, found: Found, digest: bytes | None, problem: str | None = None, online: bool = True
    ) -> None:
        folder, name = os.path.split(path)
        self.run("INSERT OR IGNORE INTO folders (path) VALUES (?)", (folder,))
        self.run(
            f"""INSERT INTO files
            VALUES ((SELECT id FROM folders WHERE path = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET ({_STATUS}, online, digest, problem) = (
                excluded.size, excluded.modified, excluded.changed, excluded.device, excluded.inode,
                excluded.link, excluded.online, excluded.digest, excluded.problem)""",
            (folder, name, *found, online, digest, problem),
        )

    def pictures(self) -> Iterator[tuple[bytes, Found, bytes, bool]]:
        """Each picture file's path, status, digest and whether it is online."""
        sql = f"SELECT path, name, digest, online, {_STATUS} FROM {_FILES} WHERE problem IS NULL"
        for folder, name, digest, online, *status in self.run(sql):
            yield os.path.join(folder, name), Found(*status), digest, online

    def drop_file(self, path: bytes) -> bytes | None:
        """Return its digest, if it was a picture."""
        digest = self.digest_of_file(path)
        self.run(f"DELETE FROM files WHERE {_FILE}", _under(path))
        return digest

    def drop_under(self, path: bytes) -> None:
        self.run(f"DELETE FROM files WHERE {_UNDER}", _under(path))

    def drop_offline_twin(self, digest: bytes) -> bool:
        """Forget one offline file with this content, if there is any."""
        twin = "SELECT folder, name FROM files WHERE digest = ? AND online = 0 LIMIT 1"
        return self.run(f"DELETE FROM files WHERE (folder, name) = ({twin})", (digest,)).rowcount > 0

    def set_online(self, paths: Iterable[bytes], online: bool) -> None:
        """Of each file, or of all that is under each folder."""
        sql = f"UPDATE files SET online = :online WHERE {_UNDER} AND online != :online"
        self.connection.executemany(sql, (_under(path) | {"online": online} for path in paths))

    def count_under(self, path: bytes) -> int:
        return int(self._value(f"SELECT count(digest) FROM files WHERE {_UNDER}", _under(path)))

    def folders_under(self, path: bytes) -> list[bytes]:
        sql = f"SELECT path FROM folders WHERE id IN ({_FOLDERS_UNDER})"
        return [folder for (folder,) in self.run(sql, _under(path))]

    def drop_empty_folders(self) -> None:
        self.run("DELETE FROM folders WHERE NOT EXISTS (SELECT 1 FROM files WHERE folder = folders.id)")

    def retry_problems_unless(self, decoders: str) -> None:
        """Files that could not be read get another chance when the decoders have changed."""
        if self.meta("decoders") != decoders:
            self.run("DELETE FROM files WHERE digest IS NULL")
            self.run("INSERT OR REPLACE INTO meta VALUES ('decoders', ?)", (decoders,))

    # What to walk

    def roots(self) -> dict[bytes, list[str]]:
        """Each path that was given to `add`, with its globs to exclude."""
        return {path: json.loads(globs) for path, globs in self.run("SELECT * FROM roots ORDER BY path")}

    def put_root(self, path: bytes, exclude: Sequence[str]) -> None:
        self.run("INSERT OR REPLACE INTO roots VALUES (?, ?)", (path, json.dumps(list(exclude))))
        self.keep_out(path, False)

    def drop_root(self, path: bytes) -> None:
        self.run("DELETE FROM roots WHERE path = ?", (path,))

    def removed(self) -> set[bytes]:
        return {path for (path,) in self.run("SELECT path FROM removed")}

    def keep_out(self, path: bytes, out: bool) -> None:
        self.run(
            "INSERT OR IGNORE INTO removed VALUES (?)" if out else "DELETE FROM removed WHERE path = ?",
            (path,),
        )


def _under(path: bytes) -> dict[str, Any]:
    low = os.path.join(path, b"")
    folder, name = os.path.split(path)
    return {"path": path, "low": low, "high": low[:-1] + bytes([low[-1] + 1]), "folder": folder, "name": name}

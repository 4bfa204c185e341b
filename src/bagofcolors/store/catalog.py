"""The catalog: which path or id has which content, and where that is kept."""

import sqlite3
from collections.abc import Iterator

from bagofcolors.store import database, schema
from bagofcolors.store.filters import EVERYTHING, Entry, Selection
from bagofcolors.store.tables.dates import DateTables
from bagofcolors.store.tables.files import FileTables
from bagofcolors.store.tables.others import OtherFileTables
from bagofcolors.store.tables.parts import PartTables
from bagofcolors.store.tables.roots import RootTables
from bagofcolors.store.tables.segments import HAS_ENTRY, ImageId

__all__ = ["Catalog", "Entry", "ImageId"]


class Catalog(PartTables, FileTables, OtherFileTables, DateTables, RootTables):
    def entries(self, digest: bytes) -> list[Entry]:
        return Selection(self, EVERYTHING).entries(digest)

    def all_entries(self) -> Iterator[Entry]:
        """Of pictures, not of videos or documents; by folder and name, then by id."""
        media = self.media()
        return (entry for entry, _ in Selection(self, EVERYTHING).listing() if entry.digest not in media)

    def count_entries(self) -> tuple[int, int]:
        """All, and those that are offline."""
        sql = "SELECT count(*), total(NOT online) FROM files JOIN contents USING (digest)"
        files, offline = self.run(sql).fetchone()
        return files + self.value("SELECT count(*) FROM images"), int(offline)

    def count_entries_of(self, digest: bytes) -> int:
        files, images = (
            f"(SELECT count(*) FROM {table} WHERE digest = :digest)" for table in ("files", "images")
        )
        return int(self.value(f"SELECT {files} + {images}", {"digest": digest}))

    def fault(self) -> str | None:
        """Read it all, and say what is wrong with it, if anything."""
        try:
            return self._fault()
        except sqlite3.OperationalError as error:
            if database.error_name(error):
                raise
            return "holds text that cannot be decoded"  # which Python's module reports, and not SQLite

    def _fault(self) -> str | None:
        try:
            verdict = self.value("PRAGMA integrity_check(1)")
        except UnicodeDecodeError:  # SQLite's complaint quotes the damaged bytes
            verdict = "unreadable schema"
        if verdict != "ok":
            return f"is damaged ({' '.join(verdict.split())})"
        if not schema.is_complete(self.connection):
            return "has a damaged schema"
        if not schema.has_declared_types(self.connection):
            return "holds a value of the wrong type"
        # Every row has a content, live just if an entry has it; every entry has one, or awaits repair.
        consistent = self.value(f"""SELECT
            (SELECT count(*) FROM contents) + (SELECT count(*) FROM parts)
                = (SELECT total(rows) FROM segments)
            AND NOT EXISTS (SELECT 1 FROM parts LEFT JOIN segments ON id = segment
                WHERE (row BETWEEN 0 AND rows - 1) IS NOT TRUE
                OR live IS NOT {HAS_ENTRY.format("parts.digest")})
            AND NOT EXISTS (SELECT digest FROM media EXCEPT SELECT digest FROM contents)
            AND NOT EXISTS (SELECT 1 FROM contents LEFT JOIN segments ON id = segment
                WHERE (row BETWEEN 0 AND rows - 1) IS NOT TRUE
                OR live IS NOT {HAS_ENTRY.format("contents.digest")})
            AND NOT EXISTS (SELECT digest FROM files WHERE problem IS NULL AND changed >= 0
                UNION SELECT digest FROM images EXCEPT SELECT digest FROM contents)
            AND NOT EXISTS (SELECT segment FROM layers EXCEPT SELECT id FROM segments)
            AND NOT EXISTS (SELECT channel FROM layers EXCEPT SELECT name FROM channels)
            AND NOT EXISTS (SELECT folder FROM files EXCEPT SELECT id FROM folders)
            AND NOT EXISTS (SELECT 1 FROM files WHERE (digest IS NULL) != (typeof(problem) = 'text'))""")
        return None if consistent else "contradicts itself"

"""Videos and documents: the rows of their later parts, and which are still to be looked into."""

from collections.abc import Iterable
from typing import get_args

from bagofcolors.core.parts import Medium
from bagofcolors.store.tables.segments import HAS_ONLINE_FILE, RowKey, RowRef, SegmentTables

FROM_THE_START = 0  # spans


class PartTables(SegmentTables):
    def media(self) -> dict[bytes, Medium]:
        """The contents that are no pictures. The first row of each is a part too."""
        return dict(self.run("SELECT digest, medium FROM media"))

    def medium_of(self, digest: bytes) -> Medium | None:
        medium: Medium | None = self.value("SELECT medium FROM media WHERE digest = ?", (digest,))
        return medium

    def parts_of(self, digest: bytes) -> list[RowRef]:
        """All rows of that content, in order."""
        later = self.run("SELECT segment, row FROM parts WHERE digest = ? ORDER BY position", (digest,))
        return [first, *later] if (first := self.locate(digest)) else []

    def positions_of(self, digest: bytes) -> frozenset[float]:
        sql = "SELECT position FROM parts WHERE digest = ?"
        return frozenset(position for (position,) in self.run(sql, (digest,)))

    def locate_row(self, key: RowKey) -> RowRef | None:
        if key.position is None:
            return self.locate(key.digest)
        sql = "SELECT segment, row FROM parts WHERE digest = ? AND position = ?"
        found: RowRef | None = self.run(sql, key[:2]).fetchone()
        return found

    def opened_media(self) -> frozenset[Medium]:
        """The kinds of file that this index looks into."""
        return frozenset(one for one in get_args(Medium) if one in (self.meta("media") or "").split())

    def open_media(self, media: Iterable[Medium]) -> None:
        """From now on look into these too, also in the files that are known already."""
        if (wanted := (known := self.opened_media()).union(media)) != known:
            self.run("INSERT OR REPLACE INTO meta VALUES ('media', ?)", (" ".join(sorted(wanted)),))
            self.run("UPDATE files SET changed = -1 WHERE digest IS NULL")
            self.run(
                """INSERT OR IGNORE INTO unfinished
                SELECT digest, ? FROM contents WHERE digest NOT IN (SELECT digest FROM media)""",
                (FROM_THE_START,),
            )

    def unfinished(self) -> dict[bytes, int]:
        """Contents that may have more parts, each with the number of its spans that are done."""
        return dict(self.run("SELECT digest, spans FROM unfinished"))

    def unfinished_online(self, after: bytes, limit: int) -> list[tuple[bytes, int]]:
        sql = f"SELECT * FROM unfinished u WHERE digest > ? AND {HAS_ONLINE_FILE} ORDER BY 1 LIMIT ?"
        return self.run(sql, (after, limit)).fetchall()

    def set_reached(self, digest: bytes, spans: int | None) -> None:
        """None once the file has been read to its end."""
        if spans is None:
            self.run("DELETE FROM unfinished WHERE digest = ?", (digest,))
        else:
            self.run("INSERT OR REPLACE INTO unfinished VALUES (?, ?)", (digest, spans))

    def lengths(self) -> list[tuple[bytes, float]]:
        """In seconds or pages."""
        return self.run("SELECT digest, length FROM media WHERE length IS NOT NULL").fetchall()

    def put_length(self, digest: bytes, length: float | None) -> None:
        self.run("UPDATE media SET length = ? WHERE digest = ?", (length, digest))

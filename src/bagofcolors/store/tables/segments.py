"""Which channels an index has, which files hold them, and in which row each content is."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from bagofcolors.core.parts import Medium
from bagofcolors.store.tables.base import Tables

ImageId = str | int
RowRef = tuple[int, int]  # a segment's id and a row
HAS_ENTRY = """(EXISTS (SELECT 1 FROM files WHERE digest = {0})
    OR EXISTS (SELECT 1 FROM images WHERE digest = {0}))"""
HAS_ONLINE_FILE = "EXISTS (SELECT 1 FROM files WHERE digest = u.digest AND online = 1)"


class ChannelRecord(NamedTuple):
    name: str
    identity: str  # of its model; only signatures of the same identity compare
    config: dict[str, Any]  # the channel's own


class FileRecord(NamedTuple):
    """A segment's own file, or one of its layers."""

    name: str
    rows: int
    size: int
    modified: int  # the file's time when its checksum was last known to hold
    channel: str | None = None  # of a layer


class SegmentRecord(NamedTuple):
    id: int
    file: FileRecord
    layers: tuple[FileRecord, ...]

    @property
    def files(self) -> tuple[FileRecord, ...]:
        return self.file, *self.layers

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


class RowKey(NamedTuple):
    """What a row stands for."""

    digest: bytes
    position: float | None = None  # of a later part; None for the content's first row
    medium: Medium | None = None  # None for a whole picture


class Written(NamedTuple):
    """A segment that is on disk, and not yet in the catalog."""

    file: FileRecord
    layers: tuple[FileRecord, ...]
    keys: Sequence[RowKey]

    @property
    def digests(self) -> list[bytes]:
        """Of the contents whose first row it has."""
        return [key.digest for key in self.keys if key.position is None]


class SegmentTables(Tables):
    def channels(self) -> dict[str, ChannelRecord]:
        rows = self.run("SELECT name, identity, config FROM channels ORDER BY position")
        return {name: ChannelRecord(name, identity, json.loads(config)) for name, identity, config in rows}

    def put_channel(self, channel: ChannelRecord) -> None:
        self.run(
            """INSERT INTO channels VALUES (?, (SELECT count(*) FROM channels), ?, ?)
            ON CONFLICT (name) DO UPDATE SET config = excluded.config""",
            (channel.name, channel.identity, json.dumps(channel.config, sort_keys=True)),
        )

    def segments(self) -> list[SegmentRecord]:
        layers = defaultdict(list)
        for segment, *layer in self.run("SELECT segment, name, rows, size, modified, channel FROM layers"):
            layers[segment].append(FileRecord(*layer))
        rows = self.run("SELECT id, name, rows, size, modified FROM segments ORDER BY id")
        return [SegmentRecord(number, FileRecord(*file), tuple(layers[number])) for number, *file in rows]

    def dead_rows(self, segment: int) -> list[int]:
        sql = """SELECT row FROM contents WHERE NOT live AND segment = :segment
            UNION ALL SELECT row FROM parts WHERE live = 0 AND segment = :segment"""
        return [row for (row,) in self.run(sql, {"segment": segment})]

    def locate(self, digest: bytes) -> RowRef | None:
        """That content's first row, live or not."""
        found = self.run("SELECT segment, row FROM contents WHERE digest = ?", (digest,)).fetchone()
        return (found[0], found[1]) if found else None

    def add_segment(self, written: Written) -> None:
        """Record it as the home of its contents, new or moved."""
        segment = self.run("INSERT INTO segments VALUES (NULL, ?, ?, ?, ?)", written.file[:4]).lastrowid
        assert segment
        self.add_layers(segment, written.layers)
        rows = [key._asdict() | {"segment": segment, "row": row} for row, key in enumerate(written.keys)]
        first, live = [row for row in rows if row["position"] is None], HAS_ENTRY.format(":digest")
        self.connection.executemany(
            f"""INSERT INTO contents VALUES (:digest, :segment, :row, {live})
            ON CONFLICT (digest) DO UPDATE SET segment = :segment, row = :row""",
            first,
        )
        self.connection.executemany(
            "INSERT OR IGNORE INTO media VALUES (:digest, :medium, NULL)",
            (row for row in first if row["medium"]),
        )
        self.connection.executemany(
            f"INSERT OR REPLACE INTO parts VALUES (:digest, :position, :segment, :row, {live})",
            (row for row in rows if row["position"] is not None),
        )

    def add_layers(self, segment: int, layers: Sequence[FileRecord]) -> None:
        self.connection.executemany(
            "INSERT INTO layers (segment, name, rows, size, modified, channel) VALUES (?, ?, ?, ?, ?, ?)",
            [(segment, *layer) for layer in layers],
        )

    def replace_segment_file(self, segment: int, file: FileRecord) -> None:
        sql = "UPDATE segments SET (name, rows, size, modified) = (?, ?, ?, ?) WHERE id = ?"
        self.run(sql, (*file[:4], segment))

    def rename_dead_row(self, key: RowKey, digest: bytes) -> None:
        if key.position is None:
            self.run(
                "INSERT INTO contents SELECT ?, segment, row, 0 FROM contents WHERE digest = ?",
                (digest, key.digest),
            )
            self.run("DELETE FROM contents WHERE digest = ?", (key.digest,))
        else:
            self.run("UPDATE parts SET digest = ? WHERE digest = ? AND position = ?", (digest, *key[:2]))

    def drop_layer(self, name: str) -> None:
        self.run("DELETE FROM layers WHERE name = ?", (name,))

    def drop_merged_segment(self, segment: int) -> None:
        """Its live contents have moved; the rest go with it."""
        self.run("DELETE FROM contents WHERE NOT live AND segment = ?", (segment,))
        self.run(  # a content that has lost some of its parts is read again if it is still wanted
            """INSERT OR REPLACE INTO unfinished
            SELECT DISTINCT digest, 0 FROM parts JOIN contents USING (digest) WHERE parts.segment = ?""",
            (segment,),
        )
        self.run("DELETE FROM parts WHERE segment = ?", (segment,))
        self.run("DELETE FROM layers WHERE segment = ?", (segment,))
        self.run("DELETE FROM segments WHERE id = ?", (segment,))

    def drop_damaged_segment(self, segment: int) -> list[ImageId]:
        """Have its files read again. Images under ids are lost, but for their metadata; return those ids."""
        held = "digest IN (SELECT digest FROM contents WHERE segment = ?)"
        lost = [image for (image,) in self.run(f"SELECT id FROM images WHERE {held}", (segment,))]
        self.run(f"UPDATE files SET changed = -1 WHERE {held}", (segment,))
        self.run(f"DELETE FROM images WHERE {held}", (segment,))
        self.run("DELETE FROM contents WHERE segment = ?", (segment,))
        self.drop_merged_segment(segment)
        return lost

    def stamp(self, file: FileRecord, modified: int) -> None:
        table = "layers" if file.channel else "segments"
        self.run(f"UPDATE {table} SET modified = ? WHERE name = ?", (modified, file.name))

    def count_unread(self) -> int:
        """Files whose segment was dropped as damaged."""
        sql = """SELECT count(digest) FROM files
            WHERE changed < 0 AND digest NOT IN (SELECT digest FROM contents)"""
        return int(self.value(sql))

    # What earlier formats got wrong

    def unrevised(self) -> dict[bytes, bool]:
        """Contents whose header has not been read since, and whether format 1 may have missed their date."""
        return dict(self.run("SELECT digest, digest IN undated FROM unrevised"))

    def unrevised_online(self, after: bytes, limit: int) -> dict[bytes, bool]:
        sql = f"""SELECT digest, digest IN undated FROM unrevised u
            WHERE digest > ? AND {HAS_ONLINE_FILE} ORDER BY 1 LIMIT ?"""
        return dict(self.run(sql, (after, limit)))

    def mark_unrevised(self, digest: bytes, undated: bool) -> None:
        for table in ("unrevised", "undated") if undated else ("unrevised",):
            self.run(f"INSERT OR IGNORE INTO {table} VALUES (?)", (digest,))

    def mark_revised(self, digest: bytes) -> None:
        for table in ("unrevised", "undated"):
            self.run(f"DELETE FROM {table} WHERE digest = ?", (digest,))

    def correct_date(self, digest: bytes, captured: int) -> None:
        self.run("INSERT OR REPLACE INTO dates VALUES (?, ?)", (digest, captured))

    def corrected_dates(self) -> list[tuple[bytes, int, int, int]]:
        """Each one's digest, segment, row and time."""
        sql = "SELECT digest, segment, row, captured FROM dates CROSS JOIN contents USING (digest)"
        return self.run(sql).fetchall()

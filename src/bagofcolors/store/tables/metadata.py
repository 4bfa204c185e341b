"""What people have said: metadata on images, and their choices in a review."""

from collections.abc import Iterator, Mapping
from itertools import takewhile

from bagofcolors.store.tables.base import Tables
from bagofcolors.store.tables.paths import FILE, WITHIN, path_parameters
from bagofcolors.store.tables.segments import ImageId

NO_FOLDER = 0  # of an image under an id
Owner = tuple[int, bytes | ImageId]  # a folder's id and a name
_ABOUT_A_FILE = "kind NOT IN ('not copies', 'gives way') AND substr(other, 1, 1) != x'00'"


class MetadataTables(Tables):
    def owner(self, image: bytes | ImageId) -> Owner | None:
        """Of the picture file at that path, or of the image with that id, if there is one."""
        if isinstance(image, bytes):
            sql = f"SELECT folder, name FROM files WHERE {FILE} AND digest IS NOT NULL"
            found: Owner | None = self.run(sql, path_parameters(image)).fetchone()
            return found
        return (NO_FOLDER, image) if self.value("SELECT 1 FROM images WHERE id = ?", (image,)) else None

    def metadata(self, owner: Owner) -> dict[str, str]:
        return dict(self.run("SELECT key, value FROM metadata WHERE folder = ? AND name = ?", owner))

    def put_metadata(self, owner: Owner, values: Mapping[str, str]) -> None:
        """An empty value takes its key away. Keys that are not named stay."""
        for key, value in values.items():
            if value:
                self.run("INSERT OR REPLACE INTO metadata VALUES (?, ?, ?, ?)", (*owner, key, value))
            else:
                self.run("DELETE FROM metadata WHERE folder = ? AND name = ? AND key = ?", (*owner, key))

    def replace_metadata(self, owner: Owner, values: Mapping[str, str]) -> None:
        self.run("DELETE FROM metadata WHERE folder = ? AND name = ?", owner)
        self.put_metadata(owner, values)

    def has_metadata(self) -> bool:
        return bool(self.value("SELECT EXISTS (SELECT 1 FROM metadata) OR EXISTS (SELECT 1 FROM detached)"))

    def metadata_keys(self) -> list[str]:
        keys: list[str] = []
        while key := self.value("SELECT min(key) FROM metadata WHERE key > ?", (keys[-1] if keys else "",)):
            keys.append(key)
        return keys

    def commonest_values(self, key: str, limit: int) -> dict[str, int]:
        sql = "SELECT value, count(*) FROM metadata WHERE key = ? GROUP BY value ORDER BY 2 DESC, 1 LIMIT ?"
        return dict(self.run(sql, (key, limit)))

    def detach_metadata(self, path: bytes, digest: bytes) -> None:
        """Keep a file's metadata with its content, since a file that has gone may only have moved."""
        given = path_parameters(path) | {"digest": digest}
        sql = f"INSERT OR REPLACE INTO detached SELECT :digest, :path, key, value FROM metadata WHERE {FILE}"
        if self.run(sql, given).rowcount:
            self.run(f"DELETE FROM metadata WHERE {FILE}", given)

    def detached_like(self, path: bytes, digest: bytes) -> tuple[bytes, dict[str, str]] | None:
        """The path and metadata of a file with that content that has gone; of several, the most like this."""
        left = [old for (old,) in self.run("SELECT DISTINCT path FROM detached WHERE digest = ?", (digest,))]
        if not left:
            return None
        source = max(left, key=lambda old: shared_ending(old, path))
        sql = "SELECT key, value FROM detached WHERE digest = ? AND path = ?"
        return source, dict(self.run(sql, (digest, source)))

    def replace_detached(self, digest: bytes, path: bytes, values: Mapping[str, str]) -> None:
        self.run("DELETE FROM detached WHERE digest = ? AND path = ?", (digest, path))
        self.put_detached((digest, path, *field) for field in values.items())

    def detached(self) -> Iterator[tuple[bytes, bytes, str, str]]:
        return self.run("SELECT digest, path, key, value FROM detached")

    def put_detached(self, rows: Iterator[tuple[bytes, bytes, str, str]]) -> None:
        self.connection.executemany("INSERT OR IGNORE INTO detached VALUES (?, ?, ?, ?)", rows)

    def drop_detached_under(self, path: bytes) -> None:
        self.run(f"DELETE FROM detached WHERE {WITHIN}", path_parameters(path))

    def choice_kinds(self) -> list[str]:
        return [kind for (kind,) in self.run("SELECT DISTINCT kind FROM choices")]

    def choices(self, kind: str) -> list[tuple[bytes, bytes]]:
        return self.run("SELECT subject, other FROM choices WHERE kind = ?", (kind,)).fetchall()

    def choices_about_files(self) -> list[tuple[str, bytes, bytes]]:
        """Each one's kind, digest and path. The others are about two contents, or about an id."""
        return self.run(f"SELECT * FROM choices WHERE {_ABOUT_A_FILE}").fetchall()

    def drop_choices_under(self, path: bytes) -> None:
        within = "(other = :path OR (other >= :low AND other < :high))"
        self.run(f"DELETE FROM choices WHERE {_ABOUT_A_FILE} AND {within}", path_parameters(path))

    def put_choice(self, kind: str, subject: bytes, other: bytes) -> None:
        self.run("INSERT OR IGNORE INTO choices VALUES (?, ?, ?)", (kind, subject, other))

    def drop_choice(self, kind: str, subject: bytes, other: bytes) -> None:
        self.run("DELETE FROM choices WHERE kind = ? AND subject = ? AND other = ?", (kind, subject, other))


def shared_ending(first: bytes, second: bytes) -> int:
    return sum(takewhile(bool, (a == b for a, b in zip(first[::-1], second[::-1], strict=False))))

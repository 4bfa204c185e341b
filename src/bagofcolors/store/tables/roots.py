"""What to walk: the paths that were given to `add`, and those that were removed."""

import json
from collections.abc import Sequence

from bagofcolors.store.tables.base import Tables
from bagofcolors.store.tables.paths import WITHIN, path_parameters


class RootTables(Tables):
    def roots(self, under: bytes | None = None) -> dict[bytes, list[str]]:
        """Each with its globs to exclude; all, or those at or under a path."""
        sql = f"SELECT path, exclude FROM roots WHERE {WITHIN if under else 1} ORDER BY path"
        return {path: json.loads(globs) for path, globs in self.run(sql, path_parameters(under or b"/"))}

    def globs_of(self, root: bytes) -> list[str] | None:
        """None if it is no root."""
        globs = self.value("SELECT exclude FROM roots WHERE path = ?", (root,))
        return None if globs is None else list(json.loads(globs))

    def roots_if_few(self, most: int) -> list[bytes]:
        paths = [path for (path,) in self.run("SELECT path FROM roots LIMIT ?", (most + 1,))]
        return paths if len(paths) <= most else []

    def is_root(self, path: bytes) -> bool:
        return bool(self.value("SELECT 1 FROM roots WHERE path = ?", (path,)))

    def put_root(self, path: bytes, exclude: Sequence[str]) -> None:
        self.run(
            """INSERT INTO roots VALUES (?, ?)
            ON CONFLICT (path) DO UPDATE SET exclude = excluded.exclude WHERE exclude != excluded.exclude""",
            (path, json.dumps(list(exclude))),
        )
        self.keep_out(path, False)

    def drop_root(self, path: bytes) -> None:
        self.run("DELETE FROM roots WHERE path = ?", (path,))

    def mounts(self, under: bytes) -> set[bytes]:
        """Folders at which a walk found another drive."""
        return {
            path for (path,) in self.run(f"SELECT path FROM mounts WHERE {WITHIN}", path_parameters(under))
        }

    def is_mount(self, path: bytes) -> bool:
        return bool(self.value("SELECT 1 FROM mounts WHERE path = ?", (path,)))

    def note_mount(self, path: bytes, mounted: bool) -> None:
        self.run(
            "INSERT OR IGNORE INTO mounts VALUES (?)" if mounted else "DELETE FROM mounts WHERE path = ?",
            (path,),
        )

    def removed(self, under: bytes | None = None) -> set[bytes]:
        sql = f"SELECT path FROM removed WHERE {WITHIN if under else 1}"
        return {path for (path,) in self.run(sql, path_parameters(under or b"/"))}

    def is_removed(self, path: bytes) -> bool:
        return bool(self.value("SELECT 1 FROM removed WHERE path = ?", (path,)))

    def keep_out(self, path: bytes, out: bool) -> None:
        self.run(
            "INSERT OR IGNORE INTO removed VALUES (?)" if out else "DELETE FROM removed WHERE path = ?",
            (path,),
        )

"""Files that are no pictures, such as videos and sidecars. Their digests are worked out only on demand."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from bagofcolors.files.walk import Found
from bagofcolors.store.tables.base import Tables
from bagofcolors.store.tables.paths import FILE, UNDER, path_parameters

# A hash counts only while the file has the status that it had then.
_REMEMBERED = """(SELECT h.digest FROM hashes h WHERE (h.folder, h.name, h.size, h.modified, h.changed)
    = (f.folder, f.name, f.size, f.modified, f.changed))"""


class OtherFile(NamedTuple):
    """A file that the walk found, and that is not indexed as a picture."""

    path: bytes
    found: Found  # as of the last refresh
    online: bool
    digest: bytes | None  # None until something has needed it


class OtherFileTables(Tables):
    def other_files(self, under: bytes | None = None) -> Iterator[OtherFile]:
        """All, or those at or under a path. Pictures that cannot be decoded are among them."""
        sql = f"""SELECT (SELECT path FROM folders WHERE id = folder), name, online,
                coalesce(digest, {_REMEMBERED}), size, modified, changed, device, inode, link
            FROM files f WHERE (digest IS NULL OR digest IN (SELECT digest FROM media))
            AND {UNDER if under else 1}"""
        for folder, name, online, digest, *status in self.run(sql, path_parameters(under or b"/")):
            yield OtherFile(os.path.join(folder, name), Found(*status), bool(online), digest)

    def remembered_digest(self, path: bytes, found: Found) -> bytes | None:
        """Of any file, picture or not, if it was hashed when it had that status."""
        same = f"{FILE} AND (size, modified, changed) = (:size, :modified, :changed) AND digest IS NOT NULL"
        sql = f"SELECT digest FROM files WHERE {same} UNION ALL SELECT digest FROM hashes WHERE {same}"
        digest: bytes | None = self.value(sql, path_parameters(path) | found._asdict())
        return digest

    def last_digest(self, path: bytes) -> tuple[bytes, Found] | None:
        """That of any file when it was last hashed, and its status at the last refresh."""
        sql = f"""SELECT coalesce(f.digest, h.digest), f.size, f.modified, f.changed, device, inode, link
            FROM files f LEFT JOIN hashes h USING (folder, name) WHERE {FILE}"""
        digest, *status = self.run(sql, path_parameters(path)).fetchone() or [None]
        return (digest, Found(*status)) if digest else None

    def holds(self, path: bytes, digest: bytes) -> bool:
        """Whether that file, picture or not, had that content when it was last hashed."""
        return (known := self.last_digest(path)) is not None and known[0] == digest

    def drop_others_found_elsewhere(self, under: bytes) -> None:
        """Offline ones, where a file that is online has the same name and size."""
        self.run(
            f"""DELETE FROM files WHERE {UNDER} AND digest IS NULL AND NOT online
            AND (name, size) IN (SELECT name, size FROM files WHERE online AND digest IS NULL)""",
            path_parameters(under),
        )

    def remember_digest(self, path: bytes, found: Found, digest: bytes) -> None:
        """Only of a file that the catalog knows, so that the digest goes when the file does."""
        self.run(
            f"""INSERT OR REPLACE INTO hashes
            SELECT folder, name, :size, :modified, :changed, :digest FROM files WHERE {FILE}""",
            path_parameters(path) | found._asdict() | {"digest": digest},
        )

"""Which file or id has which content."""

import os
from collections.abc import Iterable, Iterator

from bagofcolors.files.walk import Found
from bagofcolors.store.tables.metadata import NO_FOLDER, MetadataTables
from bagofcolors.store.tables.paths import FILE, FOLDER_ID, FOLDERS_UNDER, UNDER, WITHIN, path_parameters
from bagofcolors.store.tables.segments import ImageId

PASSED_OVER = ""  # the `problem` of a file that neither is a picture nor is named like one
# The fields of a Found, whether the file is online, and its problem.
Known = tuple[int, int, int, int, int, bool, bool, str | None]

_FILES = "files JOIN folders ON folders.id = folder"
_STATUS = "size, modified, changed, device, inode, link"


class FileTables(MetadataTables):
    # Images under ids

    def digest_of_image(self, image: ImageId) -> bytes | None:
        digest: bytes | None = self.value("SELECT digest FROM images WHERE id = ?", (image,))
        return digest

    def put_image(self, image: ImageId, size: int, digest: bytes) -> None:
        self.run(
            """INSERT INTO images VALUES (?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET size = excluded.size, digest = excluded.digest""",
            (image, size, digest),
        )

    def images(self) -> Iterator[tuple[ImageId, int, bytes]]:
        """Each id with its size and digest."""
        return self.run("SELECT id, size, digest FROM images")

    def drop_image(self, image: ImageId) -> int:
        self.run("DELETE FROM metadata WHERE folder = ? AND name = ?", (NO_FOLDER, image))
        return self.run("DELETE FROM images WHERE id = ?", (image,)).rowcount

    # Files

    def files_in(self, folder: bytes, name: bytes | None = None) -> dict[bytes, Known]:
        """By name; with a `name`, that file alone."""
        condition = FILE if name else f"folder = {FOLDER_ID}"
        sql = f"SELECT name, {_STATUS}, online, problem FROM files WHERE {condition}"
        return {row[0]: row[1:] for row in self.run(sql, {"folder": folder, "name": name})}

    def digest_of_file(self, path: bytes) -> bytes | None:
        digest: bytes | None = self.value(f"SELECT digest FROM files WHERE {FILE}", path_parameters(path))
        return digest

    def bring_back(self, path: bytes, found: Found) -> None:
        """Its content is as it was."""
        self.run(
            f"UPDATE files SET (online, device, inode, link) = (1, :device, :inode, :link) WHERE {FILE}",
            path_parameters(path) | found._asdict(),
        )

    def put_file(
        self, path: bytes, found: Found, digest: bytes | None, problem: str | None = None, online: bool = True
    ) -> None:
        folder, name = os.path.split(path)
        self.run("INSERT OR IGNORE INTO folders (path) VALUES (?)", (folder,))
        self.run(
            f"""INSERT INTO files
            VALUES ((SELECT id FROM folders WHERE path = ?), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (folder, name) DO UPDATE SET ({_STATUS}, online, digest, problem) = (
                excluded.size, excluded.modified, excluded.changed, excluded.device, excluded.inode,
                excluded.link, excluded.online, excluded.digest, excluded.problem)""",
            (folder, name, *found, online, digest, problem),
        )

    def pictures(self) -> Iterator[tuple[bytes, Found, bytes, bool]]:
        """Each picture file's path, status, digest and whether it is online."""
        sql = f"""SELECT path, name, digest, online, {_STATUS} FROM {_FILES}
            WHERE problem IS NULL AND digest NOT IN (SELECT digest FROM media)"""
        for folder, name, digest, online, *status in self.run(sql):
            yield os.path.join(folder, name), Found(*status), digest, online

    def files(self) -> Iterator[tuple[bytes, Found, bytes | None, str | None, bool]]:
        """Every file's path, status, digest, problem and whether it is online."""
        sql = f"SELECT path, name, digest, problem, online, {_STATUS} FROM {_FILES}"
        for folder, name, digest, problem, online, *status in self.run(sql):
            yield os.path.join(folder, name), Found(*status), digest, problem, online

    def drop_file(self, path: bytes) -> bytes | None:
        """Return its digest, if it was a picture. Its metadata waits for that content to come back."""
        if digest := self.digest_of_file(path):
            self.detach_metadata(path, digest)
        self.run(f"DELETE FROM files WHERE {FILE}", path_parameters(path))
        return digest

    def drop_under(self, path: bytes) -> None:
        """For good, with their metadata and choices."""
        self.drop_detached_under(path)
        self.drop_choices_under(path)
        self.run(f"DELETE FROM mounts WHERE {WITHIN}", path_parameters(path))
        self.run(f"DELETE FROM metadata WHERE {UNDER}", path_parameters(path))
        self.run(f"DELETE FROM files WHERE {UNDER}", path_parameters(path))

    def drop_problems_under(self, path: bytes) -> None:
        self.run(f"DELETE FROM files WHERE {UNDER} AND digest IS NULL", path_parameters(path))

    def files_with(self, digest: bytes, online: bool, limit: int) -> list[tuple[bytes, Found]]:
        """The paths and statuses of some files with this content."""
        sql = f"SELECT path, name, {_STATUS} FROM {_FILES} WHERE digest = ? AND online = ? LIMIT ?"
        rows = self.run(sql, (digest, online, limit))
        return [(os.path.join(folder, name), Found(*status)) for folder, name, *status in rows]

    def set_online(self, paths: Iterable[bytes], online: bool) -> None:
        """Of each file, or of all that is under each folder."""
        sql = f"UPDATE files SET online = :online WHERE {UNDER} AND online != :online"
        self.connection.executemany(sql, (path_parameters(path) | {"online": online} for path in paths))

    def count_under(self, path: bytes) -> int:
        return int(self.value(f"SELECT count(digest) FROM files WHERE {UNDER}", path_parameters(path)))

    def has_files_under(self, path: bytes, offline: bool = False) -> bool:
        """Of any kind; if `offline`, only such count."""
        sql = f"SELECT 1 FROM files WHERE {UNDER} AND {'NOT online' if offline else 1}"
        return bool(self.value(sql, path_parameters(path)))

    def folder_devices(self) -> dict[bytes, int]:
        """The device that each folder's files were on, when they were last seen."""
        return dict(self.run(f"SELECT path, device FROM {_FILES} WHERE NOT link GROUP BY folder"))

    def folders_under(self, path: bytes) -> list[bytes]:
        sql = f"SELECT path FROM folders WHERE id IN ({FOLDERS_UNDER})"
        return [folder for (folder,) in self.run(sql, path_parameters(path))]

    def drop_empty_folders(self, under: bytes) -> None:
        empty = "NOT EXISTS (SELECT 1 FROM files WHERE folder = folders.id)"
        self.run(f"DELETE FROM folders WHERE {WITHIN} AND {empty}", path_parameters(under))

    def retry_problems_unless(self, decoders: str) -> None:
        """Files that could not be read get another chance when the decoders have changed."""
        if self.meta("decoders") != decoders:
            self.run("UPDATE files SET changed = -1 WHERE digest IS NULL")
            self.run("INSERT OR REPLACE INTO meta VALUES ('decoders', ?)", (decoders,))

"""Dates that belong to a path and not to a content: those of sidecars and names."""

from collections.abc import Iterator

from bagofcolors.store.tables.base import Tables
from bagofcolors.store.tables.metadata import Owner
from bagofcolors.store.tables.paths import FILE, path_parameters


class DateTables(Tables):
    def folders_with_news(self) -> Iterator[tuple[int, bytes | None]]:
        """The id and path of each in which a file has come, changed or gone; no path if all have gone."""
        folder = 0
        while folder := self.value("SELECT min(folder) FROM news WHERE folder > ?", (folder,)):
            yield folder, self.value("SELECT path FROM folders WHERE id = ?", (folder,))

    def news_in(self, folder: int) -> set[bytes]:
        return {name for (name,) in self.run("SELECT name FROM news WHERE folder = ?", (folder,))}

    def rows_in(self, folder: int) -> list[tuple[bytes, int | None, int | None]]:
        """Each file's name, with its segment and row if it is indexed."""
        sql = "SELECT name, segment, row FROM files LEFT JOIN contents USING (digest) WHERE folder = ?"
        return self.run(sql, (folder,)).fetchall()

    def settle_news(self, folder: int) -> None:
        self.run("DELETE FROM news WHERE folder = ?", (folder,))

    def outside_date(self, path: bytes) -> tuple[int, str] | None:
        sql = f"SELECT captured, source FROM outside_dates WHERE {FILE}"
        dated: tuple[int, str] | None = self.run(sql, path_parameters(path)).fetchone()
        return dated

    def put_outside_date(self, file: Owner, dated: tuple[int, str] | None) -> None:
        if dated:
            self.run("INSERT OR REPLACE INTO outside_dates VALUES (?, ?, ?, ?)", (*file, *dated))
        else:
            self.run("DELETE FROM outside_dates WHERE folder = ? AND name = ?", file)

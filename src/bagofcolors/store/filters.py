"""Which images a call is about: one `Filter`, compiled once, gives the rows to score and the entries."""

import os
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product
from typing import Any, Literal, NamedTuple

import numpy as np

from bagofcolors.core.arrays import Flags, Integers
from bagofcolors.core.errors import BocError
from bagofcolors.store.tables.metadata import NO_FOLDER, MetadataTables
from bagofcolors.store.tables.paths import UNDER, WITHIN, path_parameters
from bagofcolors.store.tables.segments import ImageId, RowRef


@dataclass(frozen=True)
class Filter:
    """All of its conditions must hold."""

    folders: tuple[frozenset[bytes], ...] = ()  # the spellings of each; any of them will do
    within: frozenset[ImageId] | None = None
    taken: tuple[tuple[int, int], ...] = ()  # periods, as first and last millisecond on the camera's clock
    where: tuple[tuple[str, tuple[str, ...]], ...] = ()  # metadata keys, each with the values it may have

    @property
    def under(self) -> frozenset[bytes]:
        return frozenset[bytes]().union(*self.folders)

    @property
    def names_entries(self) -> bool:
        """Whether it asks more than the segments know."""
        return bool(self.under or self.within is not None or self.where)

    def covers(self, times: Integers) -> Flags:
        return np.asarray(
            np.logical_or.reduce([(first <= times) & (times <= last) for first, last in self.taken])
        )


EVERYTHING = Filter()
Dated = tuple[int, Literal["file", "sidecar", "name"]]  # milliseconds, and where they were found


class Entry(NamedTuple):
    """A file, or an image under the caller's id."""

    path: bytes | None
    id: ImageId | None
    size: int
    online: bool
    identity: tuple[int, int] | None  # the same for all links to one file
    link: bool
    digest: bytes
    metadata: tuple[tuple[str, str], ...] = ()
    dated: Dated | None = None  # by its sidecar or name; it counts only if the content has no date
    length: float | None = None  # of a video in seconds, or of a document in pages


FEW_VALUES = 50
CACHE_KIB = 16 << 10  # a filter looks up digests in no order, and SQLite's 2 MiB hold too few
_IMAGES = f"""(SELECT {NO_FOLDER} AS folder, id AS name, size, 1 AS online, NULL AS device, NULL AS inode,
    0 AS link, digest FROM images)"""
_COLUMNS = """folder, name, size, online, device, inode, link, digest, segment, row,
    EXISTS (SELECT 1 FROM metadata m WHERE m.folder = e.folder AND m.name = e.name),
    (SELECT captured || ' ' || source FROM outside_dates d WHERE d.folder = e.folder AND d.name = e.name),
    (SELECT length FROM media WHERE media.digest = e.digest)"""
_PATH = "(SELECT path FROM folders WHERE id = folder)"


class Selection:
    """A filter's conditions on entries, as SQL, for the length of one transaction.

    Each is a join, so that SQLite may begin at whichever end has fewer rows. Capture times are in the
    segments, and `Snapshot.select` adds that condition.
    """

    def __init__(self, catalog: MetadataTables, conditions: Filter) -> None:
        self.filter, self._catalog = conditions, catalog
        self._parameters: dict[str, Any] = {}
        self._joined: list[str] = []
        self._tests = ["1"]
        self._tables = ["files", _IMAGES]
        if conditions.under:
            self._tables.remove(_IMAGES)
            self._tests.append(f"({' OR '.join(self._bound(UNDER, path) for path in conditions.under)})")
        if conditions.within is not None:
            self._tables.remove("files")
            catalog.run("CREATE TEMP TABLE IF NOT EXISTS asked (id PRIMARY KEY) WITHOUT ROWID")
            catalog.run("DELETE FROM asked")
            catalog.connection.executemany("INSERT INTO asked VALUES (?)", zip(conditions.within))
            self._tests.append("name IN asked")
        for key, values in conditions.where:
            wanted = f"key = {self._bind(key)} AND value IN ({', '.join(map(self._bind, values))})"
            self._joined.append(f"(SELECT folder, name FROM metadata WHERE {wanted}) USING (folder, name)")

    def rows(self, dated: bool = False) -> tuple[Integers, Integers]:
        """The segments and rows of the entries; if `dated`, of those with an outside date in the periods."""
        joins = list(self._joined)
        if dated:
            periods = " OR ".join(f"captured BETWEEN {first} AND {last}" for first, last in self.filter.taken)
            joins.append(f"(SELECT folder, name FROM outside_dates WHERE {periods}) USING (folder, name)")
        joined = "".join(f" JOIN {one}" for one in joins)
        return self._rows_of([f"{table} e {joined}" for table in self._tables], " AND ".join(self._tests))

    def rejected_rows(self) -> tuple[Integers, Integers] | None:
        """Those of which no entry passes, if few entries fail and they can be found without trying all."""
        conditions, ask = self.filter, partial(self._catalog.value, parameters=self._parameters)
        if conditions.within is not None or sum(len(values) for _, values in conditions.where) > FEW_VALUES:
            return None
        tests, failing = " AND ".join(self._tests), []
        if conditions.under:
            inside = " OR ".join(self._bound(WITHIN, path) for path in conditions.under)
            failing.append(f"""SELECT folder, name FROM files
                WHERE folder IN (SELECT id FROM folders WHERE NOT ({inside})) AND ({tests}) IS NOT TRUE""")
            failing.append(f"SELECT folder, name FROM {_IMAGES}")
        having = [f"FROM metadata WHERE key = {self._bind(key)}" for key, _ in conditions.where]
        for own, (_, values) in zip(having, conditions.where, strict=True):
            gaps = pairwise(map(self._bind, ["", *values, b""]))  # a blob sorts after all text
            failing += [
                f"SELECT folder, name {own} AND value > {low} AND value < {high}" for low, high in gaps
            ]
        entries = ask("SELECT (SELECT count(digest) FROM files) + (SELECT count(*) FROM images)")
        few = entries // 5  # one that fails costs about three that pass
        source = f"({' UNION ALL '.join(failing)} LIMIT {few})"
        if ask(f"SELECT count(*) FROM {source}") == few or any(
            ask(f"SELECT count(*) {own}") != entries
            for own in having  # those without the key fail too
        ):
            return None
        joined = "".join(f" CROSS JOIN {one}" for one in self._joined)
        no_twin_passes = " AND ".join(
            f"""NOT EXISTS (SELECT 1 FROM {table} twin {joined} WHERE twin.digest = e.digest
                AND (twin.folder, twin.name) != (e.folder, e.name) AND {tests})"""
            for table in self._tables
        )
        sources = [f"{source} CROSS JOIN {table} e USING (folder, name)" for table in ("files", _IMAGES)]
        return self._rows_of(sources, no_twin_passes)

    def _rows_of(self, sources: list[str], test: str) -> tuple[Integers, Integers]:
        self._catalog.run(f"PRAGMA cache_size = -{CACHE_KIB}")
        homes = ["contents", "parts"] if self._catalog.value("SELECT 1 FROM parts") else ["contents"]
        sql = "SELECT group_concat(segment << 32 | row) FROM {} CROSS JOIN {} USING (digest) WHERE {}"
        lists = (
            self._catalog.value(sql.format(*both, test), self._parameters) for both in product(sources, homes)
        )
        # As one text, since a Python tuple for each row would cost more than the query.
        packed = np.fromstring(",".join(filter(None, lists)), np.int64, sep=",")
        return packed >> 32, packed & 0xFFFFFFFF

    def require_folders(self) -> None:
        """Refuse one that is neither on the disk nor in the index."""
        sql = f"SELECT 1 FROM files WHERE {UNDER}"
        for spellings in self.filter.folders:
            if not any(
                os.path.exists(one) or self._catalog.value(sql, path_parameters(one)) for one in spellings
            ):
                raise BocError(f"There is no folder {os.fsdecode(min(spellings))}; check its spelling.")

    def entries(self, digest: bytes) -> list[Entry]:
        return [
            entry
            for table in self._tables
            for entry, _ in self._select(_PATH, f"{table} e", "digest = :digest", digest=digest)
        ]

    def listing(
        self, after: bytes | ImageId | None = None, skip: int = 0
    ) -> Generator[tuple[Entry, RowRef], None, None]:
        """By folder and name, then by id; from after that path or id, which need not be there any more."""
        stretches: list[tuple[str, str, str, str]] = []
        parameters: dict[str, Any] = {"after": after}
        if "files" in self._tables and (after is None or isinstance(after, bytes)):
            files = "folders CROSS JOIN files e ON folder = folders.id"
            parameters["beside"], parameters["after"] = os.path.split(after or b"")
            stretches.append(("path", files, "folders.path = :beside AND name > :after", "name"))
            stretches.append(("path", files, "folders.path > :beside", "path, name"))
        if _IMAGES in self._tables:
            start = "name > :after" if isinstance(after, str | int) else "1"
            stretches.append(("NULL", f"{_IMAGES} e", start, "name"))
        for path, source, test, order in stretches:
            if skip:
                sql = f"SELECT count(*) FROM (SELECT 1 {self._from(source, test)} LIMIT :skip + 1)"
                count = self._catalog.value(sql, self._parameters | parameters | {"skip": skip})
                if count <= skip:
                    skip -= count
                    continue
            tail = f"ORDER BY {order} LIMIT -1 OFFSET :skip"
            yield from self._select(path, source, test, tail, **parameters, skip=skip)
            skip = 0

    def _from(self, source: str, test: str) -> str:
        joined = "".join(f" CROSS JOIN {one}" for one in [*self._joined, "contents USING (digest)"])
        # The plus keeps SQLite from listing every id that was asked for, to find the few that match.
        tests = [one.replace("name IN asked", "+name IN asked") for one in self._tests]
        return f"FROM {source} {joined} WHERE {' AND '.join([test, *tests])}"

    def _select(
        self, path: str, source: str, test: str, tail: str = "", **parameters: Any
    ) -> Iterator[tuple[Entry, RowRef]]:
        sql = f"SELECT {path}, {_COLUMNS} {self._from(source, test)} {tail}"
        for row in self._catalog.run(sql, self._parameters | parameters):
            above, folder, name, size, online, device, inode, link, digest, segment, number = row[:-3]
            annotated, (captured, _, source) = row[-3], (row[-2] or "").partition(" ")
            dated: Any = (int(captured), source) if source else None
            path_and_id: tuple[Any, Any] = (
                (None, name) if folder == NO_FOLDER else (os.path.join(above, name), None)
            )
            identity = (device, inode) if inode else None
            metadata = tuple(self._catalog.metadata((folder, name)).items()) if annotated else ()
            yield (
                Entry(
                    *path_and_id, size, bool(online), identity, bool(link), digest, metadata, dated, row[-1]
                ),
                (segment, number),
            )

    def _bound(self, sql: str, path: bytes) -> str:
        for name, value in path_parameters(path).items():
            sql = sql.replace(f":{name}", self._bind(value))
        return sql

    def _bind(self, value: object) -> str:
        name = f"v{len(self._parameters)}"
        self._parameters[name] = value
        return f":{name}"

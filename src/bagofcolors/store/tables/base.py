"""A catalog's connection and its transactions."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bagofcolors.core.errors import BocError
from bagofcolors.store import schema
from bagofcolors.store.connections import ConnectionPool, FileId, Loan


class Tables:
    """Borrows a connection when it needs one, and only ever to the file that it began with."""

    def __init__(self, pool: ConnectionPool) -> None:
        self._pool = pool
        self._link: Loan | None = None
        self.file: FileId | None = None

    @property
    def connection(self) -> sqlite3.Connection:
        return (self._link or self._borrow()).connection

    def run(self, sql: str, parameters: Any = ()) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)

    def value(self, sql: str, parameters: Any = ()) -> Any:
        row = self.run(sql, parameters).fetchone()
        return row[0] if row else None

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", (key,))

    def take_meta(self, key: str) -> bool:
        """Delete it, and return whether it was there."""
        return bool(self.run("DELETE FROM meta WHERE key = ?", (key,)).rowcount)

    def version(self) -> int:
        return schema.version(self.connection)

    def size(self) -> int:
        return int(self.value("PRAGMA page_count") * self.value("PRAGMA page_size"))

    def release(self) -> None:
        """Give the connection back, as a writer must before it waits: a fork waits for it."""
        link, self._link = self._link, None
        if link:
            self._pool.give_back(link)

    def begin(self) -> None:
        """From now on, see the latest commit and no later one."""
        link = self._link or self._borrow()
        while True:
            link.connection.rollback()
            link.connection.execute("BEGIN")
            if self.version() == link.version:
                return
            link.connection.rollback()
            link.adapt()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. A change moves the generation on, by which readers know to look again."""
        with (connection := self.connection):
            connection.execute("BEGIN IMMEDIATE")
            before = connection.total_changes
            yield
            if connection.total_changes != before:
                self.require_in_place()
                connection.execute("UPDATE meta SET value = value + 1 WHERE key = 'generation'")

    @contextmanager
    def migrating(self) -> Iterator[None]:
        """One transaction that begins by bringing the catalog to the newest format."""
        link = self._link or self._borrow()
        link.version = -1
        schema.stand_in(link.connection, schema.FORMAT_VERSION)  # none, or they would hide the new tables
        with self.transaction():
            schema.migrate(link.connection)
            yield

    def require_in_place(self) -> None:
        """The files beside a catalog are its own only while it still has its path."""
        if self._pool.file_id() != self.file:
            raise BocError(
                f"The index at {self._pool.path.parent} was moved, deleted or replaced during this call; "
                "run it again."
            )

    def _borrow(self) -> Loan:
        if self.file:
            self.require_in_place()
        link = self._link = self._pool.take()
        self.file = self.file or link.file
        link.adapt()
        return link

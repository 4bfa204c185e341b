"""Lending out connections to a catalog, so that none outlives its file or crosses a fork.

SQLite remembers, for the whole process, which locks it holds on a file. A child inherits that memory but
not the locks, and its own new connections would then write unprotected. So a fork waits for the
connections that are lent, and closes all of them first.
"""

import os
import sqlite3
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakSet

from bagofcolors.core.errors import BocError
from bagofcolors.store import database, schema

FORK_PATIENCE = 10.0  # seconds
FileId = tuple[int, int]  # device and inode


@dataclass(eq=False)
class Loan:
    connection: sqlite3.Connection
    file: FileId | None
    reusable: bool
    version: int = -1  # the format for which it has stand-ins

    def adapt(self) -> None:
        """Outside a transaction: follow the catalog's format, which a writer may have changed."""
        if (found := schema.version(self.connection)) != self.version:
            schema.stand_in(self.connection, found)
            self.version = found


class _Process:
    """What a fork must know."""

    def __init__(self, inherited: list[Loan]) -> None:
        self.changed = threading.Condition()
        self.borrowers: dict[Loan | object, int] = {}  # each one's thread
        self.forks = 0
        self.inherited = inherited  # lent at a fork; they may be neither used nor closed


_process = _Process([])
_pools: "WeakSet[ConnectionPool]" = WeakSet()


class ConnectionPool:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[Loan] = []
        with _process.changed:
            _pools.add(self)

    def file_id(self) -> FileId | None:
        """Of the file that has the catalog's path now."""
        with suppress(FileNotFoundError):
            status = self.path.stat()
            return status.st_dev, status.st_ino
        return None

    def take(self) -> Loan:
        process, ticket, thread = _process, object(), threading.get_ident()
        with process.changed:
            process.changed.wait_for(lambda: not process.forks or thread in process.borrowers.values())
            process.borrowers[ticket] = thread
        try:
            link = self._idle_link() or self._new_link()
            with process.changed:
                process.borrowers[link] = thread
            return link
        finally:
            _returned(ticket)

    def give_back(self, link: Loan) -> None:
        if link in _process.inherited:
            return
        try:
            link.connection.rollback()
            if link.reusable:
                self._idle.append(link)
            else:
                link.connection.close()
        finally:
            _returned(link)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().connection.close()

    def _idle_link(self) -> Loan | None:
        now = self.file_id()
        with suppress(IndexError):
            while (link := self._idle.pop()).file != now:  # another index has taken the folder's place
                link.connection.close()
            return link
        return None

    def _new_link(self) -> Loan:
        before = self.file_id()
        if any(link.file == before for link in _process.inherited):
            raise BocError(
                f"This process was forked in the middle of a call on {self.path.parent}, and cannot use it "
                "safely; fork between calls, or start processes with 'spawn'."
            )
        connection, reusable = database.connect(self.path)
        return Loan(connection, before or self.file_id(), reusable)


def _returned(loan: object) -> None:
    with _process.changed:
        _process.borrowers.pop(loan, None)
        _process.changed.notify_all()


def _before_fork() -> None:
    process, thread = _process, threading.get_ident()
    process.changed.acquire()
    process.forks += 1
    process.changed.wait_for(lambda: set(process.borrowers.values()) <= {thread}, FORK_PATIENCE)
    for pool in _pools:
        pool.close()


def _after_fork_in_parent() -> None:
    _process.forks -= 1
    _process.changed.notify_all()
    _process.changed.release()


def _after_fork_in_child() -> None:
    global _process
    _process = _Process(_process.inherited + [loan for loan in _process.borrowers if isinstance(loan, Loan)])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
    )

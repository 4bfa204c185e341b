"""Turning the failures of the disk and of SQLite into a sentence. Only corruption is called damage."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bagofcolors.core.errors import BocError, DamagedError
from bagofcolors.store import database

_CORRUPTION = "CORRUPT", "NOTADB"
_CIRCUMSTANCES = "BUSY", "CANTOPEN", "FULL", "IOERR", "LOCKED", "NOMEM", "PERM", "PROTOCOL", "READONLY"


def catalog_damage(folder: Path, cause: str) -> DamagedError:
    return DamagedError(
        f"The catalog {folder / database.FILE} {cause}; restore the index from a backup, or delete "
        f"{folder} and run `boc index` on your folders again."
    )


def may_be_damage(error: BaseException) -> bool:
    """What a damaged value may raise, wherever it is used. So may a bug, so files are checked first."""
    if isinstance(error, sqlite3.Error):
        return not database.error_name(error).startswith(_CIRCUMSTANCES + _CORRUPTION)
    nonsense = ArithmeticError, AttributeError, LookupError, TypeError, ValueError
    return isinstance(error, nonsense) and not isinstance(error, BocError)


@contextmanager
def explaining(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except (OSError, sqlite3.DatabaseError) as error:
        name = database.error_name(error) if isinstance(error, sqlite3.Error) else "IOERR"
        if name.startswith(_CORRUPTION):
            raise catalog_damage(folder, f"is damaged ({error})") from error
        if not name.startswith(_CIRCUMSTANCES):
            raise BocError(
                f"SQLite {sqlite3.sqlite_version} refused a request on the index at {folder} ({error}); "
                "nothing was changed, and `boc check` says whether the index is sound."
            ) from error
        cause = getattr(error, "strerror", None) or error
        raise BocError(
            f"Cannot use the index at {folder} ({cause}); check the disk's space and permissions and run "
            "the command again, since all committed work is kept."
        ) from error

"""Turning the failures of the disk and of SQLite into a sentence."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bagofcolors.errors import BocError, DamagedError
from bagofcolors.store import database


def catalog_damage(folder: Path, cause: str) -> DamagedError:
    return DamagedError(
        f"The catalog {folder / database.FILE} {cause}; restore the index from a backup, or delete "
        f"{folder} and run `boc index` on your folders again."
    )


@contextmanager
def explaining(folder: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.ProgrammingError:
        raise
    except (OSError, sqlite3.DatabaseError) as error:
        if isinstance(error, sqlite3.DatabaseError) and not database.is_passing(error):
            raise catalog_damage(folder, f"is damaged ({error})") from error
        cause = getattr(error, "strerror", None) or error
        raise BocError(
            f"Cannot use the index at {folder} ({cause}); check the disk's space and permissions and run "
            "the command again, since all committed work is kept."
        ) from error

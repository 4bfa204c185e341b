"""An index's folder: making it, opening it, and taking turns to read and write it."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from bagofcolors.errors import BocError, BusyError, DamagedError, UsageError
from bagofcolors.features.model import Model
from bagofcolors.options import Channels
from bagofcolors.store import database
from bagofcolors.store.catalog import Catalog, SegmentRecord
from bagofcolors.store.segment import Segment
from bagofcolors.store.snapshot import Part, Snapshot

CATALOG = "catalog.sqlite"
MODEL = "model"
SEGMENTS = "segments"
WRITER_PATIENCE = 10  # seconds
CHANNELS = {"all": "color,local", "color": "color"}


class IndexFolder:
    """Safe to share between threads: each read or write has a connection to itself."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._loading = threading.Lock()
        self._snapshot: Snapshot | None = None

    @classmethod
    def at(cls, path: str | os.PathLike[str] | None) -> Self:
        """With no path: `BOC_DB`, or one index in the user's data folder."""
        if not (path := path or os.environ.get("BOC_DB")):
            import platformdirs

            path = platformdirs.user_data_path("bagofcolors", appauthor=False) / "index.boc"
        return cls(Path(os.path.abspath(os.path.expanduser(path))))

    def exists(self) -> bool:
        if (self.path / CATALOG).exists():
            with self.catalog() as catalog:
                version = database.version(catalog.connection)
            if version > database.FORMAT_VERSION:
                raise BocError(
                    f"The index at {self.path} has format version {version}, and this bagofcolors reads up to "
                    f"{database.FORMAT_VERSION}; upgrade bagofcolors."
                )
            if version:
                return True
        if any((self.path / SEGMENTS).glob("*.segment")):
            raise self.catalog_damage("is missing or empty")
        return False

    def create(self, model: Model, features: Channels) -> None:
        if features == "all" and not model.settings.words:
            raise UsageError("That model has no vocabulary; use it with --features color.")
        with self._explaining():
            (self.path / SEGMENTS).mkdir(parents=True, exist_ok=True)
        with self.writing() as catalog:
            if not database.version(catalog.connection):  # or another process was first
                model.save(self.path / MODEL)
                database.create(catalog.connection, {"model": model.id, "channels": CHANNELS[features]})

    def require(self, model: Model | None, features: Channels | None) -> None:
        """What the index was made with cannot change, so asking for something else is an error."""
        if model and model.id != self.model_id:
            raise BocError(
                f"The index at {self.path} was made with model {self.model_id}, not {model.id}; "
                "leave out --model, or give a new folder with --db."
            )
        if features and (features == "all") != self.local:
            raise BocError(
                f"The index at {self.path} was not made with --features {features}; "
                "leave that out, or give a new folder with --db."
            )

    def close(self) -> None:
        self._snapshot = None
        while self._idle:
            self._idle.pop().close()

    @cached_property
    def model_id(self) -> str:
        with self.catalog() as catalog:
            return str(catalog.meta("model"))

    @cached_property
    def local(self) -> bool:
        with self.catalog() as catalog:
            return "local" in catalog.meta("channels").split(",")

    @cached_property
    def model(self) -> Model:
        return load_model(self.path, self.model_id)

    def segment_path(self, name: str) -> Path:
        return self.path / SEGMENTS / name

    def open_segment(self, record: SegmentRecord, verify: bool = False) -> Segment:
        """A file that was touched since it was written is read whole, to check it, before it is trusted."""
        path = self.segment_path(record.name)
        try:
            segment = Segment.open(path)
            if segment.file and (verify or path.stat().st_mtime_ns != record.modified):
                segment.file.verify()
        except (DamagedError, FileNotFoundError) as error:
            cause = error if isinstance(error, DamagedError) else f"{path} is missing"
            raise DamagedError(
                f"The segment {cause}; `boc index` repairs it by reading its photos again."
            ) from error
        if len(segment) != record.rows:
            raise DamagedError(f"The segment {path} is not the one in the catalog; `boc index` repairs it.")
        return segment

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        with self._explaining():
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = database.connect(self.path / CATALOG)
            try:
                yield Catalog(connection)
            finally:
                connection.rollback()
                self._idle.append(connection)

    @contextmanager
    def reading(self) -> Iterator[tuple[Catalog, Snapshot]]:
        """The catalog and the segments as of the latest commit, whatever a writer does meanwhile."""
        with self.catalog() as catalog:
            failed_at = None
            while True:
                catalog.run("BEGIN")
                generation = catalog.meta("generation")
                try:
                    snapshot = self._snapshot_at(catalog, generation)
                    break
                except DamagedError:
                    if generation == failed_at:
                        raise
                    failed_at = generation  # a merge may just have replaced the segment
                    catalog.connection.rollback()
            yield catalog, snapshot

    @contextmanager
    def writing(self) -> Iterator[Catalog]:
        """The catalog, for the one writer. The system frees the lock if the process dies."""
        import filelock

        try:
            with (
                self._explaining(),
                filelock.FileLock(self.path / "writer.lock", WRITER_PATIENCE),
                self.catalog() as catalog,
            ):
                yield catalog
        except BocError as error:
            if isinstance(error.__cause__, filelock.Timeout):
                raise BusyError(
                    f"Another process is writing to {self.path}; try again when it is done."
                ) from None
            raise

    def catalog_damage(self, cause: str) -> DamagedError:
        return DamagedError(
            f"The catalog {self.path / CATALOG} {cause}; restore the index from a backup, or delete "
            f"{self.path} and run `boc index` on your folders again."
        )

    def _snapshot_at(self, catalog: Catalog, generation: int) -> Snapshot:
        with self._loading:
            old = self._snapshot
            if old and old.generation == generation:
                return old
            parts = {}
            for record in catalog.segments():
                segment = (
                    old.parts[record.id].segment
                    if old and record.id in old.parts
                    else self.open_segment(record)
                )
                live = np.ones(record.rows, np.bool_)
                live[catalog.dead_rows(record.id)] = False
                parts[record.id] = Part(record.id, segment, live)
            snapshot = Snapshot(self.model, parts, self.local, generation)
            if not old or generation > old.generation:
                self._snapshot = snapshot
            return snapshot

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Turn the disk's and SQLite's failures into a sentence."""
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")):
                raise self.catalog_damage(f"is damaged ({error})") from error
            if isinstance(error, sqlite3.DatabaseError) and not isinstance(error, sqlite3.OperationalError):
                raise
            raise BocError(
                f"Cannot use the index at {self.path} ({getattr(error, 'strerror', None) or error}); check the "
                "disk's space and permissions and run the command again, since all committed work is kept."
            ) from error


def load_model(folder: Path, model_id: str) -> Model:
    """An index's own copy of its model."""
    try:
        model = Model.load(folder / MODEL)
        if model.id == model_id:
            return model
    except BocError:
        pass
    raise DamagedError(
        f"The model {folder / MODEL} is missing, damaged or not {model_id}, which made this index; `boc index` "
        "restores it (with --model FILE if it was not the default one)."
    )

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

from bagofcolors import arrayfile
from bagofcolors.errors import BocError, BusyError, DamagedError, NoIndexError, UsageError
from bagofcolors.features.model import Model
from bagofcolors.options import Channels
from bagofcolors.store import database
from bagofcolors.store.catalog import Catalog, SegmentRecord
from bagofcolors.store.failures import catalog_damage, explaining
from bagofcolors.store.segment import SUFFIX, Segment, segment_damage
from bagofcolors.store.snapshot import Part, Snapshot

MODEL = "model"
SEGMENTS = "segments"
WRITER_PATIENCE = 10.0  # seconds
CHANNELS = {"all": "color,local", "color": "color"}
# What a damaged value may raise, wherever it is used. So may a bug, so the files are checked before blamed.
NONSENSE = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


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
        with explaining(self.path):
            # Looked at first: another process may be making the index, and its catalog comes before these.
            has_segments = any((self.path / SEGMENTS).glob(f"*{SUFFIX}"))
            has_catalog = (self.path / database.FILE).exists()
        if has_catalog:
            with self.catalog() as catalog:
                version = database.version(catalog.connection)
            if version > database.FORMAT_VERSION:
                raise BocError(
                    f"The index at {self.path} has format version {version}, and this bagofcolors reads "
                    f"up to {database.FORMAT_VERSION}; upgrade bagofcolors."
                )
            if version:
                return True
        if has_segments:
            raise catalog_damage(self.path, "is missing or empty")
        return False

    def require_existing(self) -> None:
        if not self.exists():
            raise NoIndexError(f"There is no index at {self.path}; make one with `boc index FOLDER`.")

    def create(self, model: Model, features: Channels) -> None:
        if features == "all" and not model.settings.words:
            raise UsageError("That model has no vocabulary; use it with --features color.")
        with explaining(self.path):
            if (self.path / MODEL).exists() and not arrayfile.is_one(self.path / MODEL):
                raise BocError(f"An index would overwrite {self.path / MODEL}; give a new folder with --db.")
            (self.path / SEGMENTS).mkdir(parents=True, exist_ok=True)
        with self.writing() as catalog:
            if not database.version(catalog.connection):  # or another process was first
                model.save(self.path / MODEL)
                database.create(catalog.connection, {"model": model.id, "channels": CHANNELS[features]})

    def require(self, model: Model | None, features: Channels | None) -> None:
        """What the index was made with cannot change, so asking for something else is an error."""
        model_id, local = self._made_with
        if model and model.id != model_id:
            raise BocError(
                f"The index at {self.path} was made with model {model_id}, not {model.id}; "
                "leave out --model, or give a new folder with --db."
            )
        if features and (features == "all") != local:
            raise BocError(
                f"The index at {self.path} was not made with --features {features}; "
                "leave that out, or give a new folder with --db."
            )

    def close(self) -> None:
        self._snapshot = None
        while self._idle:
            self._idle.pop().close()

    @property
    def model_id(self) -> str:
        return self._made_with[0]

    @property
    def local(self) -> bool:
        return self._made_with[1]

    @cached_property
    def model(self) -> Model:
        return load_model(self.path, self.model_id)

    @cached_property
    def _made_with(self) -> tuple[str, bool]:
        with self.catalog() as catalog:
            model_id, channels = catalog.meta("model"), catalog.meta("channels")
        if not isinstance(model_id, str) or channels not in CHANNELS.values():
            raise catalog_damage(self.path, "does not say what the index was made with")
        return model_id, channels == CHANNELS["all"]

    def segment_path(self, name: str) -> Path:
        return self.path / SEGMENTS / name

    def open_segment(self, record: SegmentRecord, verify: bool = False) -> Segment:
        """A file that was touched since it was written is read whole, to check it, before it is trusted."""
        path = self.segment_path(record.name)
        segment = Segment.open(path)
        if verify or (segment.file and segment.file.modified != record.modified):
            segment.verify()
        if len(segment) != record.rows:
            raise segment_damage(f"{path} is not the one in the catalog")
        return segment

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        with explaining(self.path):
            try:
                connection, reusable = self._idle.pop(), True
            except IndexError:
                connection, reusable = database.connect(self.path / database.FILE)
            catalog = Catalog(connection)
            try:
                yield catalog
            except NONSENSE as error:
                connection.rollback()
                if not isinstance(error, BocError) and (fault := catalog.fault()):
                    raise catalog_damage(self.path, fault) from error
                raise
            finally:
                connection.rollback()
                if reusable:
                    self._idle.append(connection)
                else:
                    connection.close()

    @contextmanager
    def reading(self) -> Iterator[tuple[Catalog, Snapshot]]:
        """The catalog and the segments as of the latest commit, whatever a writer does meanwhile."""
        with self.catalog() as catalog:
            failed_at = []
            while True:
                catalog.run("BEGIN")
                generation = catalog.meta("generation")
                try:
                    snapshot = self._snapshot_at(catalog, generation)
                    break
                except DamagedError:
                    if generation in failed_at:
                        raise
                    failed_at.append(generation)  # a merge may just have replaced the segment
                    catalog.connection.rollback()
            try:
                yield catalog, snapshot
            except NONSENSE as error:
                if not isinstance(error, BocError):
                    for part in snapshot.parts.values():
                        part.segment.verify()
                raise

    @contextmanager
    def writing(self) -> Iterator[Catalog]:
        """The catalog, for the one writer. The system frees the lock if the process dies."""
        import filelock

        with explaining(self.path):
            try:
                turn = filelock.FileLock(self.path / "writer.lock").acquire(WRITER_PATIENCE)
            except filelock.Timeout:
                raise BusyError(
                    f"Another process is writing to {self.path}; try again when it is done."
                ) from None
            with turn, self.catalog() as catalog:
                yield catalog

    def _snapshot_at(self, catalog: Catalog, generation: int) -> Snapshot:
        with self._loading:
            old = self._snapshot
            if old and old.generation == generation:
                return old
            parts = {}
            for record in catalog.segments():
                known = old.parts.get(record.id) if old else None
                segment = known.segment if known else self.open_segment(record)
                live = np.ones(record.rows, np.bool_)
                live[catalog.dead_rows(record.id)] = False
                parts[record.id] = Part(record.id, segment, live)
            snapshot = Snapshot(self.model, parts, self.local, generation)
            if not old or generation > old.generation:
                self._snapshot = snapshot
            return snapshot


def load_model(folder: Path, model_id: str) -> Model:
    """An index's own copy of its model."""
    try:
        model = Model.load(folder / MODEL)
        if model.id == model_id:
            return model
    except BocError as error:
        if isinstance(error.__cause__, PermissionError):
            raise
    raise DamagedError(
        f"The model {folder / MODEL} is missing, damaged or not {model_id}, which made this index; "
        "`boc index` restores it (with --model FILE if it was not the default one)."
    )

"""An index's folder: making it, opening it, and taking turns to read and write it."""

import os
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from bagofcolors.core import arrayfile
from bagofcolors.core.arrays import Integers
from bagofcolors.core.errors import BocError, DamagedError, NoIndexError
from bagofcolors.features.model import Model
from bagofcolors.store import database
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.connections import ConnectionPool
from bagofcolors.store.failures import catalog_damage, explaining, may_be_damage
from bagofcolors.store.filters import Filter, Selection
from bagofcolors.store.locks import writers_turn
from bagofcolors.store.schema import FORMAT_VERSION
from bagofcolors.store.segment import SUFFIX, Segment
from bagofcolors.store.snapshot import Part, Snapshot
from bagofcolors.store.tables.segments import ChannelRecord, SegmentRecord

MODEL = "model"
SEGMENTS = "segments"


class Setup(NamedTuple):
    """What an index is made with."""

    model_id: str
    channels: dict[str, ChannelRecord]


class IndexFolder:
    """Safe to share between threads and across a fork. It follows whichever index has its path."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.segments = path / SEGMENTS
        self._connections = ConnectionPool(path / database.FILE)
        self._loading = threading.Lock()  # held only with a connection, so never at a fork
        self._snapshot: Snapshot | None = None
        self._model: Model | None = None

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
            has_segments = any(self.segments.glob(f"*{SUFFIX}"))
            has_catalog = (self.path / database.FILE).exists()
        if has_catalog:
            with self._connected() as catalog:
                if self._version(catalog):
                    return True
        if has_segments:
            raise catalog_damage(self.path, "is missing or empty")
        return False

    def require_existing(self) -> None:
        if not self.exists():
            raise self._absent()

    def create(self, model: Model, channels: Sequence[ChannelRecord]) -> None:
        with explaining(self.path):
            if (self.path / MODEL).exists() and not arrayfile.is_one(self.path / MODEL):
                raise BocError(f"An index would overwrite {self.path / MODEL}; give a new folder with --db.")
            self.segments.mkdir(parents=True, exist_ok=True)
            with writers_turn(self.path), self._connected() as catalog:
                if catalog.version():
                    return  # another process was first
                model.save(self.path / MODEL)
                catalog.run("PRAGMA journal_mode = WAL")  # readers keep their snapshot while a writer commits
                with catalog.migrating():
                    catalog.run("INSERT INTO meta VALUES ('model', ?)", (model.id,))
                    for channel in channels:
                        catalog.put_channel(channel)

    def close(self) -> None:
        self._snapshot = None
        self._connections.close()

    @property
    def setup(self) -> Setup:
        with self.catalog() as catalog:
            return self.setup_in(catalog)

    @property
    def revision(self) -> str:
        with self.catalog() as catalog:
            return f"{catalog.meta('identity') or catalog.meta('model')}-{catalog.meta('generation')}"

    def setup_in(self, catalog: Catalog) -> Setup:
        model_id, channels = catalog.meta("model"), catalog.channels()
        if not isinstance(model_id, str) or not channels:
            raise catalog_damage(self.path, "does not say what the index was made with")
        return Setup(model_id, channels)

    @property
    def model(self) -> Model:
        return self.model_with(self.setup.model_id)

    def model_with(self, model_id: str) -> Model:
        if not (model := self._model) or model.id != model_id:
            model = self._model = load_model(self.path, model_id)
        return model

    def open_segment(self, record: SegmentRecord, earlier: Segment | None = None) -> Segment:
        return Segment.open(self.segments, record, earlier)

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        """To read, as of the latest commit. An older format looks like the newest, and is not changed."""
        self._require_catalog()
        with self._connected() as catalog:
            catalog.begin()
            if not self._version(catalog):
                raise self._absent()
            yield catalog

    @contextmanager
    def reading(self) -> Iterator[tuple[Catalog, Snapshot]]:
        """The catalog and the segments as of the latest commit, whatever a writer does meanwhile."""
        with self.catalog() as catalog:
            failed_at = []
            while True:
                try:
                    snapshot = self._snapshot_of(catalog)
                    break
                except DamagedError:
                    catalog.require_in_place()
                    if (generation := catalog.meta("generation")) in failed_at:
                        raise
                    failed_at.append(generation)  # a merge may just have replaced the segment
                    catalog.begin()
            try:
                yield catalog, snapshot
            except Exception as error:
                if may_be_damage(error):
                    for part in snapshot.parts.values():
                        part.segment.verify()
                raise

    @contextmanager
    def selecting(self, conditions: Filter) -> Iterator[None]:
        """Work out a filter's rows on another thread meanwhile. A failure is left for its use to report."""

        def select() -> None:
            with self.reading() as (catalog, snapshot):
                snapshot.select(Selection(catalog, conditions))

        with ThreadPoolExecutor(1) as helper:
            if conditions.where or conditions.folders or conditions.taken:
                helper.submit(select)
            yield

    @contextmanager
    def writing(self) -> Iterator[Catalog]:
        """The catalog, in the newest format, for the one writer."""
        self._require_catalog()
        with explaining(self.path), writers_turn(self.path), self._connected() as catalog:
            if not (version := self._version(catalog)):
                raise self._absent()
            if version < FORMAT_VERSION:
                with catalog.migrating():
                    pass
            yield catalog

    @contextmanager
    def noting(self) -> Iterator[Catalog]:
        """One transaction for what only saves work later. It never waits or migrates, but raises BocError.

        No reader's answers change by it, so the generation stays.
        """
        self._require_catalog()
        with explaining(self.path), writers_turn(self.path, wait=False), self._connected() as catalog:
            if self._version(catalog) < FORMAT_VERSION:
                raise BocError(f"The index at {self.path} has an older format; run `boc index` first.")
            with catalog.connection:
                catalog.run("BEGIN IMMEDIATE")
                yield catalog

    @contextmanager
    def _connected(self) -> Iterator[Catalog]:
        catalog = Catalog(self._connections)
        with explaining(self.path):
            try:
                yield catalog
            except Exception as error:
                if may_be_damage(error) and catalog.file:
                    catalog.connection.rollback()
                    if fault := catalog.fault():
                        raise catalog_damage(self.path, fault) from error
                raise
            finally:
                catalog.release()

    def _require_catalog(self) -> None:
        """Or connecting would make an empty one."""
        if not os.path.exists(self._connections.path):
            self.require_existing()

    def _absent(self) -> NoIndexError:
        return NoIndexError(f"There is no index at {self.path}; make one with `boc index FOLDER`.")

    def _version(self, catalog: Catalog) -> int:
        if (version := catalog.version()) > FORMAT_VERSION:
            raise BocError(
                f"The index at {self.path} has format version {version}, and this bagofcolors reads "
                f"up to {FORMAT_VERSION}; upgrade bagofcolors."
            )
        return version

    def _snapshot_of(self, catalog: Catalog) -> Snapshot:
        commit = catalog.file, catalog.meta("identity"), catalog.meta("generation")
        with self._loading:
            old = self._snapshot
            if old and old.commit == commit:
                return old
            parts: dict[int, Part] = {}
            for record in catalog.segments():
                known = old.parts[record.id].segment if old and record.id in old.parts else None
                segment = known if known and known.record == record else self.open_segment(record, known)
                live = np.ones(len(segment), np.bool_)
                live[catalog.dead_rows(record.id)] = False
                parts[record.id] = Part(record.id, segment, live)
            dates: dict[int, Integers] = {}
            for _, number, row, captured in catalog.corrected_dates():
                if number not in dates:
                    dates[number] = parts[number].segment.images.arrays["captured"].copy()
                dates[number][row] = captured
            model_id, channels = self.setup_in(catalog)
            self._snapshot = Snapshot(self.model_with(model_id), parts, channels, dates, commit)
            return self._snapshot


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

"""Comparisons of files and facts about them, worked out once and then kept."""

import itertools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from bagofcolors.containers.contents import Contents
from bagofcolors.core.arrays import Floats
from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.core.processes import Helpers
from bagofcolors.core.threads import Progress, in_order
from bagofcolors.core.version import __version__
from bagofcolors.duplicates.cache import Cache
from bagofcolors.duplicates.collection import File
from bagofcolors.duplicates.evidence import ContentEvidence, PixelComparison, Traces
from bagofcolors.duplicates.original import Version, content_evidence
from bagofcolors.duplicates.pictures import PictureFile, RecentPictures
from bagofcolors.files.identity import is_unchanged
from bagofcolors.images.budget import MemoryBudget
from bagofcolors.images.failures import decoder_versions
from bagofcolors.images.inspection import read_contents

MEMORY = 1 << 30  # for the pixels of all comparisons that are under way
BYTES_PER_PIXEL = 12  # a picture, its planes, and two copies while it is laid over another
LIGHT = 4_000_000  # pixels; a larger pair hardly needs the GIL, and stays under this process's budgets
MANY = 32  # light comparisons, after which further processes are worth starting
COMPARISON = "comparison"  # its kind in the cache
UNREADABLE = OSError, MemoryError, ImageError, MissingExtraError

Task = TypeVar("Task")
Result = TypeVar("Result")


class Run:
    """What the threads of one search share."""

    def __init__(self, folder: Path, cache: Cache, helpers: Helpers) -> None:
        self.folder, self.cache, self.helpers = folder, cache, helpers
        self.budget, self.stopped = MemoryBudget(MEMORY), threading.Event()
        self.compared = itertools.count()

    def has_compared(self, *digests: bytes) -> bool:
        return self.cache.get(COMPARISON, b"".join(sorted(digests))) is not None

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task], progress: Progress) -> list[Result]:
        """On all cores. An error or an interruption stops the other threads after their current pair."""
        results = []
        with closing(in_order(work, tasks)) as finished:  # type: ignore[type-var]
            try:
                for result in finished:
                    results.append(result)
                    progress("Checking files", len(results), len(tasks))
            except BaseException:
                self.stopped.set()
                raise
        return results


@contextmanager
def running(folder: Path) -> Iterator[Run]:
    with closing(Cache(folder, f"{__version__} {decoder_versions()}")) as kept, ExitStack() as stack:
        yield Run(folder, kept, Helpers(stack))


class Comparisons:
    """It keeps the last pictures at hand. Its answers are None where a file cannot be read."""

    def __init__(self, run: Run) -> None:
        self._run, self._decoder = run, RecentPictures()
        self._contents: dict[File, Contents | None] = {}

    def comparison(
        self, first: File | None, second: File | None, transform: Floats
    ) -> PixelComparison | None:
        """`transform` takes the first's units roughly to the second's."""
        if first is None or second is None:
            return None
        if first.digest > second.digest:
            found = self.comparison(second, first, np.linalg.inv(transform))
            return found and found.swapped()

        def work(ours: PictureFile, theirs: PictureFile) -> object:
            if ours.area + theirs.area > LIGHT:
                return _compared(ours, theirs, transform)
            if next(self._run.compared) == MANY:
                self._run.helpers.start(_load_comparing)
            return self._run.helpers.call(partial(_compared, ours, theirs, transform))

        fields = self.measured(COMPARISON, work, first, second)
        return fields and PixelComparison(
            **fields | {"traces": tuple(Traces(**one) for one in fields["traces"])}
        )

    def evidence(self, kept: File | None, copy: File | None, transform: Floats) -> ContentEvidence:
        """`transform` takes the kept file's units roughly to the copy's."""
        if kept and copy and kept.digest == copy.digest:
            return ContentEvidence(same_bytes=True)
        found, ours, theirs = self.comparison(kept, copy, transform), self.contents(kept), self.contents(copy)
        if not (kept and copy and found and ours and theirs):
            return ContentEvidence()
        return content_evidence(Version(kept.size, ours), Version(copy.size, theirs), found)

    def measured(self, kind: str, work: Callable[..., object], *files: File) -> Any:
        """What `work` makes of a `PictureFile` for each file. It must be plain enough for JSON."""

        def with_pixels() -> object:
            opened = [self._opened(file) for file in files]
            share = self._run.budget.take(BYTES_PER_PIXEL * sum(file.area for file in opened))
            try:
                return work(*opened)
            finally:
                self._run.budget.give_back(share)

        return self._kept(kind, with_pixels, files)

    def contents(self, file: File | None) -> Contents | None:
        if file and file not in self._contents:
            fields = self._kept("contents", lambda: vars(read_contents(os.fsdecode(file.path))), (file,))
            self._contents[file] = fields and Contents(**fields)
        return file and self._contents[file]

    def _opened(self, file: File) -> PictureFile:
        if (contents := self.contents(file)) is None:
            raise ImageError("The file cannot be read.")
        return PictureFile(os.fsdecode(file.path), file.size, contents, self._decoder)

    def _kept(self, kind: str, work: Callable[[], object], files: tuple[File, ...]) -> Any:
        if self._run.stopped.is_set():
            raise CancelledError
        key = b"".join(file.digest for file in files)
        if (value := self._run.cache.get(kind, key)) is not None:
            return value
        try:
            value = work()
        except UNREADABLE:
            return None
        if not all(is_unchanged(file.path, file.found) for file in files):  # other pixels may be read
            return None
        self._run.cache.put(kind, key, value)
        return value


def _compared(ours: PictureFile, theirs: PictureFile, transform: Floats) -> dict[str, Any]:
    from bagofcolors.duplicates.kinship import compare  # OpenCV, which a second run does without

    return asdict(compare(ours, theirs, transform))


def _load_comparing() -> None:
    import_module("bagofcolors.duplicates.kinship")


def evidence_of_files(
    kept: tuple[str, tuple[int, int]], copy: tuple[str, tuple[int, int]], transform: Floats
) -> ContentEvidence:
    """For two paths, each with its picture's upright size, that need not be indexed. Nothing is kept."""
    from bagofcolors.duplicates.kinship import compare

    try:
        ours, theirs = (
            PictureFile(path, size, read_contents(path), RecentPictures()) for path, size in (kept, copy)
        )
        found = compare(ours, theirs, transform)
    except UNREADABLE:
        return ContentEvidence()
    return content_evidence(Version(ours.size, ours.contents), Version(theirs.size, theirs.contents), found)

"""Verdicts on files and facts about them, worked out once and then kept."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.core.errors import ImageError, MissingExtraError
from bagofcolors.core.threads import Progress, in_order
from bagofcolors.core.version import __version__
from bagofcolors.duplicates.cache import Cache
from bagofcolors.duplicates.collection import File
from bagofcolors.duplicates.evidence import ContentEvidence
from bagofcolors.duplicates.sources import Decoder, Source
from bagofcolors.duplicates.verdict import Verdict
from bagofcolors.files.identity import is_unchanged
from bagofcolors.images.budget import Budget
from bagofcolors.images.failures import decoder_versions
from bagofcolors.images.inventory import Contents, read_contents

MEMORY = 1 << 30  # for the pixels of all comparisons that are under way
BYTES_PER_PIXEL = 9  # a picture, and two copies while it is laid over another

Task = TypeVar("Task")
Result = TypeVar("Result")


class Run:
    """What the threads of one search share."""

    def __init__(self, cache: Cache) -> None:
        self.cache, self.budget, self.stopped = cache, Budget(MEMORY), threading.Event()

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
    run = Run(Cache(folder, f"{__version__} {decoder_versions()}"))
    try:
        yield run
    finally:
        run.cache.close()


class Comparisons:
    """It keeps the last pictures at hand. Its answers are None where a file cannot be read."""

    def __init__(self, run: Run) -> None:
        self._run, self._decoder = run, Decoder()
        self.contents = cache(self._contents)

    def verdict(self, first: File | None, second: File | None, transform: Floats) -> Verdict | None:
        """`transform` takes the first's units roughly to the second's."""
        if first is None or second is None:
            return None
        if first.digest > second.digest:
            verdict = self.verdict(second, first, np.linalg.inv(transform))
            return verdict and verdict.swapped()

        def work(ours: Source, theirs: Source) -> object:
            from bagofcolors.duplicates.comparing import compare  # OpenCV, which a second run does without

            return asdict(compare(ours, theirs, transform))

        fields = self.measured("verdict", work, first, second)
        return fields and Verdict(**fields)

    def evidence(self, kept: File | None, copy: File | None, transform: Floats) -> ContentEvidence:
        """`transform` takes the kept file's units roughly to the copy's."""
        if kept and copy and kept.digest == copy.digest:
            return ContentEvidence(same_bytes=True)
        verdict, ours, theirs = self.verdict(kept, copy, transform), self.contents(kept), self.contents(copy)
        if not (verdict and ours and theirs):
            return ContentEvidence()
        return _evidence(verdict, ours, theirs)

    def measured(self, kind: str, work: Callable[..., object], *files: File) -> Any:
        """What `work` makes of a `Source` for each file. It must be plain enough for JSON."""

        def with_pixels() -> object:
            sources = [self._source(file) for file in files]
            share = self._run.budget.take(BYTES_PER_PIXEL * sum(source.area for source in sources))
            try:
                return work(*sources)
            finally:
                self._run.budget.give_back(share)

        return self._kept(kind, with_pixels, files)

    def _contents(self, file: File | None) -> Contents | None:
        if file is None:
            return None
        fields = self._kept("contents", lambda: vars(read_contents(os.fsdecode(file.path))), (file,))
        return fields and Contents(**fields)

    def _source(self, file: File) -> Source:
        if (contents := self.contents(file)) is None:
            raise ImageError("The file cannot be read.")
        path = os.fsdecode(file.path)
        return Source(path, file.size, contents, self._decoder.reader(path, file.size))

    def _kept(self, kind: str, work: Callable[[], object], files: tuple[File, ...]) -> Any:
        if self._run.stopped.is_set():
            raise CancelledError
        key = b"".join(file.digest for file in files)
        if (value := self._run.cache.get(kind, key)) is not None:
            return value
        try:
            value = work()
        except (OSError, MemoryError, ImageError, MissingExtraError):
            return None
        if not all(is_unchanged(file.path, file.found) for file in files):  # other pixels may be read
            return None
        self._run.cache.put(kind, key, value)
        return value


def evidence_of_files(
    kept: tuple[str, tuple[int, int]], copy: tuple[str, tuple[int, int]], transform: Floats
) -> ContentEvidence:
    """For two paths, each with its picture's upright size, that need not be indexed. Nothing is kept."""
    from bagofcolors.duplicates.comparing import compare

    decoder = Decoder()
    try:
        ours, theirs = (
            Source(p, size, read_contents(p), decoder.reader(p, size)) for p, size in (kept, copy)
        )
        return _evidence(compare(ours, theirs, transform), ours.contents, theirs.contents)
    except (OSError, MemoryError, ImageError, MissingExtraError):
        return ContentEvidence()


def _evidence(verdict: Verdict, ours: Contents, theirs: Contents) -> ContentEvidence:
    losses = [f"It has {name}." for key, name in theirs.extras.items() if key not in ours.extras]
    losses += ["It has more colours."] * (theirs.deep or theirs.wide > ours.wide)
    losses += ["It may have detail that the first lacks."] * (1 not in verdict.spare)
    return ContentEvidence(False, verdict.kinship, tuple(losses))

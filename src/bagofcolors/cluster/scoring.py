"""Scoring each segment on the worker that already has it in memory."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import lru_cache

import numpy as np

from bagofcolors.cluster import worker
from bagofcolors.cluster.connection import POLL, Scheduler
from bagofcolors.core.errors import BocError
from bagofcolors.scoring.shortlist import Question, Shortlist, combine, score_batch
from bagofcolors.store.folder import MODEL, IndexFolder
from bagofcolors.store.snapshot import Part
from bagofcolors.store.tables.segments import SegmentRecord

MOST_MOVES = 3  # of a segment in one search; one that ends every worker it meets must not end them all


class RemoteScorer:
    def __init__(self, connection: Scheduler, folder: IndexFolder) -> None:
        self._connection, self._segments = connection, folder.segments
        self._needs = worker.Needs(readable=(str(folder.path / MODEL),))
        self._vetted: frozenset[str] = frozenset()

    def __call__(self, parts: Sequence[Part], questions: Sequence[Question]) -> list[Shortlist]:
        lists: list[list[Shortlist]] = []
        for _ in range(1 + MOST_MOVES):
            if parts:
                parts = self._attempt(parts, questions, lists)
        if parts:
            raise BocError(
                f"Workers of {self._connection.address} keep dying during the search; see their logs."
            )
        return [combine([each[n] for each in lists], question) for n, question in enumerate(questions)]

    def _attempt(
        self, parts: Sequence[Part], questions: Sequence[Question], lists: list[list[Shortlist]]
    ) -> list[Part]:
        """Add to `lists`, and return the parts whose workers died."""
        connection, orphans = self._connection, []
        running: dict[Future[bytes], tuple[str, list[Part]]] = {}
        try:
            for address, own in _divide(parts, self._workers()):
                packed = worker.pack(self._needs, worker.score, list(map(self._share, own)), questions)
                running[connection.submit(packed, address)] = address, own
            while running:
                finished = wait(running, POLL, FIRST_COMPLETED).done
                for future in finished:
                    shortlists, missing = connection.result(future)
                    lists += [shortlists, *self._score_here(*running.pop(future), missing, questions)]
                if not finished:
                    alive = connection.present()
                    for future in [
                        future for future, (address, _) in running.items() if address not in alive
                    ]:
                        future.cancel()
                        orphans += running.pop(future)[1]
        finally:
            for future in running:
                future.cancel()
        return orphans

    def _workers(self) -> dict[str, int]:
        threads = self._connection.threads()
        if new := threads.keys() - self._vetted:
            self._connection.require(self._needs, new)
            self._vetted = frozenset(threads)
        return threads

    def _score_here(
        self, address: str, parts: list[Part], missing: list[int], questions: Sequence[Question]
    ) -> list[list[Shortlist]]:
        """Segments that a writer merged away after this search began live on in our own mappings."""
        gone = [part for part in parts if part.id in missing]
        for paths in (self._share(part).paths for part in gone):
            if all(path.exists() for path in paths):
                raise BocError(
                    f"The worker {address} cannot see {paths[0]}; share the index with every worker under "
                    "the same path."
                )
        return [score_batch(gone, questions)] if gone else []

    def _share(self, part: Part) -> worker.Share:
        allowed = None if part.allowed.all() else np.packbits(part.allowed)
        return worker.Share(self._segments, _record(part), allowed)


def home(segment: str, addresses: frozenset[str]) -> str:
    """Rendezvous hashing: when a worker leaves or joins, only its own segments move."""
    homes = _homes(addresses)
    if segment not in homes:
        homes[segment] = max(addresses, key=lambda one: hashlib.sha256(f"{segment} {one}".encode()).digest())
    return homes[segment]


@lru_cache(maxsize=2)
def _homes(_addresses: frozenset[str]) -> dict[str, str]:
    return {}


def _divide(parts: Sequence[Part], threads: dict[str, int]) -> Iterator[tuple[str, list[Part]]]:
    """A task for each thread of each worker that has something to score."""
    addresses, shares = frozenset(threads), defaultdict(list)
    for part in sorted(parts, key=lambda part: -len(part.allowed)):
        shares[home(_record(part).file.name, addresses)].append(part)
    for address, own in shares.items():
        for thread in range(min(threads[address], len(own))):
            yield address, own[thread :: threads[address]]


def _record(part: Part) -> SegmentRecord:
    assert part.segment.record  # an index's segments are all files
    return part.segment.record

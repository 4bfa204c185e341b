"""Scoring each segment on the worker that already has it in memory."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import lru_cache
from pathlib import Path

import numpy as np

from bagofcolors.cluster import worker
from bagofcolors.cluster.connection import POLL, Connection
from bagofcolors.errors import BocError
from bagofcolors.ranking.shortlist import Question, Shortlist, combine, score_parts
from bagofcolors.store.folder import MODEL, IndexFolder
from bagofcolors.store.snapshot import Part

MOST_MOVES = 3  # of a segment in one search; one that ends every worker it meets must not end them all


class RemoteScorer:
    def __init__(self, connection: Connection, folder: IndexFolder) -> None:
        self._connection = connection
        self._needs = worker.Needs(readable=(str(folder.path / MODEL),))
        self._vetted: frozenset[str] = frozenset()

    def __call__(self, parts: Sequence[Part], question: Question) -> Shortlist:
        lists: list[Shortlist] = []
        for _ in range(1 + MOST_MOVES):
            if parts:
                parts = self._attempt(parts, question, lists)
        if parts:
            raise BocError(
                f"Workers of {self._connection.address} keep dying during the search; see their logs."
            )
        return combine(lists, question)

    def _attempt(self, parts: Sequence[Part], question: Question, lists: list[Shortlist]) -> list[Part]:
        """Add to `lists`, and return the parts whose workers died."""
        connection, orphans = self._connection, []
        running: dict[Future[bytes], tuple[str, list[Part]]] = {}
        try:
            for address, own in _divide(parts, self._workers()):
                packed = worker.pack(self._needs, worker.score, [_share(part) for part in own], question)
                running[connection.submit(packed, address)] = address, own
            while running:
                finished = wait(running, POLL, FIRST_COMPLETED).done
                for future in finished:
                    shortlist, missing = connection.result(future)
                    lists += [shortlist, *self._score_here(*running.pop(future), missing, question)]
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
        self, address: str, parts: list[Part], missing: list[int], question: Question
    ) -> list[Shortlist]:
        """Segments that a writer merged away after this search began live on in our own mappings."""
        gone = [part for part in parts if part.id in missing]
        for path in map(_path, gone):
            if path.exists():
                raise BocError(
                    f"The worker {address} cannot see {path}; share the index with every worker under the "
                    "same path."
                )
        return [score_parts(gone, question)] if gone else []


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
        shares[home(_path(part).name, addresses)].append(part)
    for address, own in shares.items():
        for thread in range(min(threads[address], len(own))):
            yield address, own[thread :: threads[address]]


def _share(part: Part) -> worker.Share:
    return worker.Share(part.id, _path(part), None if part.allowed.all() else np.packbits(part.allowed))


def _path(part: Part) -> Path:
    assert part.segment.file  # an index's segments are all files
    return part.segment.file.path

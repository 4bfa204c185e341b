"""Scoring the segments on several threads."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from math import ceil
from threading import get_ident

from bagofcolors.core.threads import cores
from bagofcolors.scoring.shortlist import Question, Shortlist, combine, score_batch
from bagofcolors.store.snapshot import Part

WORTH_A_THREAD = 2000  # rows
BATCH, BATCHES_PER_CORE = 16, 4  # several, so that no core waits long for the last
COLOR_BATCH = 64

_scoring: set[int] = set()  # the threads that have a query under way


def batch_size(queries: int, by_color: bool) -> int:
    """How many of these queries a thread should take at once.

    Queries by colour alone share their pass over the index and all cost the same, so their batches are large.
    """
    most, per_core = (COLOR_BATCH, 1) if by_color else (BATCH, BATCHES_PER_CORE)
    rounds = max(per_core, ceil(queries / most / cores()))
    return max(1, ceil(queries / rounds / cores()))


def score_on_threads(parts: Sequence[Part], questions: Sequence[Question]) -> list[Shortlist]:
    """On this caller's share of the cores: splitting costs time, which only an idle core wins back."""
    _scoring.add(get_ident())
    try:
        return _score_shares(parts, questions, max(1, cores() // len(_scoring)))
    finally:
        _scoring.discard(get_ident())


def _score_shares(parts: Sequence[Part], questions: Sequence[Question], threads: int) -> list[Shortlist]:
    shares: list[list[Part]] = [[] for _ in range(threads)]
    for part in sorted(parts, key=lambda part: -len(part.allowed)):
        min(shares, key=_rows).append(part)
    own = [part for share in shares[1:] if _rows(share) < WORTH_A_THREAD for part in share] + shares[0]
    large = [share for share in shares[1:] if _rows(share) >= WORTH_A_THREAD]
    others = [_pool().submit(score_batch, share, questions) for share in large]
    first = score_batch(own, questions)
    if not others:
        return first
    lists = zip(first, *(other.result() for other in others), strict=True)
    return [combine(each, question) for each, question in zip(lists, questions, strict=True)]


def _rows(parts: Sequence[Part]) -> int:
    return sum(len(part.allowed) for part in parts)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(cores(), "boc-search")


def _forget_threads() -> None:
    """A forked child has none of its parent's."""
    _pool.cache_clear()
    _scoring.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)

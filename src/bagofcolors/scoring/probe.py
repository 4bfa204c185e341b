"""A probe: one question to one channel. It is small and can be pickled, since it travels to workers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from bagofcolors.core.arrays import Flags, Floats, Integers
from bagofcolors.store.layer import Layer


class Table(NamedTuple):
    """A layer to score, in its own numbering of rows."""

    layer: Layer
    allowed: Flags
    keys: Integers  # the start of each content hash, which breaks ties


class Scored(NamedTuple):
    best: list[Integers]  # for each table: allowed rows that include the best of all tables
    rescore: Callable[[list[Integers]], Floats]  # the exact scores of any allowed rows of each table, joined


class Probe(ABC):
    """A row's score must depend on that row alone, so that it is the same however an index is split."""

    channel: str  # whose layers it scores
    # Whether re-ranking works its evidence out anew, as it does for a picture's colours and keypoints.
    reranked = False

    @abstractmethod
    def score_table(self, table: Table) -> Floats:
        """A score for each row; higher is better. Those of rows that are not allowed do not matter."""

    @abstractmethod
    def evidence(self, scores: Floats) -> Floats:
        """What these scores are worth beside other probes', in nats. Fusion adds them up."""

    @classmethod
    def score(
        cls, probes: Sequence[Self], tables: Sequence[Table], wanted: int, least: float
    ) -> list[Scored]:
        """For a whole batch. Override it where probes can share a pass, or need not score every row."""
        return [
            from_all_scores([probe.score_table(table) for table in tables], tables, wanted, least)
            for probe in probes
        ]


def from_all_scores(scores: Sequence[Floats], tables: Sequence[Table], wanted: int, least: float) -> Scored:
    best = [
        best_rows(own, table.allowed & (own >= least), table.keys, wanted)
        for own, table in zip(scores, tables, strict=True)
    ]
    return Scored(best, lambda rows: np.concatenate([own[r] for own, r in zip(scores, rows, strict=True)]))


def best_rows(scores: Floats, allowed: Flags, keys: Integers, count: int) -> Integers:
    rows = np.flatnonzero(allowed)
    if len(rows) > count:
        # `partition` is slow among many equal scores. The least of the bests of `count` groups is a floor.
        own = scores[rows]
        rows = rows[own >= own[: len(own) // count * count].reshape(-1, count).max(axis=0).min()]
        rows = rows[scores[rows] >= np.sort(scores[rows])[-count]]
    if len(rows) > count:
        rows = rows[np.lexsort((keys[rows], -scores[rows]))[:count]]
    return rows

"""Short lists in which no video or document takes more than a few places."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from bagofcolors.core.arrays import Flags, Floats, Integers
from bagofcolors.scoring.shortlist import Question, Scorer, Shortlist, combine
from bagofcolors.store.snapshot import Part, Snapshot

PLACES = 4  # for one file among each probe's best rows
SPARE = 2  # how many times the wanted rows are asked for at first, so that once is usually enough
WIDENING = 4  # and how many times more on each further occasion


def uncrowded(scorer: Scorer, snapshot: Snapshot) -> Scorer:
    return partial(_score, scorer) if snapshot.derived(has_parts) else scorer


def has_parts(snapshot: Snapshot) -> bool:
    return not all(part.segment.pictures().all() for part in snapshot.parts.values())


def _score(scorer: Scorer, parts: Sequence[Part], questions: Sequence[Question]) -> list[Shortlist]:
    lists = scorer(parts, [question._replace(wanted=SPARE * question.wanted) for question in questions])
    return list(map(partial(_thinned, scorer, parts), questions, lists))


def _thinned(scorer: Scorer, parts: Sequence[Part], question: Question, listed: Shortlist) -> Shortlist:
    """If too few rows are left, the files that took the room keep their best, and the rest try again."""
    settled: list[Shortlist] = []
    asked = SPARE * question.wanted
    while True:
        columns = [*listed.scores.T, *([question.joint_evidence(listed.scores)] if question.joint else ())]
        kept = np.zeros(len(listed.rows), np.bool_)
        for scores in columns:
            kept |= _best_of_each_file(listed, scores)
        if question.always:
            kept |= (listed.segments == question.always[0]) & (listed.rows == question.always[1])
        left = (kept[listed.order(scores)[:asked]].sum() for scores in columns)
        if len(listed.rows) < asked or min(left) >= question.wanted:
            return combine([*settled, listed.take(np.flatnonzero(kept))], question)
        crowding = np.unique(listed.keys[~kept])
        settled.append(listed.take(np.flatnonzero(kept & np.isin(listed.keys, crowding))))
        parts = [part._replace(allowed=part.allowed & ~np.isin(_keys(part), crowding)) for part in parts]
        asked *= WIDENING
        (listed,) = scorer(parts, [question._replace(wanted=asked)])


def _best_of_each_file(listed: Shortlist, scores: Floats) -> Flags:
    order = np.lexsort((-scores, listed.keys))
    keys, best = listed.keys[order], np.zeros(len(order), np.bool_)
    best[order] = np.arange(len(keys)) - np.searchsorted(keys, keys) < PLACES
    return best


def _keys(part: Part) -> Integers:
    """As a short list's: the start of the file's hash, which all of its parts share."""
    return part.segment.images.arrays["digests"].view(np.uint64)[:, 0]

"""The pairs within one index. Each image's are kept in a row of their own, so a new one costs little."""

import zlib
from collections.abc import Hashable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from bagofcolors.core.threads import Progress
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.comparisons import Run
from bagofcolors.duplicates.pairs import Found, PairSearch, Row, Summary, Task
from bagofcolors.ranking.verdicts import Hopeful
from bagofcolors.store.folder import IndexFolder

RENEWED = 0.05  # with a greater share of new images, searching again for all is the quicker way
MANY = 400  # searches, which take longer than a further process does to start


def kept_pairs(
    ours: Collection,
    run: Run,
    kind: str,
    summary: Summary,
    progress: Progress,
    hopeful: Hopeful | None = None,
) -> list[Row]:
    """Two images' numbers and their summary. Only the searches that a change bears on are made again."""
    kind = f"{kind} {ours.corpus.model.id} {' '.join(ours.corpus.snapshot.channels)}"
    names = [_name(ours, number) for number in range(len(ours))]
    numbers = {name: number for number, name in enumerate(names)}
    known, kept = set(run.cache.get("searched", kind.encode()) or ()), run.cache.all(kind)
    new = [number for name, number in numbers.items() if name not in known]
    rows = {
        numbers[name]: [[numbers[other], *rest] for other, *rest in own]
        for name, own in kept.items()
        if name in numbers and all(other in numbers for other, *_ in own)
    }
    if len(rows) < len(ours) or len(kept) > len(rows):
        search = PairSearch(ours, ours, summary, hopeful)
        for number in list(rows) if len(new) > RENEWED * len(ours) else [*new, *search.finders(new)]:
            rows.pop(number, None)
        run.cache.drop(kind, kept.keys() - {names[number] for number in rows})
        run.cache.put("searched", kind.encode(), names)  # so that a run which is stopped can go on from here
        wanted = [number for number in range(len(ours)) if number not in rows]
        recipe = _Recipe(run.folder, _state(ours), summary, hopeful)
        if len(wanted) >= MANY:
            run.helpers.start(partial(recipe.found, []))

        def found(task: Task) -> Found:
            return run.helpers.call(partial(recipe.found, task), partial(search.found, task))

        for number, own in search.rows(wanted, progress, found):
            rows[number] = own
            run.cache.put(kind, names[number].encode(), [[names[other], *rest] for other, *rest in own])
    return [[number, *row] for number in sorted(rows) for row in rows[number]]


def _name(collection: Collection, number: int) -> str:
    """It differs once a content has been described anew."""
    return f"{collection.digests[number].hex()}{zlib.crc32(collection.grey(number).data):x}"


class _Recipe(NamedTuple):
    """How another process makes the same search."""

    folder: Path
    state: Hashable
    summary: Summary
    hopeful: Hopeful | None

    def found(self, task: Task) -> Found:
        if (search := _search(self)) is None:
            raise LookupError("The index has changed meanwhile.")
        return search.found(task)


@cache
def _search(recipe: _Recipe) -> PairSearch | None:
    with IndexFolder(recipe.folder).reading() as view:
        ours = Collection(*view)
    return PairSearch(ours, ours, recipe.summary, recipe.hopeful) if _state(ours) == recipe.state else None


def _state(collection: Collection) -> Hashable:
    return collection.corpus.snapshot.commit, zlib.crc32(b"".join(collection.digests[: len(collection)]))

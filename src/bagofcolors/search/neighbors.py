"""The graph of nearest neighbours: each indexed image, searched for by its stored features."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial

from bagofcolors.core.errors import BocError, NotIndexedError
from bagofcolors.core.results import Hit, Item, Pair
from bagofcolors.core.threads import Progress, in_order
from bagofcolors.search.queries import Searcher


def neighbor_pairs(
    searcher: Searcher, batches: Iterable[Sequence[Item]], total: int | None, progress: Progress
) -> Iterator[Pair]:
    """`searcher` gives one hit more than there are neighbours, since an image finds itself first."""
    # A nameless database spills to disk, so the pairs given so far take no memory.
    with closing(sqlite3.connect("", check_same_thread=False)) as given:
        given.execute("CREATE TABLE pairs (low, high, PRIMARY KEY (low, high)) WITHOUT ROWID")
        done = 0
        for answers in in_order(partial(_answer, searcher), batches):
            for item, hits in answers:
                names = [_name(hit) for hit in hits]
                if (own := _name(item)) not in names:  # it is a link, and its file is listed by another name
                    continue
                for name, hit in zip(names, hits, strict=True):
                    ends = sorted([own, name])
                    if (
                        name != own
                        and given.execute("INSERT OR IGNORE INTO pairs VALUES (?, ?)", ends).rowcount
                    ):
                        yield Pair(item, _as_item(hit), hit.score, hit.verified, hit.inliers, hit.match)
            progress("Finding neighbours", done := done + len(answers), total)


def _answer(searcher: Searcher, items: Sequence[Item]) -> list[tuple[Item, list[Hit]]]:
    try:
        outcomes = searcher.answer_all(items)
    except NotIndexedError:  # a writer has just removed one
        return [answer for item in items for answer in _answer(searcher, [item])] if len(items) > 1 else []
    answers = []
    for item, hits in zip(items, outcomes, strict=True):
        if isinstance(hits, BocError):
            raise hits
        answers.append((item, hits))
    return answers


def _name(item: Item) -> str:
    return ascii((item.path, item.id))


def _as_item(hit: Hit) -> Item:
    fields = hit.path, hit.id, hit.key, hit.width, hit.height, hit.bytes, hit.online
    return Item(*fields, taken=hit.taken, metadata=hit.metadata)

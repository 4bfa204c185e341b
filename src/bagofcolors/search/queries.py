"""Searches of an index: read each query, rank, and name the hits."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice

from bagofcolors.channels import registry
from bagofcolors.channels.keypoints import KeypointChannel
from bagofcolors.channels.protocol import Channel, Pictures, Query
from bagofcolors.core.errors import BocError, ImageError, MissingExtraError, NotIndexedError, UsageError
from bagofcolors.core.parts import FilePart
from bagofcolors.core.results import Hit, Item
from bagofcolors.core.threads import in_order
from bagofcolors.features import extraction
from bagofcolors.files.identity import content_digest, status_if_holds
from bagofcolors.files.walk import absolute
from bagofcolors.images.decode import ImageSource, Region
from bagofcolors.images.parts import PartOf
from bagofcolors.ranking.search import AUTO_EFFORT, Ranked, Search
from bagofcolors.scoring.shortlist import Scorer
from bagofcolors.scoring.threaded import batch_size
from bagofcolors.search.crowding import uncrowded
from bagofcolors.search.parts import best_parts, nearest_row, pixels_of
from bagofcolors.store.catalog import Catalog, Entry
from bagofcolors.store.entries import as_item, distinct, locate_key
from bagofcolors.store.filters import Filter, Selection
from bagofcolors.store.folder import IndexFolder
from bagofcolors.store.snapshot import RowRef, Snapshot

Example = ImageSource | Item | None
WORDS_METHOD = "similar"  # of the channel that understands words


@dataclass(frozen=True)
class Searcher:
    """All of a search but its picture."""

    folder: IndexFolder
    scorer: Scorer
    query: Query
    region: Region | None
    filter: Filter
    group_by: str | None
    offset: int
    k: int
    verified: bool = False  # keep only such hits

    def answer(self, image: Example) -> list[Hit]:
        (outcome,) = self.answer_all([image])
        if isinstance(outcome, BocError):
            raise outcome
        return outcome

    def answer_many(self, images: Sequence[Example]) -> Iterator[list[Hit] | BocError]:
        """In order, with a batch on each core."""
        size = batch_size(len(images), by_color=self.query.method == "color")
        batches = (images[start : start + size] for start in range(0, len(images), size))
        return chain.from_iterable(in_order(self.answer_all, batches))

    def answer_all(self, images: Sequence[Example]) -> list[list[Hit] | BocError]:
        """One batch, which shares its passes over the index. A query that is at fault fails alone."""
        model_id, records = self.folder.setup
        channels = registry.open_channels(records, self.folder.model_with(model_id))
        self._require_channels(channels)
        outcomes: dict[int, list[Hit] | BocError] = {}
        read: dict[int, tuple[Query, str]] = {}
        with self.folder.selecting(self.filter):
            for number, image in enumerate(images):
                try:
                    read[number] = self._read(image, channels)
                except (ImageError, MissingExtraError, UsageError) as error:
                    outcomes[number] = error
        with self.folder.reading() as (catalog, snapshot):
            if snapshot.model.id != model_id:  # another index has just taken its place
                return self.answer_all(images)
            selection = Selection(catalog, self.filter)
            files = partial(_unchanged_file, catalog, snapshot)
            search = Search(snapshot, snapshot.select(selection), uncrowded(self.scorer, snapshot), files)
            queries = [_located(images[n], *read[n], catalog, search) for n in read]
            rankings = search.rankings(queries, self.offset + self.k, self.verified)
            for n, ranking in zip(read, rankings, strict=True):
                hits = self._hits(best_parts(ranking, catalog, snapshot), selection, snapshot, images[n])
                outcomes[n] = list(islice(hits, self.offset, self.offset + self.k))
        return [outcomes[number] for number in range(len(images))]

    def _require_channels(self, channels: Mapping[str, Channel]) -> None:
        needed = [self.query.method, *([WORDS_METHOD] if self.query.text is not None else ())]
        for method in needed:
            if method != "auto" and not any(channel.method == method for channel in channels.values()):
                known = []
                for kind in map(registry.kind_of, registry.REGISTRY):
                    if kind.method and kind.method == method:
                        raise BocError(f"The index at {self.folder.path} {kind.lack}.")
                    known += [kind.method] if kind.method else []
                raise UsageError(f"method must be one of auto, {', '.join(known)}, not {method!r}.")

    def _read(self, image: Example, channels: Mapping[str, Channel]) -> tuple[Query, str]:
        """The query as far as it needs no index, and the key of its content if it is a whole image."""
        if isinstance(image, Item) and self.region is not None:
            if image.path is None:
                raise UsageError(
                    "The index keeps only a preview, so to search for a region pass the image itself."
                )
            image = pixels_of(image)
        if image is None or isinstance(image, Item):
            return self.query, image.key if image else ""
        source = os.path.expanduser(image) if isinstance(image, str | os.PathLike) else image
        # At the size that indexing used, so that a query's colours are those of its own entry.
        pictures, method = Pictures(source, channels.values(), self.region), self.query.method
        description = extraction.describe(
            pictures.at(),
            next(iter(channels.values())).model,
            any(
                isinstance(one, KeypointChannel) and one.method and method in ("auto", one.method)
                for one in channels.values()
            ),
            self.query.voting.assignments,
            AUTO_EFFORT if method == "auto" else 1,
        )
        key = content_digest(source).hex() if self.region is None else ""
        return replace(self.query, description=description, pictures=pictures), key

    def _hits(
        self,
        ranking: Iterator[tuple[Ranked, FilePart]],
        selection: Selection,
        snapshot: Snapshot,
        image: Example,
    ) -> Iterator[Hit]:
        groups: set[str] = set()
        for (ref, score, verified, corners, inliers, match, *_), (time, page) in ranking:
            entries = distinct(snapshot.entries(selection, ref))
            if len(entries) > 1:  # among identical images, the query itself must not be the one cut
                entries.sort(key=lambda entry: not _is_query(entry, image))
            for entry in _present_first(entries):
                if self.group_by and isinstance(image, Item) and _is_query(entry, image):
                    continue  # or it would take the place of its group's best match
                if self.group_by and (value := dict(entry.metadata).get(self.group_by)):
                    if value in groups:
                        continue
                    groups.add(value)
                own = {"score": score, "verified": verified, "corners": corners, "inliers": inliers}
                yield as_item(Hit, entry, snapshot, ref, match=match, time=time, page=page, **own)


def _present_first(entries: list[Entry]) -> Iterator[Entry]:
    """A file that has gone since the last refresh is offline, and gives way to its twins."""
    gone = []
    for entry in entries:
        if entry.path is None or (entry.online and os.path.exists(entry.path)):
            yield entry
        else:
            gone.append(entry._replace(online=False))
    yield from gone


def _unchanged_file(catalog: Catalog, snapshot: Snapshot, ref: RowRef) -> ImageSource | None:
    """A file that still has that row's content, or that part of one."""
    digest, part = snapshot.digest(ref), snapshot.part(ref)
    for path, found in catalog.files_with(digest, True, -1):
        with suppress(OSError):
            if status_if_holds(path, digest, found):
                return PartOf(os.fsdecode(path), part) if part else os.fsdecode(path)
    return None


def _located(image: Example, query: Query, key: str, catalog: Catalog, search: Search) -> Query:
    own = locate_key(catalog, key)
    if not isinstance(image, Item) or query.description:
        return replace(query, own=own)
    if own is None:
        raise NotIndexedError("That image is not in this index; search with the picture itself.")
    own = nearest_row(image, catalog, search.corpus.snapshot, own)
    return replace(query, own=own, description=search.corpus.description(own))


def _is_query(entry: Entry, image: Example) -> bool:
    if isinstance(image, Item):
        return (entry.path, entry.id) == (image.path and os.fsencode(image.path), image.id)
    return isinstance(image, str | os.PathLike) and entry.path == absolute(image)

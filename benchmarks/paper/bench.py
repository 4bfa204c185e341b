"""Scoring one variant on the photo sets, by the product's own search."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from bagofcolors import Model, Voting
from bagofcolors.channels.protocol import Query
from bagofcolors.evaluation.protocols import read_photo_set
from bagofcolors.facade.photos import picture_files
from bagofcolors.features import extraction, training
from bagofcolors.ranking.search import Search
from bagofcolors.scoring.shortlist import score_batch
from bagofcolors.store.segment import Segment

from .albums import Album, readable
from .cache import Cache, snapshot_of
from .models import SEED, Models
from .results import SETS, Scores
from .segments import Segments


class Limits(NamedTuple):
    """What bounds the two slow experiments."""

    training_photos: int = 400  # for colour SIFT and its rivals
    emd_queries: int = 150  # of each set


class Bench:
    def __init__(self, data: Path, distractors: Path, base: Model, cache: Cache, limits: Limits) -> None:
        self.base, self.distractors, self.limits = base, distractors, limits
        self.sets = {name: read_photo_set(data / name, name) for name in SETS}
        self.albums = {name: Album(photos.groups) for name, photos in self.sets.items()}
        unrelated = readable(sorted(shuffled_files(data / "train")[: training.MOST_PHOTOS]))
        self.models = Models(base, Album(unrelated), limits.training_photos, cache)
        self.segments = Segments(base, cache)
        self._known: dict[str, Scores] = {}

    def score(self, model: Model, **options: object) -> Scores:
        """On every set. Several tables show the same row, which is worked out once."""
        if (key := repr((model.id, options))) not in self._known:
            self._known[key] = {name: self.score_set(name, model, **options) for name in self.sets}
        return self._known[key]

    def score_set(
        self,
        name: str,
        model: Model,
        voting: Voting | None = None,
        others: Sequence[tuple[Album, Segment]] = (),
        queries: int | None = None,
        depth: int | None = None,
        **options: object,
    ) -> list[float]:
        """Each group's score: by keypoints given a `voting`, otherwise by colour. `Query` gets `options`."""
        photos, album, local = self.sets[name], self.albums[name], voting is not None
        segment = self.segments.local(album, model) if local else self.segments.color(album, model)
        held = [(album, segment), *others]
        paths = [list(owner.paths.values()) for owner, _ in held]
        options |= {"method": "local", "voting": voting} if local else {"method": "color"}
        search = Search(snapshot_of([part for _, part in held], model), scorer=score_batch)
        rows = {path: row for row, same in enumerate(paths[0]) for path in same}
        patches = self.segments.patches(album) if local and voting.assignments > 1 else None
        depth = min(depth or photos.depth, photos.depth)
        by_group = defaultdict(list)
        for path in spread(photos.queries, queries):
            query = search.corpus.description((0, rows[path]))
            if patches:  # with one word a keypoint, what is stored is the query
                query = replace(
                    query, features=extraction.encode(patches[rows[path]], model, voting.assignments)
                )
            (ranked,) = search.rankings([Query(description=query, own=(0, rows[path]), **options)], depth)
            ranking = [hit for (part, row), *_ in islice(ranked, depth) for hit in paths[part][row]]
            by_group[photos.groups[path]].append(photos.score(path, ranking[:depth]))
        return [fmean(scores) for scores in by_group.values()]


def spread(items: Sequence, most: int | None) -> list:
    """At most so many, evenly spaced."""
    count = min(most or len(items), len(items))
    return [items[n * len(items) // count] for n in range(count)]


def shuffled_files(folder: Path) -> list[str]:
    files = picture_files(folder)
    return [files[number] for number in np.random.default_rng(SEED).permutation(len(files))]

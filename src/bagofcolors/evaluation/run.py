"""An evaluation: an ordinary index in a temporary folder, and ordinary searches of it."""

import tempfile
from statistics import fmean
from typing import Any

from bagofcolors.core.errors import BocError
from bagofcolors.core.options import Method, Metric, Protocol, Voting, Weighting, require_choice
from bagofcolors.core.results import Evaluation
from bagofcolors.core.threads import Progress, in_order, silent
from bagofcolors.evaluation.protocols import PhotoSet, read_photo_set
from bagofcolors.facade.base import AnyPath
from bagofcolors.facade.index import Index
from bagofcolors.features.model import Model


def evaluate(
    folder: AnyPath,
    protocol: Protocol,
    *,
    method: Method = "auto",
    metric: Metric = "l1",
    distractors: AnyPath | None = None,
    model: Model | AnyPath | None = None,
    weighting: Weighting | None = None,
    voting: Voting | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Index a photo set in a temporary folder, search it, and score every query's ranking.

    Args:
        folder: The photos.
        protocol: How their names give the right answers: "holidays", "ukb", or "folders" for a subfolder
            for each scene.
        method, metric, weighting, voting: As for `Index.search`.
        distractors: A folder of unrelated photos to index too.
        model: A `Model` or its file, in place of the default one.
        progress: Called with a stage's name, the work done in it, and its total or None.
    """
    require_choice("method", method, Method)
    photos = read_photo_set(folder, protocol)
    with (
        tempfile.TemporaryDirectory(prefix="boc-eval-") as place,
        Index.open(place, create=True, features="color" if method == "color" else None, model=model) as index,
    ):
        if method == "similar":
            index.add_channel("semantic", progress=progress)
        for skipped in index.add(folder, progress=progress).skipped:
            if skipped.path in photos.groups:
                raise BocError(
                    f"{skipped.path} is part of the set, and would falsify the score: {skipped.reason}"
                )
        if distractors is not None:
            index.add(distractors, progress=progress)
        scores = score_queries(
            index, photos, progress, method=method, metric=metric, weighting=weighting, voting=voting
        )
    return Evaluation(protocol, method, len(scores), fmean(scores))


def score_queries(index: Index, photos: PhotoSet, progress: Progress = silent, **options: Any) -> list[float]:
    """Each query's score, searching with the given options of `Index.search`."""

    def score(query: str) -> float:
        return photos.score(query, [hit.path for hit in index.search(query, photos.depth, **options)])

    scores = []
    for value in in_order(score, photos.queries):
        scores.append(value)
        progress("Searching", len(scores), len(photos.queries))
    return scores

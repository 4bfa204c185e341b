"""The default ranking of a short list: colour and keypoints together, then geometry, then neighbours.

Evidence adds up, in nats. Local votes count by their logarithm above the level of chance, so they
decide when they stand out and vanish when they do not; colour then orders what is left.
"""

from collections.abc import Callable

import numpy as np

from bagofcolors.arrays import Flags, Floats, Integers
from bagofcolors.features.description import Description, Features
from bagofcolors.options import Voting
from bagofcolors.ranking.confirm import FEW_INLIERS, Prober, Verdict, judge_whole
from bagofcolors.ranking.corpus import Corpus
from bagofcolors.scoring.inverted import invert
from bagofcolors.scoring.shortlist import Shortlist
from bagofcolors.scoring.votes import vote

CHANCE = 0.003  # about half the local score of an unrelated photo
COLOR_WEIGHT = 3.0
DOUBTED_COLOR = 0.25  # the share of that weight which misleading colours keep
GREY_CHROMA = 3.0  # in Lab
INLIER_WEIGHT = 0.5
VERIFIED_BONUS = 1.0
COPY_BONUS = 20.0  # more than all other evidence can add up to: a copy comes before another shot
FAILURES = 24, 24, 6  # verification follows the fused, the local and the mirrored order until so many fail
TWIN_COLOR = 0.9
TWIN_GREY = 2.0  # levels of difference, on average
SMOOTH = 1.0  # levels of curvature, on average; a photo has several
NEIGHBOURHOOD = 20
NEIGHBOURS = 4
NEIGHBOUR_PULL = 0.6
STORED_GAIN = 1.5  # stored features visit one word, not three, and so vote less


def fuse(
    snapshot: Corpus,
    query: Description,
    shortlist: Shortlist,
    voting: Voting,
    similarity: Callable[[Description], Callable[[Integers], Floats]],
    *,
    extra: Floats | float = 0.0,
) -> tuple[Floats, dict[int, Verdict]]:
    """Scores for a short list whose first channel is colour; and the verdicts reached, by position.

    `extra` is the other channels' evidence for each row.
    """
    images = [snapshot.description(place) for place in shortlist.refs()]
    if not images:
        return np.empty(0), {}
    color = shortlist.scores[:, 0].astype(np.float64)
    straight, mirrored = _votes(snapshot, [query.features, query.features.mirrored()], images, voting)
    weight = COLOR_WEIGHT * (DOUBTED_COLOR if _chroma(snapshot, query) < GREY_CHROMA else 1)
    fused = _evidence(straight, color, weight) + extra
    orders = [shortlist.order(scores) for scores in (fused, straight, mirrored)]
    verdicts = _verify(query, images, orders, mirrored > straight)
    twins = _smooth_twins(query, images, color)
    verdicts |= twins

    local, geometry, copies = straight.copy(), np.zeros(len(images)), np.zeros(len(images))
    for n, verdict in verdicts.items():
        # Mirrored votes would double the chance matches, so they count only where geometry bears them out.
        if verdict.verified and np.linalg.det(verdict.transform) < 0:
            local[n] = max(mirrored[n], straight[n])
        geometry[n] = INLIER_WEIGHT * np.log(max(verdict.inliers / FEW_INLIERS, 1))
        if verdict.verified:  # the more so if it is this very picture, seen at an angle
            geometry[n] += VERIFIED_BONUS * (1 + max(0, verdict.agreement - 0.85) / 0.1)
        copies[n] = COPY_BONUS * verdict.copy * (1 + (n in twins))
    # If even the confirmed matches are not near in colour, this query's colours mislead.
    confirmed = [color[n] for n, verdict in verdicts.items() if verdict.verified]
    if confirmed and (color > max(confirmed)).sum() >= NEIGHBOURHOOD:
        weight = COLOR_WEIGHT * DOUBTED_COLOR
    evidence = _evidence(local, color, weight)

    top = shortlist.order(evidence + geometry + extra)[:NEIGHBOURHOOD]
    best = [images[n] for n in top]
    votes = _votes(snapshot, [image.features for image in best], best, voting)
    counts = np.array([image.counts for image in best])
    colors = np.array([similarity(image)(counts) for image in best])
    between = _evidence(STORED_GAIN * (votes + votes.T) / 2, colors, weight)
    evidence[top] = pull_neighbours(evidence[top], between)
    return evidence + geometry + copies + extra, verdicts


def _smooth_twins(query: Description, images: list[Description], color: Floats) -> dict[int, Verdict]:
    """A gradient's keypoints are its noise, and would bury the same pixels stored in another format."""
    grey = query.grey.astype(np.int16)
    if max(np.abs(np.diff(grey, 2, axis)).mean() for axis in (0, 1)) > SMOOTH:
        return {}
    alike = [
        n
        for n in np.flatnonzero(color >= TWIN_COLOR).tolist()
        if np.abs(grey - images[n].grey).mean() < TWIN_GREY
    ]
    return {n: verdict for n in alike if (verdict := judge_whole(query, images[n])).copy}


def _verify(
    query: Description, images: list[Description], orders: list[Integers], flipped: Flags
) -> dict[int, Verdict]:
    """Go down each order until enough have failed, so that any number of true matches is confirmed."""
    prober, verdicts = Prober(query), dict[int, Verdict]()
    for order, patience in zip(orders, FAILURES, strict=True):
        for n in order.tolist():
            if n not in verdicts:
                tried = [prober.judge(images[n], False)]
                if flipped[n] and (turned := prober.judge(images[n], True)).verified:
                    tried.append(turned)
                verdicts[n] = max(
                    tried, key=lambda verdict: (verdict.copy, verdict.verified, verdict.inliers)
                )
            patience -= not verdicts[n].verified
            if not patience:
                break
    return verdicts


def pull_neighbours(evidence: Floats, between: Floats) -> Floats:
    """Lift each hit towards its best path from the query through a mutual neighbour.

    A path is as strong as its weaker step, so no hit is lifted past the one that vouches for it.
    """
    between = np.where(np.eye(len(between), dtype=np.bool_), -np.inf, between)
    near = np.argsort(np.argsort(-between, axis=1, kind="stable"), axis=1) < NEIGHBOURS
    paths = np.where(near & near.T, np.minimum(between, evidence), -np.inf).max(axis=1)
    return np.asarray(evidence + NEIGHBOUR_PULL * np.maximum(paths - evidence, 0))


def _evidence(local: Floats, color: Floats, weight: float) -> Floats:
    return np.asarray(np.log1p(local / CHANCE) + weight * color)


def _votes(snapshot: Corpus, queries: list[Features], images: list[Description], voting: Voting) -> Floats:
    """Each query's local score for each image, through an inverted file of these images alone."""
    counts = np.array([len(image.features.words) for image in images], np.uint32)
    features = Features(*map(np.concatenate, zip(*(image.features for image in images), strict=True)))
    inverted = invert(features, np.concatenate([[0], np.cumsum(counts, dtype=np.int64)]), len(snapshot.idf))
    return np.array(
        [vote(query, snapshot.idf_of(query), inverted, counts, voting) for query in queries], np.float64
    )


def _chroma(snapshot: Corpus, image: Description) -> float:
    """How far the picture's colours stray from one tint, so that sepia counts as grey too."""
    shares = image.true_counts / max(image.true_counts.sum(), 1)
    tints = snapshot.model.palette.lab[:, 1:]
    return float(np.sqrt(shares @ ((tints - shares @ tints) ** 2).sum(axis=1)))

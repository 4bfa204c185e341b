"""The default ranking of a short list: colour and keypoints together, then geometry, then neighbours.

Evidence adds up, in nats. Local votes count by their logarithm above the level of chance, so they
decide when they stand out and vanish when they do not; colour then orders what is left.
"""

from collections.abc import Callable

import numpy as np

from bagofcolors.arrays import Floats, Integers
from bagofcolors.features.description import Description, Features
from bagofcolors.options import Voting
from bagofcolors.ranking.confirm import FEW_INLIERS, Prober, Verdict
from bagofcolors.ranking.shortlist import Shortlist
from bagofcolors.ranking.votes import vote
from bagofcolors.store.inverted import invert
from bagofcolors.store.snapshot import Snapshot

CHANCE = 0.003  # about half the local score of an unrelated photo
COLOR_WEIGHT = 3.0
DOUBTED_COLOR = 0.25  # the share of that weight which misleading colours keep
GREY_CHROMA = 3.0  # in Lab
INLIER_WEIGHT = 0.5
VERIFIED_BONUS = 1.0
COPY_BONUS = 20.0  # more than all other evidence can add up to: a copy comes before another shot
FAILURES = 24, 24, 6  # verification follows the fused, the local and the mirrored order until so many fail
NEIGHBOURHOOD = 20
NEIGHBOURS = 4
NEIGHBOUR_PULL = 0.6
STORED_GAIN = 1.5  # stored features visit one word, not three, and so vote less


def fuse(
    snapshot: Snapshot,
    query: Description,
    shortlist: Shortlist,
    voting: Voting,
    similarity: Callable[[Description], Callable[[Integers], Floats]],
) -> tuple[Floats, dict[int, Verdict]]:
    """Scores for a short list whose channels are colour, local and mirrored; and verdicts, by position."""
    color, straight, mirrored = shortlist.scores.T.astype(np.float64)
    places = shortlist.places()
    weight = COLOR_WEIGHT * (DOUBTED_COLOR if _chroma(snapshot, query) < GREY_CHROMA else 1)
    prober, verdicts, flipped = Prober(query), dict[int, Verdict](), mirrored > straight
    for scores, patience in zip(
        (_evidence(straight, color, weight), straight, mirrored), FAILURES, strict=True
    ):
        for n in shortlist.order(scores).tolist():
            if n not in verdicts:
                other = snapshot.description(places[n])
                verdicts[n] = prober.judge(other, False)
                if (
                    flipped[n]
                    and (turned := prober.judge(other, True))[:3] > verdicts[n][:3]
                    and turned.verified
                ):
                    verdicts[n] = turned
                else:
                    flipped[n] = False
            patience -= not verdicts[n].verified
            if not patience:
                break
    # Mirrored votes would double the chance matches, so they count only where geometry bears them out.
    local, geometry, copies = straight.copy(), np.zeros(len(places)), np.zeros(len(places), np.bool_)
    for n, verdict in verdicts.items():
        local[n] = mirrored[n] if flipped[n] else straight[n]
        geometry[n] = (
            INLIER_WEIGHT * np.log(max(verdict.inliers / FEW_INLIERS, 1)) + VERIFIED_BONUS * verdict.verified
        )
        copies[n] = verdict.copy
    # If even the confirmed matches are not near in colour, this query's colours mislead.
    confirmed = [color[n] for n, verdict in verdicts.items() if verdict.verified]
    if confirmed and (color > max(confirmed)).sum() >= NEIGHBOURHOOD:
        weight = COLOR_WEIGHT * DOUBTED_COLOR
    evidence = _evidence(local, color, weight)
    top = shortlist.order(evidence + geometry)[:NEIGHBOURHOOD]
    if len(top) > 2:
        images = [snapshot.description(places[n]) for n in top]
        counts = np.array([image.counts for image in images])
        between = _evidence(
            _votes_between(snapshot, images, voting),
            np.array([similarity(image)(counts) for image in images]),
            weight,
        )
        evidence[top] = pull_neighbours(evidence[top], between)
    return evidence + geometry + COPY_BONUS * copies, verdicts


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


def _votes_between(snapshot: Snapshot, images: list[Description], voting: Voting) -> Floats:
    counts = np.array([len(image.features.words) for image in images], np.uint32)
    features = Features(*map(np.concatenate, zip(*(image.features for image in images), strict=True)))
    inverted = invert(features, np.concatenate([[0], np.cumsum(counts, dtype=np.int64)]), len(snapshot.idf))
    votes = np.array(
        [vote(image.features, snapshot.idf_of(image.features), inverted, counts, voting) for image in images]
    )
    return np.asarray(STORED_GAIN * (votes + votes.T) / 2)


def _chroma(snapshot: Snapshot, image: Description) -> float:
    """How far the picture's colours stray from one tint, so that sepia counts as grey too."""
    shares = image.true_counts / max(image.true_counts.sum(), 1)
    tints = snapshot.model.palette.lab[:, 1:]
    return float(np.sqrt(shares @ ((tints - shares @ tints) ** 2).sum(axis=1)))

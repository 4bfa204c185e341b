"""The default ranking of a short list: colour and keypoints together, then geometry, then neighbours.

Evidence adds up, in nats. Local votes count by their logarithm above the level of chance, so they
decide when they stand out and vanish when they do not; colour then orders what is left.
"""

from dataclasses import dataclass, replace

import numpy as np

from bagofcolors.channels.keypoints import CHANCE
from bagofcolors.core.arrays import Flags, Floats
from bagofcolors.features.description import Description
from bagofcolors.ranking.candidates import Candidates, Inquiry, Stage, seeking
from bagofcolors.ranking.details import seek_as_detail
from bagofcolors.ranking.documents import tell_documents_apart
from bagofcolors.ranking.pages import seek_photos_on_page
from bagofcolors.ranking.stills import seek_moments
from bagofcolors.ranking.verdicts import RULES, Judgement, is_same_gradient, judge, judge_whole
from bagofcolors.ranking.views import keep_one_source, tell_siblings_apart, vouch
from bagofcolors.store.snapshot import RowRef


@dataclass(frozen=True)
class Tuning:
    """The weights and limits of re-ranking. Weights and bonuses are in nats."""

    color_weight: float = 4.0  # between a picture of the same colours and one that shares none
    doubted_color: float = 0.25  # the share of their weight that misleading colours keep
    grey_chroma: float = 3.0  # in Lab; a query with less is grey or sepia, so its colours mislead

    # Verification follows the fused, the local and the mirrored order, each until so many have failed.
    failures: tuple[int, int, int] = (8, 6, 2)
    mirrored_lead: float = 1.2  # a row is also judged as mirrored if that gives so many times the votes
    odds_bonus: float = 1.0  # the most that is added as the odds grow from `hopeless_odds` to verified
    hopeless_odds: float = -7.0
    agreement_weight: float = 4.0  # of a subject whose pixels all agree
    chance_agreement: float = 0.3
    exact_weight: float = 6.0  # of exact inliers beyond a view's share, as a picture in perspective has them
    views_exact: float = 0.7
    verified_bonus: float = 1.0
    firm_inliers: int = 6  # with fewer, a verdict that is no copy earns no such bonus and draws no others up
    copy_bonus: float = 20.0  # more than all other evidence can add up to: a copy comes before another shot
    inexact_penalty: float = 2.0  # of a copy with no exact inlier: the next shot of a burst fits less well

    wholes: int = 12  # rows, by colour, whose whole frames are laid over the query

    neighbourhood: int = 24  # of the best rows, which are compared with each other
    leaders: int = 4  # rows whose own strong matches are among those, however little they fit the query
    neighbours: int = 4
    neighbour_pull: float = 0.6  # the share of the way to its best path that a row is lifted
    hub_penalty: float = 0.6  # a row that resembles all the others, as foliage does, resembles any query
    expansion: float = 0.25  # the share that a row gains of its evidence for a confirmed match
    stored_gain: float = 2.2  # stored features visit one word, not three, and so vote less


TUNING = Tuning()


def vote_in_full(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """The short list was picked by a rougher vote."""
    rows = [*map(inquiry.corpus.features, candidates.refs)]
    vote = inquiry.voter(rows)
    votes, mirrored = (vote(side.features) for side in inquiry.sides)
    linked = np.zeros(len(rows))
    for n in candidates.order(votes)[: TUNING.leaders].tolist():
        linked = np.maximum(linked, np.where(np.arange(len(rows)) == n, 0, vote(rows[n])))
    return replace(candidates, votes=votes, mirrored=mirrored, linked=linked)


def verify(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """Go down each order until enough have failed, so that any number of true matches is confirmed."""
    fused = _evidence(candidates.votes, candidates.color, _color_weight(inquiry)) + candidates.extra
    flipped, verdicts = (
        candidates.mirrored > TUNING.mirrored_lead * candidates.votes,
        dict(candidates.verdicts),
    )
    if (own := inquiry.query.own) in candidates.refs:
        verdicts[candidates.refs.index(own)] = inquiry.judged.setdefault(own, _judge(inquiry, own, False))
    for scores, patience in zip((fused, candidates.votes, candidates.mirrored), TUNING.failures, strict=True):
        for n in candidates.order(scores).tolist():
            if (ref := candidates.refs[n]) not in inquiry.judged:
                inquiry.judged[ref] = _judge(inquiry, ref, bool(flipped[n]))
            verdicts[n] = inquiry.judged[ref]
            patience -= not verdicts[n].verified
            if not patience:
                break
    return replace(candidates, verdicts=verdicts)


def level_copies(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """Only keypoints can tell which of several copies is the source, so other channels favour none."""
    copies = [n for n, verdict in candidates.verdicts.items() if verdict.copy]
    if not copies or inquiry.query.text is not None or inquiry.query.colors is not None:
        return candidates
    extra = candidates.extra.copy()
    extra[copies] = extra[copies].max()
    return replace(candidates, extra=extra)


def match_wholes(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """Thumbnails have too few keypoints. A gradient's are its noise, and would bury the same pixels."""
    verdicts, extra = dict(candidates.verdicts), candidates.extra.copy()
    for n in {*verdicts, *candidates.order(candidates.color)[: TUNING.wholes].tolist()}:
        other, earlier = inquiry.side(candidates.refs[n]), verdicts.get(n, Judgement())
        if (whole := judge_whole(inquiry.sides[0], other, earlier)).copy:
            verdicts[n] = whole
            extra[n] += TUNING.copy_bonus * is_same_gradient(inquiry.sides[0], other)
    return replace(candidates, verdicts=verdicts, extra=extra)


STAGES: tuple[Stage, ...] = (
    vote_in_full,
    verify,
    vouch,
    tell_siblings_apart,
    tell_documents_apart,
    seeking(seek_as_detail),
    seeking(seek_photos_on_page),
    keep_one_source,
    seek_moments,
    level_copies,
    match_wholes,
)


def rerank(inquiry: Inquiry, candidates: Candidates) -> tuple[Candidates, Floats]:
    """The short list after every stage, and each row's score."""
    for stage in STAGES:
        candidates = stage(inquiry, candidates)
    return candidates, _scores(inquiry, candidates)


def _judge(inquiry: Inquiry, ref: RowRef, flipped: bool) -> Judgement:
    other = inquiry.side(ref)
    if (own := inquiry.query.own) and (ref == own or _are_described_alike(inquiry.stored(own), other.image)):
        inliers = inquiry.sides[0].align(other)[0].inliers
        return Judgement(True, True, inliers, np.inf, exact=inliers, agreement=1.0, intact=1.0)
    verdict = judge(inquiry.sides[0], other)
    # Between two stored pictures neither is the query by right, so a doubt is also put the other way round.
    doubtful = not verdict.verified and verdict.odds >= RULES.possible_odds
    if doubtful and not inquiry.query.pictures and (back := judge(other, inquiry.sides[0])).verified:
        verdict = back._replace(transform=np.linalg.inv(back.transform))
    if flipped and (turned := judge(inquiry.sides[1], other)).verified:
        return max(verdict, turned, key=lambda one: one.strength)
    return verdict


def _are_described_alike(own: Description, other: Description) -> bool:
    """As two files are that have the same pixels in other bytes, and so must tie."""
    same_pixels = own.preview == other.preview and np.array_equal(own.grey, other.grey)
    return (
        same_pixels
        and bool(len(own.features.words))
        and all(map(np.array_equal, own.features, other.features))
    )


def _scores(inquiry: Inquiry, candidates: Candidates) -> Floats:
    votes, color = candidates.votes.copy(), candidates.color
    geometry, copies = np.zeros((2, len(votes)))
    firm = np.zeros(len(votes), np.bool_)
    for n, verdict in candidates.verdicts.items():
        firm[n] = verdict.copy or (verdict.verified and verdict.inliers >= TUNING.firm_inliers)
        hope = 1 - verdict.odds / TUNING.hopeless_odds
        geometry[n] = TUNING.odds_bonus * min(max(hope, 0), 1) + TUNING.verified_bonus * firm[n]
        # Optical flow makes the next shot agree as well as the source does, so copies are weighed without it.
        agreement = verdict.intact if verdict.copy else verdict.agreement
        geometry[n] += TUNING.agreement_weight * max(agreement - TUNING.chance_agreement, 0)
        if verdict.match == "view":
            exact = verdict.exact / (verdict.inliers + TUNING.firm_inliers)
            geometry[n] += TUNING.exact_weight * max(exact - TUNING.views_exact, 0)
        inexact = (verdict.inliers - verdict.exact) / max(verdict.inliers, 1)
        copies[n] = (TUNING.copy_bonus - TUNING.inexact_penalty * inexact) * verdict.copy
        # Mirrored votes would double the chance matches, so they count only once verified.
        if verdict.verified and np.linalg.det(verdict.transform) < 0:
            votes[n] = max(candidates.mirrored[n], votes[n])
    weight = _color_weight(inquiry)
    # If even the confirmed matches are not near in colour, this query's colours mislead.
    if firm.any() and (color > color[firm].max()).sum() >= TUNING.neighbourhood:
        weight = TUNING.color_weight * TUNING.doubted_color
    evidence = _evidence(votes, color, weight)
    promise = _evidence(np.maximum(votes, candidates.linked), color, weight)
    top = candidates.order(promise + geometry + candidates.extra)[: TUNING.neighbourhood]
    refs = [candidates.refs[n] for n in top.tolist()]
    between = _evidence_between(inquiry, refs, weight)
    others = np.array([not inquiry.is_query(ref) for ref in refs])
    in_company = pull_neighbours(evidence[top], between) + _standing(between, firm[top] & others)
    # Copies rank by their own likeness, or two of one edit would lift each other past the very same picture.
    evidence[top] = np.where(copies[top] > 0, evidence[top], in_company)
    return np.asarray(evidence + geometry + copies + candidates.extra)


def _standing(between: Floats, confirmed: Flags) -> Floats:
    """What each row gains by resembling a confirmed match, less what it loses by resembling everything."""
    between = np.where(np.eye(len(between), dtype=np.bool_), -np.inf, between)
    ascending = np.sort(between, axis=1)
    if not (strangers := ascending[:, 1 : -TUNING.neighbours]).size:
        return np.zeros(len(between))
    # A confirmed match resembles itself no less than it does any other, so that none is lifted past it.
    itself = np.where(np.isinf(between), ascending[:, -1:], between)
    above_usual = itself[confirmed] - ascending[confirmed, len(between) // 2, None]
    hubness = strangers.mean(axis=1) - strangers.mean()
    return np.asarray(TUNING.expansion * above_usual.max(axis=0, initial=0) - TUNING.hub_penalty * hubness)


def pull_neighbours(evidence: Floats, between: Floats) -> Floats:
    """Lift each hit towards its best path from the query through a mutual neighbour.

    A path is as strong as its weaker step, so no hit is lifted past the one that vouches for it.
    """
    between = np.where(np.eye(len(between), dtype=np.bool_), -np.inf, between)
    near = np.argsort(np.argsort(-between, axis=1, kind="stable"), axis=1) < TUNING.neighbours
    paths = np.where(near & near.T, np.minimum(between, evidence), -np.inf).max(axis=1)
    return np.asarray(evidence + TUNING.neighbour_pull * np.maximum(paths - evidence, 0))


def _evidence(votes: Floats, color: Floats, weight: float) -> Floats:
    return np.asarray(np.log1p(votes / CHANCE) + weight * color)


def _evidence_between(inquiry: Inquiry, refs: list[RowRef], weight: float) -> Floats:
    images = list(map(inquiry.stored, refs))
    features = [image.features for image in images]
    votes = inquiry.votes(features, features)
    signatures = inquiry.corpus.model.weigh(np.array([image.counts for image in images]))
    shares = signatures / np.maximum(signatures.sum(axis=1, keepdims=True), 1e-9)
    colors = np.minimum(shares[:, None], shares).sum(axis=2)
    return _evidence(TUNING.stored_gain * (votes + votes.T) / 2, colors, weight)


def _color_weight(inquiry: Inquiry) -> float:
    grey = _chroma(inquiry.image, inquiry.corpus.model.palette.lab) < TUNING.grey_chroma
    return TUNING.color_weight * (TUNING.doubted_color if grey else 1)


def _chroma(image: Description, palette: Floats) -> float:
    """How far the picture's colours stray from one tint, so that sepia counts as grey too."""
    shares, tints = image.true_counts / max(image.true_counts.sum(), 1), palette[:, 1:]
    return float(np.sqrt(shares @ ((tints - shares @ tints) ** 2).sum(axis=1)))

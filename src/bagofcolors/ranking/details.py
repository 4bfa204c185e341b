"""Seeking the query as a small part of a larger picture: a crop in its source, or a photo on a page.

There, only the query's coarsest keypoints were found, and the votes of its thousands of finer ones drown
theirs. So the coarse ones vote alone, once for each scale that the query may have.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from bagofcolors.channels.keypoints import KeypointChannel
from bagofcolors.core.arrays import Floats
from bagofcolors.features import extraction
from bagofcolors.features.description import Description
from bagofcolors.features.extraction import KeypointBudget
from bagofcolors.features.places import SCALE_STEPS, scales_of, shift_scales
from bagofcolors.matching import geometry
from bagofcolors.matching.measurements import Side
from bagofcolors.ranking.candidates import Find, Finds, Inquiry
from bagofcolors.ranking.verdicts import RULES as VERDICTS
from bagofcolors.ranking.verdicts import Judgement, judge
from bagofcolors.scoring.shortlist import Question
from bagofcolors.store.snapshot import RowRef, Snapshot


@dataclass(frozen=True)
class DetailRules:
    larger: float = 4.0  # without fine features, a source must have this many times the query's pixels
    # The octaves of its finest keypoints that the query drops: they are lost at 1/25 and 1/64 of the area.
    local_octaves: tuple[float, ...] = (2.4, 3.2)
    fine_octaves: tuple[float, ...] = (1.5, 2.4, 3.2)
    leads: int = 24  # of each vote
    failures: int = 3  # each vote's leads are judged in order until so many have failed
    largest_zoom: float = 0.5  # a larger part is the ordinary comparison's to judge
    # A lead's file is read if it has so many inliers, or so many times the votes of a typical lead.
    promising_inliers: int = 4
    standing_out: float = 1.5
    looks: int = 2  # files that may be read in vain
    margin: float = 0.2  # of its size, around the place where the query should lie
    look: KeypointBudget = KeypointBudget(area=320 * 320, keypoints=600)  # noqa: RUF009

    # A query with fewer coarse keypoints than this may have none in its source, so its pixels are sought.
    few_keypoints: int = 100
    scans: int = 3  # files
    scanned_area: int = 1_000_000
    # Only where this share of the query's colours each fill some of the picture.
    contained: float = 0.9


RULES = DetailRules()


class Lead(NamedTuple):
    ref: RowRef
    side: Side  # the keypoints that voted
    channel: KeypointChannel
    votes: float
    prominence: float  # those votes, as a multiple of the typical lead's


def seek_as_detail(inquiry: Inquiry) -> Finds:
    finds: Finds = {}
    doubtful: dict[RowRef, tuple[Lead, Judgement]] = {}
    for leads in _leads(inquiry):
        patience = RULES.failures
        for lead in leads:
            if lead.ref in finds or _is_settled(inquiry.judged.get(lead.ref)):
                continue
            verdict = _judge_lead(inquiry, lead)
            if verdict and verdict.verified and verdict.odds >= VERDICTS.sure_odds:
                finds[lead.ref] = Find(verdict, lead.votes)
                continue
            if verdict and _is_promising(lead, verdict):
                known = doubtful.setdefault(lead.ref, (lead, verdict))
                doubtful[lead.ref] = max(known, (lead, verdict), key=_promise)
            if not (patience := patience - 1):
                break
    explained = any(map(_is_source, [*inquiry.judged.values(), *(find.verdict for find in finds.values())]))
    looks = RULES.looks
    promising = sorted(doubtful.values(), key=_promise, reverse=True)
    for lead, verdict in promising:
        if lead.ref in finds or (explained and not verdict.verified):
            continue
        closer = look_closer(inquiry, lead.ref, verdict.transform) if looks else None
        if closer is not None:
            looks -= not closer.verified
            explained |= closer.verified
        if verdict.verified or (closer and closer.verified):
            finds[lead.ref] = Find(closer or verdict, lead.votes)
    return finds if explained else finds | _scan(inquiry, [lead.ref for lead, _ in promising])


def _scan(inquiry: Inquiry, leads: list[RowRef]) -> Finds:
    """Slide the query's pixels over the likeliest files, taking ordinary hits and leads in turn."""
    image, coarse = inquiry.image, _coarse(inquiry.image, RULES.local_octaves[0], 0)
    if not inquiry.query.pictures or len(np.unique(coarse.features.places)) >= RULES.few_keypoints:
        return {}
    in_turn = filter(None, chain.from_iterable(zip_longest(inquiry.judged, leads)))
    for ref in islice(
        (ref for ref in dict.fromkeys(in_turn) if _may_hold(inquiry.stored(ref), image)), RULES.scans
    ):
        if picture := inquiry.read(ref, RULES.scanned_area):
            from bagofcolors.matching.templates import find_crop  # OpenCV is slow to import

            unscaled = (image.width * image.height / (picture.width * picture.height)) ** 0.5
            matrix = find_crop(inquiry.query.pictures.at().picture.pixels, picture.pixels, unscaled)
            if matrix is not None:
                to_shares = np.linalg.inv(geometry.from_shares((image.width, image.height)))
                transform = geometry.from_shares(picture.box[2:]) @ matrix @ to_shares
                return {
                    ref: Find(Judgement(True, True, 0, VERDICTS.sure_odds, transform, agreement=1.0), 0.0)
                }
    return {}


def _may_hold(picture: Description, crop: Description) -> bool:
    if picture.width * picture.height < RULES.larger * crop.width * crop.height:
        return False
    return bool(crop.true_counts[picture.true_counts > 0].sum() >= RULES.contained * crop.true_counts.sum())


def look_closer(inquiry: Inquiry, ref: RowRef, transform: Floats) -> Judgement | None:
    """Judge the query against that part of the real file where it should lie; None if it cannot be read."""
    size, image = inquiry.corpus.snapshot.size(ref), inquiry.image
    points = geometry.to_pixels(geometry.corners(transform, (image.width, image.height)), size)
    low, high = points.min(axis=0), points.max(axis=0)
    low, high = low - RULES.margin * (high - low), high + RULES.margin * (high - low)
    if not (picture := inquiry.read(ref, RULES.look.area, (*low, *(high - low)))):
        return None
    part = extraction.describe_within(picture, inquiry.corpus.model, RULES.look)
    verdict = judge(inquiry.sides[bool(np.linalg.det(transform) < 0)], Side(part))
    return verdict._replace(transform=geometry.from_part(picture.box, size) @ verdict.transform)


def _leads(inquiry: Inquiry) -> Iterator[list[Lead]]:
    """The best rows of each vote."""
    snapshot, image = inquiry.corpus.snapshot, inquiry.image
    has_larger = snapshot.derived(_largest_area) >= RULES.larger * image.width * image.height
    sides = [
        (
            channel,
            replace(
                side, image=_coarse(image, octaves, channel.scale_shift), scale_shift=channel.scale_shift
            ),
        )
        for channel in inquiry.corpus.keypoints
        if (not channel.is_empty(snapshot) if channel.finer else has_larger)
        for octaves in (RULES.fine_octaves if channel.finer else RULES.local_octaves)
        for side in inquiry.sides
    ]
    sides = [(channel, side) for channel, side in sides if len(side.features.words)]
    probes = [channel.probe(side.features, snapshot, inquiry.query.voting) for channel, side in sides]
    shortlists = inquiry.ask([Question(RULES.leads, (probe,)) for probe in probes]) if probes else []
    for (channel, side), shortlist in zip(sides, shortlists, strict=True):
        votes, refs = shortlist.scores[:, 0], shortlist.refs()
        order = [n for n in shortlist.order(votes).tolist() if votes[n] > 0]
        # In a small collection there are no others to tell what chance gives.
        typical = votes[order[RULES.failures]] if len(order) > RULES.failures else 1e-6
        yield [Lead(refs[n], side, channel, float(votes[n]), float(votes[n] / typical)) for n in order]


def _judge_lead(inquiry: Inquiry, lead: Lead) -> Judgement | None:
    """With at least a guess at the transform; None if the query is no small part of that picture."""
    other, image = inquiry.side(lead.ref), inquiry.image
    if lead.channel.finer:
        features = lead.channel.stored(inquiry.corpus.snapshot, lead.ref)
        other = replace(other, image=replace(other.image, features=features))
    elif math.prod(other.size) < RULES.larger * image.width * image.height:
        return None
    verdict = judge(lead.side, other)
    if not verdict.inliers:
        if (guess := lead.side.guess(other)) is None:
            return None
        verdict = Judgement(transform=guess)
    return verdict if geometry.zoom_of(verdict.transform) <= RULES.largest_zoom else None


def _coarse(image: Description, octaves: float, shift: int) -> Description:
    features = image.features
    features = features.take(np.flatnonzero(scales_of(features.places) >= octaves * SCALE_STEPS))
    return replace(image, features=features._replace(places=shift_scales(features.places, shift)))


def _is_promising(lead: Lead, verdict: Judgement) -> bool:
    return verdict.inliers >= RULES.promising_inliers or lead.prominence >= RULES.standing_out


def _promise(judged: tuple[Lead, Judgement]) -> tuple[bool, float]:
    lead, verdict = judged
    return verdict.verified, max(verdict.inliers, 2) * min(lead.prominence, 4)


def _is_settled(verdict: Judgement | None) -> bool:
    if not verdict or not verdict.verified:
        return False
    return verdict.odds >= VERDICTS.sure_odds or geometry.zoom_of(verdict.transform) > RULES.largest_zoom


def _is_source(verdict: Judgement) -> bool:
    """Whether it surely shows the query, and is not the query's own entry."""
    return verdict.copy and VERDICTS.sure_odds <= verdict.odds < np.inf


def _largest_area(snapshot: Snapshot) -> int:
    sizes = (part.segment.images.arrays["sizes"][part.allowed] for part in snapshot.parts.values())
    return max((int(own.prod(axis=1, dtype=np.int64).max(initial=0)) for own in sizes), default=0)

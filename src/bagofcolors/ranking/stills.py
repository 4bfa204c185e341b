"""The exact moment that a still shows. The index has a frame every few seconds, and the file has all."""

from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Bytes, Floats
from bagofcolors.core.errors import BocError
from bagofcolors.core.parts import FilePart
from bagofcolors.core.threads import in_order
from bagofcolors.features import extraction
from bagofcolors.features.description import Description
from bagofcolors.features.keyframes import PACING
from bagofcolors.images.decode import decode
from bagofcolors.images.parts import PartOf, frames_between
from bagofcolors.ranking.candidates import Candidates, Find, Inquiry
from bagofcolors.ranking.verdicts import Judge
from bagofcolors.store.snapshot import RowRef

MOST_VIDEOS = 8  # are read for one query
MOST_LEADS = 3  # stored frames of each, round which it is read
RIVAL = 0.4  # the share of the best frame's votes that makes another worth reading round
PROMISING_INLIERS = 8  # a frame that is not verified may be a second away from one that would be
SIMILAR_COLORS = 0.6  # and if nothing is verified, so may one that has the most of the query's colours
BEFORE, AFTER = PACING.soonest + 0.5, PACING.latest + 0.5  # seconds that a stored frame may stand for


class StoredFrame(NamedTuple):
    """A stored frame that resembles the query."""

    time: float
    transform: Floats | None  # None if only its colours do


def seek_moments(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """Judge each likely video by its best real frame, which then speaks for all of that video's rows."""
    snapshot = inquiry.corpus.snapshot
    if seek_moments not in inquiry.found:
        videos = _likely_videos(inquiry, candidates)
        inquiry.found[seek_moments] = _find(inquiry, videos) if videos else {}
    if not (found := {snapshot.digest(ref): find for ref, find in inquiry.found[seek_moments].items()}):
        return candidates
    finds = {ref: found[snapshot.digest(ref)] for ref in candidates.refs if snapshot.digest(ref) in found}
    return candidates.including(finds, inquiry)


def _likely_videos(inquiry: Inquiry, candidates: Candidates) -> dict[RowRef, list[StoredFrame]]:
    """By each one's best row."""
    snapshot, verdicts = inquiry.corpus.snapshot, candidates.verdicts
    own = inquiry.query.own and snapshot.digest(inquiry.query.own)
    votes = np.maximum(candidates.votes, candidates.mirrored)
    times = {
        n: part.time
        for n, ref in enumerate(candidates.refs)
        if (part := snapshot.part(ref)) and part.time is not None and snapshot.digest(ref) != own
    }
    fitted = [
        n
        for n in candidates.order(votes).tolist()
        if n in times and n in verdicts and (verdicts[n].verified or verdicts[n].inliers >= PROMISING_INLIERS)
    ]
    leads = {
        n: StoredFrame(times[n], verdicts[n].transform)
        for n in fitted
        if votes[n] >= RIVAL * votes[fitted[0]]
    }
    if not any(verdict.verified for verdict in verdicts.values()):
        for scores in candidates.color, votes:
            for n in candidates.order(scores)[:2].tolist():
                if n in times and candidates.color[n] >= SIMILAR_COLORS:
                    leads.setdefault(n, StoredFrame(times[n], None))
    first, videos = dict[bytes, RowRef](), defaultdict(list)
    for n, lead in leads.items():
        videos[first.setdefault(snapshot.digest(candidates.refs[n]), candidates.refs[n])].append(lead)
    return dict(list(videos.items())[:MOST_VIDEOS])


def _find(inquiry: Inquiry, videos: dict[RowRef, list[StoredFrame]]) -> dict[RowRef, Find]:
    if (query := inquiry.own_pixels(inquiry.corpus.model.settings.area)) is None:
        return {}
    files = {ref: source.path for ref in videos if isinstance(source := inquiry.file_of(ref), PartOf)}
    read = partial(_best_moment, inquiry, query.pixels)
    judge, finds = Judge(inquiry.image), {}
    for ref, moment in zip(
        files, in_order(lambda ref: read(files[ref], videos[ref][:MOST_LEADS]), files), strict=True
    ):
        if moment and (verdict := judge(moment[1])).verified:
            votes = inquiry.votes([side.features for side in inquiry.sides], [moment[1].features])
            finds[ref] = Find(verdict._replace(time=moment[0]), float(votes.max()))
    return finds


def _best_moment(
    inquiry: Inquiry, query: Bytes, path: str, leads: list[StoredFrame]
) -> tuple[float, Description] | None:
    """Its time, and the frame as the index would have described it. A search never fails for want of it."""
    from bagofcolors.matching import tracking  # most searches do without OpenCV

    model, fits = inquiry.corpus.model, []
    try:
        for lead, start, end in _stretches(leads):
            anchor = None if lead.transform is None else tracking.Anchor(lead.time, lead.transform)
            times, frames = frames_between(path, start, end, tracking.frame_area(anchor))
            misfit, number = tracking.best_frame(query, frames, times, anchor)
            fits.append((misfit, float(times[number])))
        _, time = min(fits)
        return time, extraction.describe(
            decode(PartOf(path, FilePart(time=time)), model.settings.area), model, True
        )
    except BocError:
        return None


def _stretches(leads: list[StoredFrame]) -> list[tuple[StoredFrame, float, float]]:
    """The time round each lead, joined where they overlap, with the best lead in each."""
    spans: list[list[float]] = []
    for time in sorted(lead.time for lead in leads):
        if spans and time - BEFORE <= spans[-1][1]:
            spans[-1][1] = time + AFTER
        else:
            spans.append([time - BEFORE, time + AFTER])
    return [(next(lead for lead in leads if start < lead.time < end), start, end) for start, end in spans]

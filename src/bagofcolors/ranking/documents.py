"""Telling apart documents or screens of one template, which may differ in a few words alone."""

from dataclasses import dataclass, replace

import numpy as np

from bagofcolors.matching import geometry
from bagofcolors.matching.layout import ground_share
from bagofcolors.ranking.candidates import Candidates, Inquiry
from bagofcolors.ranking.verdicts import Judgement
from bagofcolors.store.snapshot import RowRef


@dataclass(frozen=True)
class DocumentRules:
    ground_share: float = 0.5  # of both pictures is one colour
    zooms: tuple[float, float] = (0.5, 2.0)  # outside these, one is a detail of the other
    exact_share: float = 0.6  # of the inliers; another view of a thing on a plain ground is less exact
    area: int = 1_000_000  # pixels that they are compared at
    differing: float = 0.02  # the share of their words that may differ
    files: int = 12  # that are read for one query, the surest matches first


RULES = DocumentRules()


def tell_documents_apart(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """Hold the confirmed matches of a document against their real files."""
    if ground_share(inquiry.image) < RULES.ground_share:
        return candidates
    verdicts, refs = dict(candidates.verdicts), candidates.refs
    flat = [n for n, verdict in verdicts.items() if _is_flat_match(inquiry, refs[n], verdict)]
    for n in sorted(flat, key=lambda n: (-verdicts[n].odds, candidates.keys[n]))[: RULES.files]:
        if _differs(inquiry, refs[n], verdicts[n]):
            verdicts[n] = inquiry.judged[refs[n]] = Judgement(inliers=verdicts[n].inliers)
    return replace(candidates, verdicts=verdicts)


def _is_flat_match(inquiry: Inquiry, ref: RowRef, verdict: Judgement) -> bool:
    if not verdict.verified or not verdict.inliers or ref == inquiry.query.own:
        return False
    least, most = RULES.zooms
    return (
        least <= geometry.zoom_of(verdict.transform) <= most
        and verdict.exact >= RULES.exact_share * verdict.inliers
        and ground_share(inquiry.stored(ref)) >= RULES.ground_share
    )


def _differs(inquiry: Inquiry, ref: RowRef, verdict: Judgement) -> bool:
    if not (theirs := inquiry.read(ref, RULES.area)) or not (ours := inquiry.own_pixels(RULES.area)):
        return False
    from bagofcolors.matching.documents import differing_ink  # OpenCV is slow to import

    to_shares = np.linalg.inv(geometry.from_shares(theirs.box[2:]))
    matrix = to_shares @ verdict.transform @ geometry.from_shares(ours.box[2:])
    return differing_ink(ours.pixels, theirs.pixels, matrix) > RULES.differing

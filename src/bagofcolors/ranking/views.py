"""Second opinions on verdicts, from how the hits compare with each other."""

from dataclasses import dataclass, replace

import numpy as np

from bagofcolors.matching.geometry import corners
from bagofcolors.matching.layout import ground_share
from bagofcolors.ranking.candidates import Candidates, Inquiry
from bagofcolors.ranking.verdicts import RULES as VERDICTS
from bagofcolors.ranking.verdicts import Judgement
from bagofcolors.store.snapshot import RowRef


@dataclass(frozen=True)
class ViewRules:
    doubtful: int = 4  # rows that are each held against
    witnesses: int = 3  # so many of the surest views
    rivals: int = 8  # hits that are held against the best
    close: float = 0.9  # a hit with this share of the best one's agreement or inliers is as good as that one
    far: float = 0.3  # with less, the best one must vouch for it
    same_subject: float = 0.75  # the agreement of two pictures of one thing from one side
    same_framing: float = 0.1  # units of the query, between two hits' corners
    same_place: float = 0.4  # and between their middles
    catalogue_ground: float = 0.3  # the share that one colour fills, in a clean picture of a product


RULES = ViewRules()


def vouch(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """Verify a doubtful view through one that lies between it and the query."""
    verdicts, refs = dict(candidates.verdicts), candidates.refs
    by_odds = sorted(verdicts, key=lambda n: (-verdicts[n].odds, candidates.keys[n]))
    doubtful = [n for n in by_odds if VERDICTS.possible_odds < verdicts[n].odds <= 0]
    # A copy of the query knows nothing that the query does not.
    witnesses = [n for n in by_odds if verdicts[n].match == "view"][: RULES.witnesses]
    for n in doubtful[: RULES.doubtful]:
        if any(inquiry.between(refs[witness], refs[n]).verified for witness in witnesses):
            verdicts[n] = verdicts[n]._replace(verified=True, odds=0.0)
    return replace(candidates, verdicts=verdicts)


def tell_siblings_apart(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """The flavours or volumes of a series all fit a snapshot fairly well, but it shows only one. So a view
    that fits worse than the best is withdrawn, if it is plainly another thing than that one."""
    verdicts, refs = dict(candidates.verdicts), candidates.refs
    fits = {n: one.agreement for n, one in verdicts.items() if one.verified and not inquiry.is_query(refs[n])}
    for best, n in _rivals(fits, candidates):
        if verdicts[n].copy:
            continue
        if _are_taken_alike(inquiry, {refs[one]: verdicts[one] for one in (best, n)}):
            differs = inquiry.between(refs[best], refs[n]).agreement < RULES.same_subject
        else:
            outdone = fits[best] >= RULES.same_subject and fits[n] < RULES.far * fits[best]
            differs = outdone and not inquiry.between(refs[best], refs[n]).verified
        if differs:
            verdicts[n] = verdicts[n]._replace(verified=False, odds=0.0)
    return replace(candidates, verdicts=verdicts)


def keep_one_source(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """An edit hides the signs of a second shot. But of two shots, only one can be the query's source."""
    verdicts, refs = dict(candidates.verdicts), candidates.refs
    copies = {
        n: float(one.exact) for n, one in verdicts.items() if one.copy and not inquiry.is_query(refs[n])
    }
    for best, n in _rivals(copies, candidates):
        if verdicts[n].inliers and inquiry.between(refs[best], refs[n]).match == "view":
            verdicts[n] = verdicts[n]._replace(copy=False)
    return replace(candidates, verdicts=verdicts)


def _rivals(merits: dict[int, float], candidates: Candidates) -> list[tuple[int, int]]:
    """The best row, with each of those that are clearly worse."""
    order = sorted(merits, key=lambda n: (-merits[n], candidates.keys[n]))
    return [(order[0], n) for n in order if merits[n] < RULES.close * merits[order[0]]][: RULES.rivals]


def _are_taken_alike(inquiry: Inquiry, hits: dict[RowRef, Judgement]) -> bool:
    """Whether two hits claim one thing in the query, with no difference of angle to excuse a worse fit:
    they have one framing, or both are a catalogue's pictures."""
    inverses = {ref: np.linalg.inv(verdict.transform) for ref, verdict in hits.items()}
    if min(ground_share(inquiry.stored(ref)) for ref in hits) >= RULES.catalogue_ground:
        ours, theirs = (inverse[:2, 2] / inverse[2, 2] for inverse in inverses.values())
        return bool(np.hypot(*(ours - theirs)) < RULES.same_place)
    if any(verdict.copy for verdict in hits.values()):  # the other may be the next shot of a burst
        return False
    ours, theirs = (corners(inverse, inquiry.side(ref).size) for ref, inverse in inverses.items())
    return bool(np.hypot(*(ours - theirs).T).max() < RULES.same_framing)

"""Second opinions on verdicts, from how the hits compare with each other."""

from dataclasses import dataclass, replace

import numpy as np

from bagofcolors.matching.geometry import corners
from bagofcolors.matching.measurements import Side
from bagofcolors.ranking.candidates import Candidates, Inquiry
from bagofcolors.ranking.verdicts import RULES as VERDICTS
from bagofcolors.ranking.verdicts import Judgement


@dataclass(frozen=True)
class ViewRules:
    doubtful: int = 4  # rows that are each held against
    witnesses: int = 3  # so many of the surest views
    # Where so many inliers are exact, two pictures were taken from one side, and more of them should agree.
    one_side: float = 0.35
    vouching: float = 0.4
    rivals: int = 8  # hits that are held against the best
    close: float = 0.9  # a hit with this share of the best one's agreement or inliers is as good as that one
    # Two pictures with the same framing have no difference of angle to excuse a subject that disagrees.
    same_framing: float = 0.35  # units that a corner may move
    same_subject: float = 0.75


RULES = ViewRules()


def tell_siblings_apart(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """The flavours or volumes of a series all fit a snapshot fairly well, but it shows only one. So a view
    that fits worse than the best is withdrawn, if it is plainly another thing than that one."""
    verdicts, refs = dict(candidates.verdicts), candidates.refs
    views = {n: verdict.agreement for n, verdict in verdicts.items() if verdict.match == "view"}
    for best, n in _rivals(views, candidates):
        between = inquiry.between(refs[best], refs[n], copies_only=True)
        if between.agreement < RULES.same_subject and _have_one_framing(inquiry.side(refs[best]), between):
            verdicts[n] = verdicts[n]._replace(verified=False, odds=0.0)
    return replace(candidates, verdicts=verdicts)


def keep_one_source(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """An edit hides the signs of a second shot. But of two shots, only one can be the query's source."""
    verdicts, refs = dict(candidates.verdicts), candidates.refs
    copies = {n: float(one.exact) for n, one in verdicts.items() if one.copy and refs[n] != inquiry.query.own}
    for best, n in _rivals(copies, candidates):
        if verdicts[n].inliers and inquiry.between(refs[best], refs[n]).match == "view":
            verdicts[n] = verdicts[n]._replace(copy=False)
    return replace(candidates, verdicts=verdicts)


def _rivals(merits: dict[int, float], candidates: Candidates) -> list[tuple[int, int]]:
    """The best row, with each of those that are clearly worse."""
    order = sorted(merits, key=lambda n: (-merits[n], candidates.keys[n]))
    return [(order[0], n) for n in order if merits[n] < RULES.close * merits[order[0]]][: RULES.rivals]


def _share_a_design(between: Judgement) -> bool:
    return between.exact >= RULES.one_side * between.inliers and between.agreement < RULES.vouching


def _have_one_framing(side: Side, between: Judgement) -> bool:
    moves = corners(between.transform, side.size) - corners(np.eye(3), side.size)
    return between.odds > -np.inf and bool(np.hypot(*moves.T).max() < RULES.same_framing)


def vouch(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """Verify a doubtful view through one that lies between it and the query."""
    verdicts, refs = dict(candidates.verdicts), candidates.refs
    by_odds = sorted(verdicts, key=lambda n: (-verdicts[n].odds, candidates.keys[n]))
    doubtful = [n for n in by_odds if VERDICTS.possible_odds < verdicts[n].odds <= 0]
    # A copy of the query knows nothing that the query does not.
    witnesses = [n for n in by_odds if verdicts[n].match == "view"][: RULES.witnesses]
    for n in doubtful[: RULES.doubtful]:
        opinions = (inquiry.between(refs[witness], refs[n]) for witness in witnesses)
        if any(one.match == "view" and not _share_a_design(one) for one in opinions):
            verdicts[n] = verdicts[n]._replace(verified=True, odds=0.0)
    return replace(candidates, verdicts=verdicts)

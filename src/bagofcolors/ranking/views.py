"""Second opinions on other views of the query's subject, from how those views compare with each other."""

from dataclasses import dataclass, replace

from bagofcolors.ranking.candidates import Candidates, Inquiry
from bagofcolors.ranking.verdicts import RULES as VERDICTS


@dataclass(frozen=True)
class ViewRules:
    doubtful: int = 4  # rows that are each held against
    witnesses: int = 2  # so many of the surest views
    close: float = 0.9  # a view with this share of the best one's agreement needs no second opinion
    siblings: int = 8  # views that are held against the best


RULES = ViewRules()


def tell_siblings_apart(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """Flavours or volumes of one series all fit a snapshot fairly well. But the snapshot shows only one:
    if a view fits worse than the best, and is plainly another thing than that one, it is not the subject."""
    verdicts, refs = dict(candidates.verdicts), candidates.refs
    views = [n for n, verdict in verdicts.items() if verdict.match == "view"]
    views.sort(key=lambda n: (-verdicts[n].agreement, candidates.keys[n]))
    for n in [n for n in views if verdicts[n].agreement < RULES.close * verdicts[views[0]].agreement][
        : RULES.siblings
    ]:
        between = inquiry.between(refs[views[0]], refs[n], copies_only=True)
        # Exact inliers mean that both are seen from one side, so that their difference is no matter of angle.
        if between.exact >= VERDICTS.fewest_inliers and not between.verified:
            verdicts[n] = verdicts[n]._replace(verified=False, odds=VERDICTS.possible_odds)
    return replace(candidates, verdicts=verdicts)


def vouch(inquiry: Inquiry, candidates: Candidates) -> Candidates:
    """Verify a doubtful view through one that lies between it and the query."""
    verdicts, refs = dict(candidates.verdicts), candidates.refs
    by_odds = sorted(verdicts, key=lambda n: (-verdicts[n].odds, candidates.keys[n]))
    doubtful = [n for n in by_odds if VERDICTS.possible_odds < verdicts[n].odds <= 0]
    # A copy of the query knows nothing that the query does not.
    witnesses = [n for n in by_odds if verdicts[n].match == "view"][: RULES.witnesses]
    for n in doubtful[: RULES.doubtful]:
        opinions = (inquiry.between(refs[witness], refs[n]) for witness in witnesses)
        if any(one.match == "view" and one.odds >= VERDICTS.sure_odds for one in opinions):
            verdicts[n] = verdicts[n]._replace(verified=True, odds=0.0)
    return replace(candidates, verdicts=verdicts)

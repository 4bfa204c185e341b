"""Weighing a pair's measurements. `python -m benchmarks.fit_verifier` fits the weights.

Each question is put to a few tests. A test is a weighted sum of cues, and the lowest of them sets the odds.
So no amount of one kind of evidence, such as a carpet's keypoints, makes up for the lack of another.
"""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bagofcolors.core.arrays import Floats
from bagofcolors.matching.geometry import zoom_of
from bagofcolors.matching.measurements import Measurements

WEIGHTS = Path(__file__).with_name("verifier.json")
Verifier = Mapping[str, list[Mapping[str, float]]]  # for each field of `Odds`, its tests' weights by cue


class Odds(NamedTuple):
    """As natural logarithms."""

    subject: float  # that two shots show one subject, and not two
    picture: float  # that an edit of one gives the other, and not only a backdrop or a template is shared
    exposure: float  # that they are one exposure, and not two shots from one spot


def weigh(values: Mapping[str, float], verifier: Verifier | None = None) -> Odds:
    verifier = verifier or default_verifier()

    def odds(question: str) -> float:
        sums = (sum(weight * values[cue] for cue, weight in test.items()) for test in verifier[question])
        return -math.log(sum(math.exp(-min(max(one, -30), 30)) for one in sums))

    return Odds(*map(odds, Odds._fields))


@cache
def default_verifier() -> Verifier:
    verifier: Verifier = json.loads(WEIGHTS.read_text())
    return verifier


def cues(pair: Measurements) -> dict[str, float]:
    """The measurements as bounded numbers. A share of few things is drawn towards zero."""
    aligned, coherent, covered, laid = pair.alignment, pair.coherence, pair.coverage, pair.overlay
    matched = math.sqrt(covered.matched / (covered.expected + 8))
    (a, b, x), (c, d, y), (u, v, _) = (laid.transform / laid.transform[2, 2]).tolist()
    zoom = max(zoom_of(laid.transform), 1e-3)
    shake = min(_shake(laid.transform), _shake(aligned.transform))
    return {
        "bias": 1,
        "inliers": _count(aligned.inliers),
        "exact_inliers": aligned.exact / (aligned.inliers + 3),
        "central_matches": coherent.central / (coherent.matches + 3),
        "telling_matches": coherent.telling / (coherent.matches + 3),
        "telling_in_middle": _count(10 * coherent.telling_central),
        "telling_on_subject": coherent.telling_on_subject / (coherent.on_subject + 1),
        "coarse_matches": min(coherent.coarse, 3),
        "matched": matched,
        "matched_on_subject": math.sqrt(covered.matched_on_subject / (covered.expected_on_subject + 2))
        - matched,
        "uneven": covered.uneven,
        "uneven_on_paper": covered.uneven * pair.ground,
        "paper": pair.ground,
        "palette": pair.color,
        "subject_palette": pair.subject_color,
        "subject": laid.subject,
        "sharp": laid.sharp,
        "backdrop_lead": laid.backdrop_lead,
        "conflict": laid.conflict,
        "amount": math.log1p(laid.amount),
        "color": laid.color,
        "seen": laid.seen,
        "parallax": math.log(0.1 + laid.parallax),
        "rigid_in_both": laid.rigid[0],
        "inexact_on_paper": (1 - laid.exact) * pair.ground,
        "rigid_in_one": laid.rigid[1],
        "exact": laid.exact,
        "exact_subject": laid.exact_subject,
        "bend": math.log(0.02 + laid.bend),
        "greater_cover": laid.cover,
        "overhang": math.log(1.02 - laid.cover),
        "shake": math.log(0.005 + min(shake, 0.1)),
        "turn": min(shake, 0.6),
        "shift": math.log(0.005 + min(math.hypot(x, y), 0.1)),
        "stretch": min(abs(math.log(max(math.hypot(a, c), 1e-3) / max(math.hypot(b, d), 1e-3))), 0.3),
        "tilt": min(math.hypot(u, v) / max(zoom, 1), 0.3),
        "spread": math.sqrt(min(aligned.spread, 1)),
        "border": pair.border,
        "mirrored": aligned.mirrored,
        "freedom": aligned.freedom,
    }


def _shake(transform: Floats) -> float:
    """How far it is from a mere resize, crop or quarter turn. No hand holds a camera so still."""
    (a, b, _), (c, d, _), (u, v, _) = (transform / transform[2, 2]).tolist()
    zoom = max(zoom_of(transform), 1e-3)
    return float(min(abs(a) + abs(d), abs(b) + abs(c)) / zoom + math.hypot(u, v) / max(zoom, 1))


def _count(number: float) -> float:
    """Past a few dozen, more matches say nothing new: a template can have hundreds."""
    return math.log1p(min(number, 80))

"""The small network that weighs a pair's measurements. `python -m benchmarks.fit_verifier` fits it."""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.matching.geometry import PERSPECTIVE, zoom_of
from bagofcolors.matching.measurements import Measurements

WEIGHTS = Path(__file__).with_name("verifier.json")


def cues(pair: Measurements) -> dict[str, float]:
    """The measurements as bounded numbers. A share of few things is drawn towards zero."""
    aligned, coherent, covered, laid = pair.alignment, pair.coherence, pair.coverage, pair.overlay
    edged, spotted = laid.edges / (laid.edges + 30), laid.spots / (laid.spots + 30)
    (a, b, _), (c, d, _), (u, v, _) = aligned.transform.tolist()
    zoom = max(zoom_of(aligned.transform), 1e-3)
    return {
        "inliers": _count(aligned.inliers),
        "exact_share": aligned.exact / (aligned.inliers + 3),
        "spread": math.sqrt(min(aligned.spread, 1)),
        "perspective": float(aligned.freedom == PERSPECTIVE),
        "skew": min(math.log(max((a * a + b * b + c * c + d * d) / max(2 * abs(a * d - b * c), 1e-9), 1)), 1),
        "tilt": min(math.hypot(u, v), 1.5),
        "zoom": min(abs(math.log2(zoom)), 3),
        "coherent": _count(coherent.matches),
        "central": _count(2 * coherent.central),
        "most_central": _count(2 * coherent.most_central),
        "central_share": coherent.most_central / (coherent.matches + 3),
        "distinct": _count(2 * coherent.distinct),
        "distinct_share": coherent.distinct / (coherent.matches + 3),
        "telling": _count(5 * coherent.telling),
        "telling_central": _count(10 * coherent.telling_central),
        "telling_share": coherent.telling / (coherent.matches + 3),
        "coarse": min(coherent.coarse, 3),
        "expected": math.log1p(covered.expected),
        "refound": math.sqrt(covered.refound / (covered.expected + 8)),
        "matched": math.sqrt(covered.matched / (covered.expected + 8)),
        "refound_in_middle": math.sqrt(covered.refound_in_middle / (covered.expected_in_middle + 3)),
        "matched_in_middle": math.sqrt(covered.matched_in_middle / (covered.expected_in_middle + 3)),
        "barren": covered.barren,
        "uneven": covered.uneven,
        "exact_yet_uneven": covered.uneven * (aligned.exact / (aligned.inliers + 3)) ** 2,
        "plain_yet_uneven": covered.uneven * pair.ground,
        "edges": edged,
        "agreement": laid.agreement * edged,
        "middle_agreement": laid.middle * edged,
        "detail": laid.detail * spotted,
        "worst_block": min(laid.worst, laid.agreement) * edged,
        "middle_misfit": math.log1p(laid.middle_misfit / 3),
        "rim_misfit": math.log1p(laid.rim_misfit / 3),
        "cover": laid.cover,
        "color": pair.color,
        "subject_color": pair.subject_color,
    }


def _count(number: float) -> float:
    """Past a few dozen, more matches say nothing new: a template can have hundreds."""
    return math.log1p(min(number, 80))


@dataclass(frozen=True, eq=False)
class Verifier:
    """One hidden layer. Its two outputs are the log odds of the same subject, and of the same picture."""

    names: list[str]  # of the cues
    hidden: Floats  # (cues + 1, units); the last row is the bias
    output: Floats  # (units + 1, 2)

    def __call__(self, rows: Floats) -> Floats:
        units = np.tanh(rows @ self.hidden[:-1] + self.hidden[-1])
        return np.asarray(units @ self.output[:-1] + self.output[-1])

    def odds(self, pair: Measurements) -> tuple[float, float]:
        values = cues(pair)
        subject, picture = self(np.array([values[name] for name in self.names])).tolist()
        return subject, picture

    def save(self, path: Path = WEIGHTS) -> None:
        rows = dict(zip([*self.names, "bias"], self.hidden.round(4).tolist(), strict=True))
        rows |= dict(zip(("same_subject", "same_picture"), self.output.T.round(4).tolist(), strict=True))
        lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items())
        path.write_text(f"{{\n{lines}\n}}\n")

    @classmethod
    def load(cls, path: Path = WEIGHTS) -> Self:
        rows = json.loads(path.read_text())
        output = np.array([rows.pop("same_subject"), rows.pop("same_picture")]).T
        return cls(list(rows)[:-1], np.array(list(rows.values())), output)


default_verifier = cache(Verifier.load)

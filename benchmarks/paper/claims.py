"""The published claims, each as a difference between two rows, judged by one rule."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .local import COLOR, LBOC, SIFT
from .results import DIGITS, SETS, Row
from .tables import markdown

Point = str | tuple[str, int]  # a row's label, or a curve's and an x; the last x if none is given
LAB, ROOT = "Learned in Lab, 256", "Stretch, square root"


class Claim(NamedTuple):
    text: str
    published: str
    experiment: str
    better: Point
    worse: Point
    judged_on: str = "holidays"


CLAIMS = (
    Claim("A learned palette beats a grid, at 64 colours", "Grid 38.0, best learned 63.8", "palettes",
          "Learned in Lab, 64", "Lab grid, 4×4×4"),
    Claim("The same at 512 colours", "Grid 45.3", "palettes", "Learned in Lab, 512", "Lab grid, 8×8×8"),
    Claim("Learning in Lab beats RGB", "+3.9", "palettes", LAB, "Learned in RGB, 256"),
    Claim("The collection's own palette beats a borrowed one", "", "palettes",
          f"{LAB}, on the collection", LAB),
    Claim("The square root helps, without idf", "About +8", "weighting", ROOT, "+ contrast stretch"),
    Claim("The square root helps, with idf", "About +8", "weighting", "+ square root", "+ idf"),
    Claim("idf helps, without the square root", "About +1", "weighting", "+ idf", "+ contrast stretch"),
    Claim("idf helps, with the square root", "About +1", "weighting", "+ square root", ROOT),
    Claim("L1 beats L2", "", "distances", "L1", "L2"),
    Claim("L1 beats χ²", "", "distances", "L1", "χ²"),
    Claim("L1 beats Jensen–Shannon", "", "distances", "L1", "Jensen–Shannon"),
    Claim("L1 beats intersection", "", "distances", "L1", "Intersection"),
    Claim("L1 beats earth mover's", "", "distances", "L1, short run", "Earth mover's, short run"),
    Claim("BoC beats a bag of words", "", "signatures", "BoC, global", "Bag of words"),
    Claim("LBoC beats 64 SIFT bits", "+4.4", "signatures", LBOC, SIFT),
    Claim("LBoC beats colour SIFT", "+2.4", "color_sift", LBOC, "Colour SIFT, 64 bits"),
    Claim("LBoC beats 64 SIFT bits among distractors", "+4.1 among 100,000", "distractors", LBOC, SIFT),
    Claim("SIFT bits beat colour bits on Holidays", "", "signatures", SIFT, COLOR),
    Claim("Colour bits beat SIFT bits on UKB", "", "signatures", COLOR, SIFT, "ukb"),
    Claim("LBoC beats 64 colour bits", "", "signatures", LBOC, COLOR),
    Claim("75% SIFT bits beat 87.5%", "70–75% is best", "bits", ("LBoC", 16), ("LBoC", 8)),
    Claim("75% SIFT bits beat 50%", "70–75% is best", "bits", ("LBoC", 16), ("LBoC", 32)),
)  # fmt: skip


def claims_table(results: Mapping[str, list[Row]]) -> str:
    lines = [_line(claim, rows) for claim in CLAIMS if (rows := results.get(claim.experiment))]
    return markdown(
        ["Claim", "Published mAP", *(f"Here: {title}" for title in SETS.values()), "Verdict"], lines
    )


def _line(claim: Claim, rows: list[Row]) -> list[str]:
    points = {row.label: row.values for row in rows} | {(row.label, row.x): row.values for row in rows}
    gains = {name: gain(points[claim.better][name], points[claim.worse][name]) for name in SETS}
    figures = [
        f"{round(mean, DIGITS[name]) + 0:+.{DIGITS[name]}f} ± {margin:.{DIGITS[name]}f}"
        for name, (mean, margin) in gains.items()
    ]
    return [claim.text, claim.published, *figures, verdict(*gains[claim.judged_on])]


def gain(better: list[float], worse: list[float]) -> tuple[float, float]:
    """The mean difference over the same groups, and half the width of its 95% interval."""
    differences = np.subtract(better, worse)
    return float(differences.mean()), float(1.96 * differences.std() / max(len(differences) - 1, 1) ** 0.5)


def verdict(mean: float, margin: float) -> str:
    if mean > margin:
        return "Holds"
    return "**Does not hold**" if mean <= -margin else "**Not shown**: within noise"

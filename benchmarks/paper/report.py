"""The list of experiments, and the tables and plots of those that have been run."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from . import colors, local, results, speed
from .bench import Bench
from .claims import claims_table
from .plots import plot
from .tables import rewrite, table


class Experiment(NamedTuple):
    run: Callable[[Bench], Iterable[results.Row]]
    heading: str  # of the table's first column


EXPERIMENTS = {
    "palettes": Experiment(colors.palettes, "Palette"),
    "weighting": Experiment(colors.weighting, "Weighting"),
    "distances": Experiment(colors.distances, "Distance"),
    "sizes": Experiment(colors.sizes, "Colours"),
    "speed": Experiment(speed.speed, "Colours"),
    "signatures": Experiment(local.signatures, "Signature"),
    "color_sift": Experiment(local.color_sift, "Signature"),
    "bits": Experiment(local.bits, "Colour bits of 64"),
    "features": Experiment(local.features, "Features per image"),
    "thresholds": Experiment(local.thresholds, "Hamming threshold"),
    "improvements": Experiment(local.improvements, "Voting"),
    "distractors": Experiment(local.distractors, "Distractors"),
}


def write_report(out: Path, page: Path | None) -> None:
    """Write `report.md` and its plots. In `page`, renew the marked tables and the plots that it shows."""
    found = {name: rows for name in EXPERIMENTS if (rows := results.load(out, name))}
    tables = {name: table(rows, EXPERIMENTS[name].heading) for name, rows in found.items()}
    sections = [f"## claims\n\n{claims_table(found)}"]
    for name, rows in found.items():
        plot(rows, EXPERIMENTS[name].heading, out / f"paper-{name}.png")
        sections.append(f"## {name}\n\n{tables[name]}\n\n![{name}](paper-{name}.png)")
    (out / "report.md").write_text("# The paper's experiments\n\n" + "\n\n".join(sections) + "\n", "utf-8")
    if page is None:
        return
    if found.keys() >= EXPERIMENTS.keys() - {"speed"}:  # part of a run must not drop the other claims
        tables["claims"] = claims_table(found)
    text = page.read_text("utf-8")
    for name, content in tables.items():
        text = rewrite(text, name, content)
    page.write_text(text, "utf-8")
    for picture in out.glob("paper-*.png"):
        if f"images/{picture.name}" in text:
            shutil.copyfile(picture, page.parent / "images" / picture.name)

"""What an experiment yields, and its file."""

import json
from pathlib import Path
from typing import NamedTuple

SETS = {"holidays": "Holidays mAP", "ukb": "UKB"}
DIGITS = {"holidays": 1, "ukb": 2}

# For each set, the score of each group of photos: groups are independent, and a group's queries are not.
Scores = dict[str, list[float]]


class Row(NamedTuple):
    label: str
    values: Scores
    x: int | None = None  # its place on the curve that `label` names


def save(folder: Path, name: str, rows: list[Row]) -> None:
    draft = folder / f"{name}.partial"
    draft.write_text(json.dumps([row._asdict() for row in rows]))
    draft.replace(folder / f"{name}.json")


def load(folder: Path, name: str) -> list[Row]:
    """None at all if the experiment has not been run."""
    path = folder / f"{name}.json"
    return [Row(**row) for row in json.loads(path.read_text())] if path.exists() else []

"""Fit the weights that decide `verified`: python -m benchmarks.fit_verifier [--without SET] [--write]

It prints how many pairs of each set are verified, by the fit of all sets and by a fit that left that whole
set out. With `--without SET --write`, other benchmarks measure whole searches by such a fit.
"""

import argparse
import csv
import json
import pickle
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.core.options import Voting
from bagofcolors.features.description import Description, Features
from bagofcolors.matching.measurements import Side
from bagofcolors.ranking.verdicts import RULES, match_of
from bagofcolors.ranking.verifier import WEIGHTS, Verifier, cues, weigh
from bagofcolors.scoring.inverted import invert
from bagofcolors.scoring.votes import vote
from benchmarks import reposts
from benchmarks.timing import DATA
from benchmarks.verifier_pairs import COPY, MAKERS, OTHER, VIEW, asked, model, stored

REAL = "ukb", "covers", "holidays", "garments", "clothes", "cartons"
RIVALS = 12  # of each query: the pictures with the most votes, which a search would try to verify
GREY_SHARE = 7  # one pair in so many is also shown without its previews, as an older index has it
STEPS, STARTS, DECAY, SPARSITY, NEGLIGIBLE = 500, 3, 1e-4, 2e-4, 0.05
SMALL_SET = 1500  # the true pairs of a real set with fewer count for more
SURE_INLIERS = 6  # with fewer, the transform between two true views may itself be chance


class Row(NamedTuple):
    set: str
    label: int
    query: str
    cues: dict[str, float] | None  # None with too few inliers to be judged
    grey: bool = False


class Question(NamedTuple):
    tests: int
    cues: str  # one with a sign can only raise the odds, or only lower them
    answer: Callable[[Row], bool | None]  # None for a pair that says nothing of it
    costs: tuple[float, float]  # of a wrong yes, and of a wrong no


def _same_subject(row: Row) -> bool | None:
    chance = row.cues["inliers"] < np.log1p(SURE_INLIERS) - 1e-6 or row.set == "reposts"
    return False if row.label == OTHER else None if row.label == COPY or chance else True


def _same_exposure(row: Row) -> bool | None:
    if row.cues["rigid_in_one"] < 0.25 or (row.label != COPY and row.set not in REAL):
        return None
    return None if row.label == OTHER else row.label == COPY


QUESTIONS = {
    "subject": Question(
        4,
        """+subject +sharp -backdrop_lead -conflict +amount +color +seen parallax +palette +subject_palette
        -paper inliers -exact_inliers +telling_matches +telling_in_middle +central_matches +telling_on_subject
        +coarse_matches +matched_on_subject""",
        _same_subject,
        (6, 1),
    ),
    "picture": Question(
        3,
        """+rigid_in_both +rigid_in_one +exact +exact_subject +amount -conflict -bend +greater_cover -shake
        spread +matched -uneven -uneven_on_paper -inexact_on_paper""",
        lambda row: None if row.label == VIEW else row.label == COPY,
        (8, 3),
    ),
    "exposure": Question(
        3,
        """shake turn shift stretch tilt freedom -overhang -bend -parallax inliers +exact_inliers
        +telling_matches +border +mirrored -palette""",
        _same_exposure,
        (3, 2),
    ),
}


def measured(name: str, label: int, query: object, side: Side, other: Description) -> Iterator[Row]:
    greys = replace(side, image=replace(side.image, preview=b"")), Side(replace(other, preview=b""))
    pairs = [(side, Side(other)), (greys[0] if len(other.preview) % 2 else side, greys[1])]
    for grey, (first, second) in enumerate(pairs[: 1 + (len(other.preview) % GREY_SHARE == 0)]):
        alignment, matches = first.align(second)
        enough = alignment.inliers >= RULES.fewest_inliers
        values = cues(first.measure(second, alignment, matches)) if enough else None
        yield Row(name, label, str(query), values, bool(grey))


def rivals_among(images: list[Description]) -> Callable[[Description], list[int]]:
    counts = np.array([len(image.features.words) for image in images], np.uint32)
    features = Features(*map(np.concatenate, zip(*(image.features for image in images), strict=True)))
    inverted = invert(
        features, np.concatenate([[0], np.cumsum(counts, dtype=np.int64)]), model().settings.words
    )
    idf = np.log1p(len(images) / (np.diff(inverted.starts) + 1.0))

    def rivals(query: Description) -> list[int]:
        votes = vote(query.features, idf[query.features.words], inverted, counts, Voting())
        return np.argsort(-votes, kind="stable")[:RIVALS].tolist()

    return rivals


def photos_of(name: str) -> tuple[list[Path], list[Path]]:
    """A set's queries, and the photos that they are sought among."""
    folder = DATA / "lookalikes" / name if name in ("covers", "cartons") else DATA / name
    paths = sorted(folder.resolve().rglob("*.jpg"))
    if name == "cartons":
        return paths, [path for path in paths if path.parent.name == "catalogue"]
    return paths, paths + photos_of("ukb")[0] if name == "covers" else paths


def subjects_of(name: str, paths: list[Path]) -> dict[Path, object]:
    """A garment is a subject of its own, but for the pairs that are listed as the same, or as unsure."""
    if name == "cartons":
        return {path: path.stem if path.parent.name == "catalogue" else path.parent.name for path in paths}
    subjects = {path: reposts.scene_of(path) for path in paths}
    if (listing := (DATA / name / "pairs.csv").resolve()).exists():
        for row in csv.DictReader(listing.read_text().splitlines()):
            if row["garment"] != "different":
                subjects[listing.parent / row["second"]] = subjects[listing.parent / row["first"]]
    return subjects


def real_rows(name: str) -> Iterator[Row]:
    queries, paths = photos_of(name)
    images, subjects = list(map(stored, paths)), subjects_of(name, queries + paths)
    rivals = rivals_among(images)
    for query in queries:
        side, same = Side(asked(query)), {n for n, p in enumerate(paths) if subjects[p] == subjects[query]}
        for n in sorted({*rivals(side.image), *same}):
            if images[n].preview != side.image.preview:
                yield from measured(name, VIEW if n in same else OTHER, query, side, images[n])


def repost_rows() -> Iterator[Row]:
    """With other seeds than the benchmark's."""
    paths = reposts.collection()[0]
    images = list(map(stored, paths))
    rivals = rivals_among(images)
    for number, (source, edits, data) in enumerate(reposts.reposts(300, 101) + reposts.reposts(300, 102)):
        query = asked(data)
        yield from measured(
            "reposts", COPY, number, Side(query, "mirror" in edits), images[paths.index(source)]
        )
        for n in rivals(query)[:6]:
            if reposts.scene_of(paths[n]) != reposts.scene_of(source):
                yield from measured("reposts", OTHER, number, Side(query), images[n])


def made_rows() -> Iterator[Row]:
    for seed, (maker, count) in enumerate(MAKERS.items()):
        for n in range(count):
            for kind, label, query, image in maker(np.random.default_rng([seed, n])):
                yield from measured(f"made {kind}", label, (seed, n), Side(query), image)


def all_rows(cache: Path) -> list[Row]:
    rows = []
    for name, make in {
        **{n: partial(real_rows, n) for n in REAL},
        "reposts": repost_rows,
        "made": made_rows,
    }.items():
        if not (path := cache / f"{name}.pkl").exists():
            path.write_bytes(pickle.dumps([tuple(row) for row in make()]))
        rows += map(Row._make, pickle.loads(path.read_bytes()))
    return rows


def descend(
    inputs: Floats, answers: Floats, costs: Floats, signs: Floats, tests: int, seed: int
) -> tuple[float, Floats]:
    """Adam on the weighted cross-entropy; the loss, and the weights. The last input is the bias's."""
    weights = np.random.default_rng(seed).normal(0, 0.3, (inputs.shape[1], tests)).astype(np.float32)
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(STEPS):
        doubts = np.exp(-np.clip(weights.T @ inputs.T, -30, 30))
        total = doubts.sum(axis=0)
        slope = (doubts * (costs * (1 / (1 + total) - answers) / total) @ inputs).T
        slope[:-1] += DECAY * weights[:-1] + SPARSITY * np.sign(weights[:-1])
        mean += 0.1 * (slope - mean)
        square += 0.02 * (slope**2 - square)
        weights -= 0.1 * (1 - step / STEPS) * mean / (np.sqrt(square) + 1e-8)
        weights[weights * signs[:, None] < 0] = 0
    return float(costs @ (np.log1p(total) - (1 - answers) * np.log(total))), weights


def fit_question(question: Question, rows: list[Row]) -> list[dict[str, float]]:
    names = [cue.lstrip("+-") for cue in question.cues.split()]
    signs = np.array([*({"+": 1, "-": -1}.get(cue[0], 0) for cue in question.cues.split()), 0])
    rows = [row for row in rows if row.cues and question.answer(row) is not None]
    values = np.array([[row.cues[name] for name in names] for row in rows], np.float32)
    answers = np.array([question.answer(row) for row in rows], np.float32)
    sizes = Counter(row.set for row, answer in zip(rows, answers, strict=True) if answer)
    rarity = np.array([(SMALL_SET / max(sizes[row.set], 1)) ** 0.5 if row.set in REAL else 1 for row in rows])
    costs = np.where(answers, question.costs[1] * rarity.clip(1), question.costs[0]).astype(np.float32) / len(
        rows
    )
    mean, deviation = values.mean(axis=0), values.std(axis=0) + 1e-6
    inputs = np.column_stack([(values - mean) / deviation, np.ones(len(rows), np.float32)])
    fits = (descend(inputs, answers, costs, signs, question.tests, seed) for seed in range(STARTS))
    tests = []
    for *weights, bias in min(fits, key=lambda fit: fit[0])[1].T.tolist():
        raw = np.where(np.abs(weights) > NEGLIGIBLE, weights / deviation, 0)
        test = dict(zip(["bias", *names], [bias - raw @ mean, *raw], strict=True))
        tests.append({name: round(float(weight), 3) for name, weight in test.items() if weight})
    return tests


def fit(rows: list[Row], without: str | None = None) -> Verifier:
    rows = [row for row in rows if row.set != without]
    # Plain things of one shape are the look-alikes that pixels say least about, so they count twice.
    twice = {"subject": [row for row in rows if row.set in ("garments", "clothes") and row.label == OTHER]}
    return {name: fit_question(one, rows + twice.get(name, [])) for name, one in QUESTIONS.items()}


def figures(rows: list[Row], verifier: Verifier) -> str:
    matches = [(row, row.cues and match_of(weigh(row.cues, verifier))) for row in rows]
    views, copies = ([match for row, match in matches if row.label == label] for label in (VIEW, COPY))
    misled = {row.query for row, match in matches if match and row.label == OTHER}
    cells = [
        f"{np.mean([bool(match) for match in own]):.1%}, {own.count('copy') / len(own):.1%}" if own else ""
        for own in (views, copies)
    ]
    return " | ".join([*cells, f"{len(misled) / len({row.query for row in rows}):.1%}"])


def report(rows: list[Row], verifier: Verifier, left_out: bool = True) -> None:
    print("| Pairs | Views: verified, as copies | Copies: the same | Queries that verify another subject |")
    print("|---|---|---|---|")
    for name in dict.fromkeys(row.set for row in rows):
        own = [row for row in rows if row.set == name and not row.grey]
        print(f"| {name} | {figures(own, verifier)} |")
        if left_out and not name.startswith("made"):
            print(f"| {name}, left out | {figures(own, fit(rows, name))} |")
    print(f"| any, without previews | {figures([row for row in rows if row.grey], verifier)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--cache", type=Path, help="a folder of your own that keeps measurements between runs"
    )
    parser.add_argument("--without", choices=[*REAL, "reposts"], help="a set to leave out")
    parser.add_argument("--write", action="store_true", help="replace the package's weights")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (cache := arguments.cache or Path(scratch)).mkdir(parents=True, exist_ok=True)
        rows = all_rows(cache)
    verifier = fit(rows, arguments.without)
    report(rows, verifier, not arguments.without)
    if arguments.write:
        WEIGHTS.write_text(json.dumps(verifier, indent=1) + "\n")


if __name__ == "__main__":
    main()

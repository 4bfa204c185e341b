"""The images of one index that another repeats: those that a search of it would verify as copies."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bagofcolors.containers.times import are_two_moments
from bagofcolors.core.arrays import Floats
from bagofcolors.core.results import Kind, Match, Relation, Repeat
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.comparisons import Comparisons, Run
from bagofcolors.duplicates.framing import Framing, framing
from bagofcolors.duplicates.groups import is_raw_pair
from bagofcolors.duplicates.links import grey_distance
from bagofcolors.duplicates.members import name_of
from bagofcolors.duplicates.pairs import FAILURES, PairSearch
from bagofcolors.features.description import Description
from bagofcolors.ranking.verdicts import Judgement
from bagofcolors.store.catalog import Entry


class Sighting(NamedTuple):
    copy: bool
    transform: Floats  # from our image's units to theirs


class Kin(NamedTuple):
    kind: Kind
    relation: Relation
    compared: bool


IDENTICAL, SIMILAR = Kin("identical", "identical", True), Kin("similar", "similar", False)


def find_repeats(
    ours: Collection, theirs: Collection, similar: bool, run: Run, progress: Progress
) -> list[Repeat]:
    """With `similar`, other shots of the same thing are listed too."""
    numbers = theirs.numbers
    sightings = _sightings(ours, theirs, similar, progress)

    def repeats_of(number: int) -> list[Repeat]:
        kin = dict(_confirmed(ours, number, theirs, sightings[number], similar, Comparisons(run)))
        if (same := numbers.get(ours.digests[number])) is not None:
            kin[same] = IDENTICAL
        found = ((entry, _matches(ours, number, entry, theirs, kin)) for entry in ours.entries[number])
        return [ours.item(Repeat, entry, matches=matches) for entry, matches in found if matches]

    wanted = [
        number
        for number, digest in enumerate(ours.digests[: len(ours)])
        if digest in numbers or sightings[number]
    ]
    return sorted(
        (repeat for found in run.map(repeats_of, wanted, progress) for repeat in found), key=name_of
    )


def _sightings(
    ours: Collection, theirs: Collection, similar: bool, progress: Progress
) -> dict[int, dict[int, Sighting]]:
    """Sought both ways, since a crop finds its source more surely than the source finds it."""

    def summary(_one: Description, _other: Description, judgement: Judgement) -> list[Any] | None:
        return (
            [judgement.copy, judgement.transform]
            if judgement.copy or (similar and judgement.verified)
            else None
        )

    found: dict[int, dict[int, Sighting]] = defaultdict(dict)
    for number, rows in PairSearch(ours, theirs, summary).rows(range(len(ours)), progress):
        found[number] = {other: Sighting(*own) for other, *own in rows}
    for other, rows in PairSearch(theirs, ours, summary).rows(range(len(theirs)), progress):
        for number, copy, transform in rows:
            if other not in found[number] or copy > found[number][other].copy:
                found[number][other] = Sighting(copy, np.linalg.inv(transform))
    return found


def _confirmed(
    ours: Collection,
    number: int,
    theirs: Collection,
    sightings: dict[int, Sighting],
    similar: bool,
    comparisons: Comparisons,
) -> Iterator[tuple[int, Kin]]:
    """The files can tell apart what the index cannot, such as two pages of one layout."""
    image, file, patience = ours.image(number), ours.file(number), FAILURES
    others = {other: theirs.image(other) for other in sightings}
    for other in sorted(others, key=lambda other: (grey_distance(image, others[other]), other)):
        (copy, transform), their_file = sightings[other], theirs.file(other)
        two_shots = are_two_moments(ours.captured(number), theirs.captured(other))
        role, kinship = framing(image, others[other], transform), None
        if copy and role and file and their_file:
            kinship = comparisons.evidence(file, their_file, transform).kinship if patience else "different"
        if kinship == "different":
            patience -= bool(patience)
        if kinship == "resaved":
            yield other, Kin("edited", "resaved", True)
        elif copy and not two_shots and kinship != "different":
            cropped = kinship == "cropped" and role is Framing.UNCROPPED
            yield other, Kin("edited", "cropped" if cropped else "edited", kinship is not None)
        elif similar and (two_shots or not copy):
            yield other, SIMILAR


def _matches(
    ours: Collection, number: int, entry: Entry, theirs: Collection, kin: dict[int, Kin]
) -> tuple[Match, ...]:
    readable, matches = ours.file_at(entry) is not None, []
    for other, (kind, relation, compared) in kin.items():
        for twin in theirs.entries[other]:
            if not is_raw_pair(ours.image(number), [entry], theirs.image(other), [twin]):
                checked = compared and readable and theirs.file_at(twin) is not None
                matches.append(theirs.item(Match, twin, kind=kind, relation=relation, checked=checked))
    return tuple(sorted(matches, key=lambda m: (m.kind != "identical", m.kind == "similar", name_of(m))))

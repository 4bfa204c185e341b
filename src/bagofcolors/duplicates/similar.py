"""Bursts, brackets and other shots of one moment or one print. None is removable unless a person says so."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache, lru_cache
from itertools import pairwise, product

import numpy as np
from PIL import Image

from bagofcolors.core.results import Group
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates.collection import CHOSEN, Collection
from bagofcolors.duplicates.comparisons import Comparisons, Run
from bagofcolors.duplicates.groups import Families, is_raw_pair
from bagofcolors.duplicates.kept_pairs import kept_pairs
from bagofcolors.duplicates.members import as_group, as_member, first_member, name_of
from bagofcolors.duplicates.pictures import PictureFile
from bagofcolors.duplicates.report import families_of
from bagofcolors.features.description import Description
from bagofcolors.matching.geometry import corners
from bagofcolors.ranking.verdicts import Judge, Judgement

LONGEST_GAP = 60_000  # milliseconds between two shots whose times are known
LEAST_SHARED = 0.5  # the share of one frame that the other shows, times the same the other way
MOST_COMPARED = 6  # members of each of two groups that must all be alike for them to merge
SHARPNESS_AREA = 2_000_000  # pixels, at most, at which sharpness is measured


def find_similar(ours: Collection, run: Run, progress: Progress) -> list[Group]:
    """Each picture stands for its copies too. Any two shots of a group are alike, so groups do not chain."""
    copies = {copy.number for family in families_of(ours, run, progress) for copy in family.copies}
    found = {
        (min(one, other), max(one, other)): value
        for one, other, value in kept_pairs(ours, run, "similar", _summary, progress)
    }
    # The frames of a long burst all find each other, so those that follow one another are tried as well.
    dated = sorted((time, n) for n in range(len(ours)) if n not in copies and (time := ours.captured(n)))
    pairs = {*found, *((min(a, b), max(a, b)) for (t, a), (u, b) in pairwise(dated) if u - t <= LONGEST_GAP)}
    image, comparisons = lru_cache(4096)(ours.image), Comparisons(run)
    is_shot = cache(lambda number: number not in copies and _is_shot(ours, comparisons, number))

    @cache
    def likeness(one: int, other: int) -> float:
        first, second, times = image(one), image(other), (ours.captured(one), ours.captured(other))
        if (
            ours.choices.parts(ours.digests[one], ours.digests[other])
            or is_raw_pair(first, ours.entries[one], second, ours.entries[other])
            or (all(times) and abs(times[0] - times[1]) > LONGEST_GAP)
        ):
            return 0
        value = found.get((one, other)) or _likeness(first, second, Judge(first)(second, False))
        return value if value and is_shot(one) and is_shot(other) else 0

    families = Families()
    members: dict[int, list[int]] = defaultdict(list, {number: [number] for pair in pairs for number in pair})
    for one, other in sorted(pairs, key=lambda pair: (-likeness(*pair), pair)):
        heads = families.head(one), families.head(other)
        if heads[0] != heads[1] and likeness(one, other):
            spread = (members[h][:: math.ceil(len(members[h]) / MOST_COMPARED)] for h in heads)
            if all(likeness(*sorted(pair)) for pair in product(*spread)):
                families.join(*heads)
                members[heads[0]] += members.pop(heads[1])
    shots = [numbers for numbers in members.values() if len(numbers) > 1]
    groups = run.map(lambda numbers: _group(ours, Comparisons(run), numbers), shots, progress)
    return sorted(groups, key=lambda group: name_of(group.members[0]))


def _summary(one: Description, other: Description, judgement: Judgement) -> list[float] | None:
    return [value] if (value := _likeness(one, other, judgement)) else None


def _likeness(one: Description, other: Description, judgement: Judgement) -> float:
    """Up to 1; 0 unless a search would verify the pair, and they show mostly the same view."""
    import cv2

    if not judgement.verified or np.linalg.det(judgement.transform) < 0:
        return 0
    outline = corners(judgement.transform, (one.width, one.height)).astype(np.float32)
    frame = corners(np.eye(3), (other.width, other.height)).astype(np.float32)
    common = cv2.intersectConvexConvex(outline, frame)[0]
    shared = common**2 / max(cv2.contourArea(outline) * cv2.contourArea(frame), 1e-9)
    return float(shared * (1 + judgement.agreement) / 2) if shared >= LEAST_SHARED else 0


def _is_shot(ours: Collection, comparisons: Comparisons, number: int) -> bool:
    """Pages of one layout look alike, and animations may start alike, without being one moment. A photo
    that is as plain as a page, such as a bird in the sky, needs its camera to vouch for it."""
    from bagofcolors.matching import layout

    contents = comparisons.contents(ours.file(number))
    if contents and contents.frames > 1:
        return False
    return bool(contents and (contents.camera or contents.exposure)) or not layout.is_page(
        ours.corpus.pixels(ours.refs[number])
    )


def _group(ours: Collection, comparisons: Comparisons, numbers: list[int]) -> Group:
    from bagofcolors.matching import spectra

    sizes = {number: ours.corpus.snapshot.size(ours.refs[number]) for number in numbers}
    area = min(SHARPNESS_AREA, *map(math.prod, sizes.values()))

    def measure(source: PictureFile) -> float:
        size = [max(round(side * math.sqrt(area / source.area)), 1) for side in source.size]
        grey = Image.fromarray(source.read(area).pixels).convert("L")
        return spectra.sharpness(np.asarray(grey.resize((size[0], size[1]), Image.Resampling.LANCZOS)))

    files = {number: ours.file(number) for number in numbers}
    sharpness = {
        n: file and comparisons.measured(f"sharpness {area}", measure, file) for n, file in files.items()
    }
    contenders, chosen = ours.contenders(numbers)
    first, *others = sorted(
        numbers, key=lambda n: (n not in contenders, -(sharpness[n] or 0), -math.prod(sizes[n]), n)
    )
    best = ours.twins(first)[0]
    members = [first_member(ours, best)]
    for number in others:
        member = as_member(ours, ours.twins(number)[0], best, "similar", None)
        members.append(replace(member, checked=None not in (sharpness[first], sharpness[number])))
    if sharpness[first] is None:
        why = "It has the most pixels; no file could be read."
    else:
        why = "It is the sharpest." if len(contenders) == len(numbers) else "It is the sharpest that is left."
    return as_group("similar", members, CHOSEN if chosen else why)

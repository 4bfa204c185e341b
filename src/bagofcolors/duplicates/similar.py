"""Bursts, brackets and other shots of one moment or one print. They are not copies, so none is removable."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise, product
from typing import Literal

import numpy as np
from PIL import Image

from bagofcolors.core.results import Group, Member
from bagofcolors.core.threads import Progress
from bagofcolors.duplicates import choosing
from bagofcolors.duplicates.collection import Collection
from bagofcolors.duplicates.groups import Families, is_raw_pair
from bagofcolors.duplicates.links import by_fingerprints, by_keypoints, kept_rows
from bagofcolors.duplicates.proposals import Proposer, has_keypoints
from bagofcolors.duplicates.referee import Referee, Run
from bagofcolors.duplicates.report import NO_COPY, as_group, as_member, find_families, name_of
from bagofcolors.duplicates.sources import Source
from bagofcolors.features.description import Description
from bagofcolors.matching.measurements import whole_transform
from bagofcolors.matching.overlay import overlay


@dataclass(frozen=True)
class SimilarRules:
    """Agreements are those of `Overlay`."""

    longest_gap: int = 60_000  # milliseconds between two shots whose times are known
    burst_gap: int = 2_000  # within it the camera's clock vouches for the pair, and the subject may move
    fewest_inliers: int = 12
    most_zoom: float = 1.4
    most_turn: float = 0.3  # radians
    least_cover: float = 0.7
    agreement: float = 0.5
    burst_agreement: float = 0.2
    middle: float = 0.3  # less is another subject before the same backdrop
    unaligned_agreement: float = 0.7  # of two whole frames that keypoints do not align
    most_compared: int = 12  # members of each of two groups that must all be alike for them to merge
    sharpness_area: int = 2_000_000  # pixels, at most, at which sharpness is measured


RULES = SimilarRules()
SHARPEST = "It is the sharpest."

_Kind = Literal["photo", "plain photo", "page", "animation"]


def find_similar(ours: Collection, run: Run, progress: Progress) -> list[Group]:
    """Each picture stands for its copies too. Any two shots of a group are alike, so groups do not chain."""
    copies = {copy.number for family in find_families(ours, run, progress) for copy in family.copies}
    rows = kept_rows(ours, run.cache, "similar", lambda: _search(ours, progress))
    image = lru_cache(4096)(ours.image)
    # Dates are added to an index without its images changing, so what depends on them is not kept.
    dated = sorted((time, n) for n in range(len(ours)) if n not in copies and (time := ours.captured(n)))
    pairs = {(first, second) for first, second in rows if copies.isdisjoint((first, second))}
    pairs |= {(min(a, b), max(a, b)) for (t, a), (u, b) in pairwise(dated) if u - t <= RULES.burst_gap}
    numbers = sorted({number for pair in pairs for number in pair})
    kinds = dict(
        zip(numbers, run.map(lambda n: _kind(ours, Referee(run), n), numbers, progress), strict=True)
    )

    @cache
    def likeness(one: int, other: int) -> float:
        first, second = image(one), image(other)
        if ours.choices.parts(ours.digests[one], ours.digests[other]):
            return 0
        if is_raw_pair(first, ours.entries[one], second, ours.entries[other]):
            return 0
        gap = abs(first.captured - second.captured) if first.captured and second.captured else None
        burst = gap is not None and gap <= RULES.burst_gap
        if (gap or 0) > RULES.longest_gap or not _may_be_shots({kinds[one], kinds[other]}, burst):
            return 0
        return _likeness(Proposer(first), second, burst)

    families, members = Families(), defaultdict(list, {number: [number] for number in numbers})
    for one, other in sorted(pairs, key=lambda pair: (-likeness(*pair), pair)):
        heads = families.head(one), families.head(other)
        if heads[0] != heads[1] and likeness(one, other):
            spread = (members[h][:: math.ceil(len(members[h]) / RULES.most_compared)] for h in heads)
            if all(likeness(*sorted(pair)) for pair in product(*spread)):
                families.join(*heads)
                members[heads[0]] += members.pop(heads[1])
    shots = [found for found in members.values() if len(found) > 1]
    groups = run.map(lambda found: _group(ours, Referee(run), found), shots, progress)
    return sorted(groups, key=lambda group: name_of(group.members[0]))


def _search(ours: Collection, progress: Progress) -> list[tuple[int, int]]:
    """Pairs that would be alike if they were of one burst."""

    def judge(
        first: int, second: int, one: Proposer, other: Description, _mirrored: bool
    ) -> tuple[int, int] | None:
        return (first, second) if _likeness(one, other, burst=True) else None

    found = by_fingerprints(ours, ours) | set(
        by_keypoints(ours, ours, judge, progress) if ours.corpus.local else ()
    )
    return sorted({(min(pair), max(pair)) for pair in found})


def _likeness(ours: Proposer, other: Description, burst: bool) -> float:
    """Up to 1; 0 if they are not shots of one view."""
    image, alignment = ours.image, ours.align(other, False)
    if alignment.inliers < RULES.fewest_inliers:
        sizes = (image.width, image.height), (other.width, other.height)
        agreement = overlay(image, other, whole_transform(np.eye(2), *sizes)).agreement
        trusted = burst or not (has_keypoints(image) and has_keypoints(other))
        return agreement if trusted and agreement >= RULES.unaligned_agreement else 0
    (a, b), (c, d) = alignment.transform[:2, :2]
    zoom, turn = math.sqrt(abs(a * d - b * c)), abs(math.atan2(c - b, a + d))
    if not 1 / RULES.most_zoom < zoom < RULES.most_zoom or turn > RULES.most_turn:
        return 0
    laid = overlay(image, other, alignment.transform)
    if burst:
        alike = laid.agreement >= RULES.burst_agreement
    else:
        alike = laid.agreement >= RULES.agreement and laid.middle >= RULES.middle
    return laid.agreement * laid.cover if alike and laid.cover >= RULES.least_cover else 0


def _may_be_shots(kinds: set[_Kind], burst: bool) -> bool:
    """Pages of one layout look alike, and animations may start alike, without being one moment. Photos
    that are as plain as pages, such as a bird in the sky, need the camera's clock to vouch for them."""
    return "animation" not in kinds and ("photo" in kinds or (burst and kinds == {"plain photo"}))


def _kind(ours: Collection, referee: Referee, number: int) -> _Kind:
    from bagofcolors.duplicates import comparing, marks

    def measure(source: Source) -> bool:
        return marks.is_page(source.read(comparing.GLANCE).pixels)

    file = ours.file(number)
    page, contents = file and referee.measured("page", measure, file), referee.contents(file)
    if page is None:
        page = marks.is_page(np.repeat(ours.grey(number)[..., None], 3, axis=2))
    if contents and contents.frames > 1:
        return "animation"
    if not page:
        return "photo"
    return "plain photo" if contents and (contents.camera or contents.exposure) else "page"


def _group(ours: Collection, referee: Referee, numbers: list[int]) -> Group:
    from bagofcolors.matching import spectra

    sizes = {number: ours.corpus.snapshot.size(ours.refs[number]) for number in numbers}
    area = min(RULES.sharpness_area, *map(math.prod, sizes.values()))

    def measure(source: Source) -> float:
        size = [max(round(side * math.sqrt(area / source.area)), 1) for side in source.size]
        grey = Image.fromarray(source.read(area).pixels).convert("L")
        return spectra.sharpness(np.asarray(grey.resize((size[0], size[1]), Image.Resampling.LANCZOS)))

    files = {number: ours.file(number) for number in numbers}
    sharpness = {
        n: file and referee.measured(f"sharpness {area}", measure, file) for n, file in files.items()
    }
    contenders, chosen = ours.contenders(numbers)
    first, *others = sorted(
        numbers, key=lambda n: (n not in contenders, -(sharpness[n] or 0), -math.prod(sizes[n]), n)
    )
    best = ours.twins(first)[0]
    members = [
        ours.item(Member, first, best, checked=sharpness[first] is not None, choice=ours.choices.choice(best))
    ]
    for number in others:
        checked = None not in (sharpness[first], sharpness[number])
        members.append(as_member(ours, number, ours.twins(number)[0], first, "similar", checked, NO_COPY))
    measured = SHARPEST if sharpness[first] is not None else "It has the most pixels; no file could be read."
    return as_group("similar", members, choosing.CHOSEN if chosen else measured)

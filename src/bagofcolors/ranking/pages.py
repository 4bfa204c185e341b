"""Seeking each photo that a page or a collage shows, by searching for its parts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bagofcolors.channels.keypoints import first_pass
from bagofcolors.features import extraction
from bagofcolors.features.extraction import KeypointBudget
from bagofcolors.images.decode import Picture, decode
from bagofcolors.matching import geometry, layout
from bagofcolors.matching.measurements import Side
from bagofcolors.ranking.candidates import Find, Finds, Inquiry
from bagofcolors.ranking.verdicts import judge
from bagofcolors.scoring.shortlist import Question


@dataclass(frozen=True)
class PageRules:
    least_area: int = 400_000  # pixels; the ordinary search sees all the detail of a smaller query
    item_ground: float = 0.3  # an indexed query's file is read only if one colour fills so much of it
    pixels: int = 1920 * 1080  # that a page is read at; a long one gets more, up to `longest` times as many
    longest: float = 3.0
    part: KeypointBudget = KeypointBudget(area=512 * 384, keypoints=1000)  # noqa: RUF009
    leads: int = 24  # of each part
    failures: int = 3  # they are judged in order until so many have failed
    # A picture that spans more of the page than this is no photo on it, but a page with a part in common.
    largest_share: float = 0.5


RULES = PageRules()


def seek_photos_on_page(inquiry: Inquiry) -> Finds:
    if not (page := _page(inquiry)):
        return {}
    image, snapshot, voting = inquiry.image, inquiry.corpus.snapshot, inquiry.query.voting
    parts = [
        (extraction.describe_within(part, snapshot.model, RULES.part, voting.assignments), part.box)
        for part in _parts(page)
    ]
    if not parts:
        return {}
    probes = (inquiry.corpus.probe(part.features, first_pass(voting)) for part, _ in parts)
    shortlists = inquiry.ask([Question(RULES.leads, (probe,)) for probe in probes])
    finds: Finds = {}
    for (part, box), shortlist in zip(parts, shortlists, strict=True):
        side, refs, patience = Side(part), shortlist.refs(), RULES.failures
        to_part = np.linalg.inv(geometry.from_part(box, (image.width, image.height)))
        for n in shortlist.order(shortlist.scores[:, 0]).tolist():
            if (earlier := inquiry.judged.get(refs[n])) and earlier.copy:
                continue
            verdict = judge(side, inquiry.side(refs[n]))
            verdict = verdict._replace(transform=verdict.transform @ to_part)
            if verdict.verified and geometry.zoom_of(verdict.transform) ** 2 * RULES.largest_share >= 1:
                find = Find(verdict, float(shortlist.scores[n, 0]))
                finds[refs[n]] = max(finds.get(refs[n], find), find, key=lambda one: one.verdict.strength)
            elif not (patience := patience - 1):
                break
    return finds


def _page(inquiry: Inquiry) -> Picture | None:
    """The query's pixels, if it is a page."""
    image = inquiry.image
    if image.width * image.height < RULES.least_area:
        return None
    if not inquiry.query.pictures and layout.ground_share(image) < RULES.item_ground:
        return None  # so that an ordinary item's file is not read
    working = inquiry.own_pixels(inquiry.corpus.model.settings.area)
    if not working or not layout.looks_like_page(working.pixels):
        return None
    length = max(image.width, image.height) / min(image.width, image.height)
    return inquiry.own_pixels(round(RULES.pixels * min(max(length / 2, 1), RULES.longest)))


def _parts(page: Picture) -> Iterator[Picture]:
    """Each one's box is in the page's own full-size pixels."""
    across, down = page.box[2] / page.pixels.shape[1], page.box[3] / page.pixels.shape[0]
    for x, y, width, height in layout.find_parts(page.pixels):
        part = decode(page.pixels[y : y + height, x : x + width], RULES.part.area)
        yield replace(
            part, box=(round(x * across), round(y * down), round(width * across), round(height * down))
        )

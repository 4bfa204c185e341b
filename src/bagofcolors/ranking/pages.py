"""Seeking each photo that a page or a collage shows, by searching for overlapping tiles of it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bagofcolors.arrays import Bytes, Integers
from bagofcolors.channels.local import LocalProbe, first_pass
from bagofcolors.features import extraction
from bagofcolors.features.extraction import Budget
from bagofcolors.images.decode import Picture
from bagofcolors.ranking import geometry
from bagofcolors.ranking.candidates import Find, Finds, Inquiry
from bagofcolors.ranking.measurements import Side, ground_share
from bagofcolors.ranking.verdicts import judge
from bagofcolors.scoring.shortlist import Question


@dataclass(frozen=True)
class PageRules:
    least_area: int = 400_000  # pixels; the ordinary search sees all the detail of a smaller query
    # A page has a plain ground, and things on it with sharp edges that are exactly level and upright.
    ground_share: float = 0.2
    ground_levels: int = 5  # of grey, that count as one
    edge_step: int = 12  # grey levels
    edge_length: int = 24  # pixels of the working picture
    edges: int = 2  # in each direction
    # A collage has seams in both directions: lines with this many times the contrast of those beside them.
    seam_contrast: float = 2.0

    pixels: int = 1920 * 1080  # that a page is read at; a long one gets more, up to `longest` times as many
    longest: float = 3.0
    tile_area: int = 768 * 432
    stride: float = 0.76  # of a tile, so that most of any photo lies within one
    tile: Budget = Budget(area=768 * 432, keypoints=1500)  # noqa: RUF009
    leads: int = 24  # of each tile
    failures: int = 3  # they are judged in order until so many have failed
    # A picture that spans more of the page than this is no photo on it, but a page with a part in common.
    largest_share: float = 0.5


RULES = PageRules()


def seek_photos_on_page(inquiry: Inquiry) -> Finds:
    if not (page := _page(inquiry)):
        return {}
    image, snapshot, voting = inquiry.image, inquiry.corpus.snapshot, inquiry.query.voting
    tiles = [
        (extraction.describe_within(tile, snapshot.model, RULES.tile, voting.assignments), tile.box)
        for tile in _tiles(page)
    ]
    probes = (LocalProbe.of(tile.features, snapshot, first_pass(voting)) for tile, _ in tiles)
    shortlists = inquiry.ask([Question(RULES.leads, (probe,)) for probe in probes])
    finds: Finds = {}
    for (tile, box), shortlist in zip(tiles, shortlists, strict=True):
        side, refs, patience = Side(tile), shortlist.refs(), RULES.failures
        to_tile = np.linalg.inv(geometry.from_part(box, (image.width, image.height)))
        for n in shortlist.order(shortlist.scores[:, 0]).tolist():
            if (earlier := inquiry.judged.get(refs[n])) and earlier.copy:
                continue
            verdict = judge(side, inquiry.stored(refs[n]))
            verdict = verdict._replace(transform=verdict.transform @ to_tile)
            if verdict.verified and geometry.zoom_of(verdict.transform) ** 2 * RULES.largest_share >= 1:
                find = Find(verdict, float(shortlist.scores[n, 0]))
                finds[refs[n]] = max(finds.get(refs[n], find), find, key=lambda one: one.verdict.strength)
            elif not (patience := patience - 1):
                break
    return finds


def looks_like_page(pixels: Bytes) -> bool:
    """Or like a collage."""
    grey = pixels[..., 1].astype(np.int16)
    if min(grey.shape) <= 2 * RULES.edge_length:
        return False
    steps = np.abs(grey[2:] - grey[:-2]), np.abs(grey[:, 2:] - grey[:, :-2]).T
    plain = _has_ground(np.bincount(grey[::4, ::4].ravel(), minlength=256))
    return (plain and min(map(_count_edges, steps)) >= RULES.edges) or all(map(_has_seam, steps))


def _has_ground(levels: Integers) -> bool:
    return bool(np.convolve(levels, np.ones(RULES.ground_levels)).max() >= RULES.ground_share * levels.sum())


def _count_edges(steps: Integers) -> int:
    """Of level edges, given the difference between the pixels above and below each."""
    length = RULES.edge_length
    runs = (steps[:, : steps.shape[1] // length * length] >= RULES.edge_step).reshape(len(steps), -1, length)
    whole = np.asarray(runs.all(axis=2))
    return int((whole[1:] & ~whole[:-1]).sum())


def _has_seam(steps: Integers) -> bool:
    contrast = steps[:, ::2].mean(axis=1, dtype=np.float32) + 1
    return bool((contrast[4:-4] >= RULES.seam_contrast * np.maximum(contrast[:-8], contrast[8:])).any())


def _page(inquiry: Inquiry) -> Picture | None:
    """The query's pixels, if it is a page."""
    image = inquiry.image
    if image.width * image.height < RULES.least_area:
        return None
    if not inquiry.query.pictures and ground_share(image) < RULES.ground_share:
        return None  # so that an ordinary item's file is not read
    working = inquiry.own_pixels(inquiry.corpus.model.settings.area)
    if not working or not looks_like_page(working.pixels):
        return None
    length = max(image.width, image.height) / min(image.width, image.height)
    return inquiry.own_pixels(round(RULES.pixels * min(max(length / 2, 1), RULES.longest)))


def _tiles(page: Picture) -> Iterator[Picture]:
    """Each tile's box is in the page's own full-size pixels."""
    height, width = page.pixels.shape[:2]
    area = min(RULES.tile_area, width * height / 3)
    shape = min(max(width / height, 1 / 2), 2)
    wide, high = min(round((area * shape) ** 0.5), width), min(round((area / shape) ** 0.5), height)
    across, down = page.box[2] / width, page.box[3] / height
    for top in _starts(height, high):
        for left in _starts(width, wide):
            pixels = np.ascontiguousarray(page.pixels[top : top + high, left : left + wide])
            box = round(left * across), round(top * down), round(wide * across), round(high * down)
            yield replace(page, pixels=pixels, alpha=None, box=box)


def _starts(whole: int, part: int) -> list[int]:
    count = 1 + math.ceil((whole - part) / (RULES.stride * part))
    return [round(start) for start in np.linspace(0, whole - part, count)]

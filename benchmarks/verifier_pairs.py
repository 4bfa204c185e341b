"""Made-up pairs for the verifier: edits of one photo, and two subjects that have much in common."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter, ImageOps

from bagofcolors import Model
from bagofcolors.core.options import Voting
from bagofcolors.features import extraction
from bagofcolors.features.description import Description
from bagofcolors.ranking.search import AUTO_EFFORT
from benchmarks import edits, lookalikes
from benchmarks.timing import DATA

OTHER, VIEW, COPY = range(3)  # another subject; the same subject; the same picture
Source = Path | bytes | Image.Image
model = cache(Model.load)


class Pair(NamedTuple):
    kind: str
    label: int
    query: Description
    stored: Description


def stored(source: Source) -> Description:
    return extraction.describe(extraction.read(source, model(), True), model(), True)


def asked(source: Source) -> Description:
    picture = extraction.read(source, model(), True)
    return extraction.describe(picture, model(), True, Voting().assignments, AUTO_EFFORT)


def rgb(path: Path) -> Image.Image:
    return Image.open(path).convert("RGB")


def group_of(path: Path) -> int:
    return int(path.stem[-5:]) // 4 if path.parent.name == "ukb" else int(path.stem[:4])


def even(name: str) -> list[Path]:
    return [path for path in sorted((DATA / name).glob("*.jpg")) if group_of(path) % 2 == 0]


def any_photo(random: np.random.Generator) -> Image.Image:
    folder = _fitting_photos()[random.integers(3)]
    return rgb(folder[random.integers(len(folder))])


@cache
def _fitting_photos() -> list[list[Path]]:
    return [even("ukb"), even("holidays"), sorted((DATA / "train").glob("*.jpg"))[:1000]]


def edited(random: np.random.Generator) -> Iterator[Pair]:
    photo = any_photo(random)
    if random.random() < 0.25:  # much of a large photo is out of focus
        photo = photo.filter(ImageFilter.GaussianBlur(random.uniform(1, 4)))
    source, known = stored(photo), edits.search_edits(any_photo(random)) | edits.COPY_EDITS
    known |= {
        "stamped": lambda image, _: edits.Edited(edits.jpeg(lookalikes.stamped(image, random.integers(999)))),
        "framed": lambda image, _: edits.Edited(edits.jpeg(lookalikes.form(random.integers(999), 0, image))),
    }
    kinds = [kind for kind in known if kind != "mirrored" and "64" not in kind and "32" not in kind]
    for kind in random.choice(kinds, 2, replace=False):
        data = known[kind](photo, random).data
        yield Pair("edit", COPY, asked(data), source)
        if random.random() < 0.3:
            yield Pair("edit", COPY, asked(photo), stored(data))
    yield Pair("small crop", COPY, asked(edits.crop(photo, random, random.uniform(0.015, 0.08)).data), source)


def swapped(random: np.random.Generator) -> Iterator[Pair]:
    """Two views of one real backdrop, or one view twice, with another subject in each."""
    photos = _fitting_photos()[int(random.random() < 0.25)]
    first = photos[random.integers(len(photos))]
    views = [path for path in photos if group_of(path) == group_of(first)]
    second = views[random.integers(len(views))]
    share = random.uniform(0.7, 0.9) if first == second else random.uniform(0.7, 0.95)
    one, other = (
        lookalikes.with_subject(rgb(path), any_photo(random), random, share) for path in (first, second)
    )
    yield Pair("backdrop", OTHER, asked(one), stored(other))


def laid_out(random: np.random.Generator) -> Iterator[Pair]:
    """Two objects in turn on one floor, each shot from its own angle."""
    floor, objects = any_photo(random).resize((640, 480)), _fitting_photos()[0]
    shots = []
    for number in random.choice(len(objects) // 4, 2, replace=False):
        shot = lookalikes.with_subject(floor, rgb(objects[4 * number]), random, random.uniform(0.45, 0.75))
        shots.append(_from_an_angle(shot, random))
    yield Pair("backdrop", OTHER, asked(shots[0]), stored(shots[1]))


def plainly_laid_out(random: np.random.Generator) -> Iterator[Pair]:
    floor = any_photo(random).resize((640, 480))
    shots = [lookalikes.with_plain_subject(floor, random) for _ in range(2)]
    if random.random() < 0.7:
        shots = [_from_an_angle(shot, random) for shot in shots]
    yield Pair("backdrop", OTHER, asked(shots[0]), stored(shots[1]))


def moved(random: np.random.Generator) -> Iterator[Pair]:
    """One subject before two backdrops; or one photo, with and without a watermark."""
    subject, share = any_photo(random), random.uniform(0.55, 0.85)
    if random.random() < 0.45:
        yield Pair(
            "edit", COPY, asked(lookalikes.stamped(subject, int(random.integers(9999)))), stored(subject)
        )
        return
    one, other = (
        lookalikes.with_subject(any_photo(random).resize(subject.size), subject, random, share)
        for _ in range(2)
    )
    yield Pair(
        "moved", VIEW, asked(_from_an_angle(one, random) if random.random() < 0.4 else one), stored(other)
    )


def refilled(random: np.random.Generator) -> Iterator[Pair]:
    """A smaller, rougher copy of another document of the template."""
    template = int(random.integers(10**6))
    query = edits.jpeg(edits.scaled(lookalikes.form(template, 1), random.uniform(0.5, 1)), 70)
    yield Pair("template", OTHER, asked(query), stored(lookalikes.form(template, 0)))


def in_series(random: np.random.Generator) -> Iterator[Pair]:
    """Two covers of one series on one table, under one lamp; and the first again, or as its clean picture."""
    series, photos = int(random.integers(10**6)), _fitting_photos()[2]
    arts = [rgb(photos[n]) for n in random.choice(len(photos), 2, replace=False)]
    if random.random() < 0.5:  # of one palette too
        tint = lookalikes.color(random, 100)
        arts = [ImageOps.colorize(art.convert("L"), "black", tint) for art in arts]
    covers = [lookalikes.cased(art, series) for art in arts]
    table = (
        any_photo(random).resize((640, 480)).filter(ImageFilter.GaussianBlur(30 * int(random.integers(3))))
    )
    lamp = random.uniform(0.5, 1) * np.array([1, 0.8, 0.55]) ** random.uniform(-0.3, 1)
    first, again, other = (
        lookalikes.lit(lookalikes.photographed(covers[n], table, random), lamp) for n in (0, 0, 1)
    )
    if random.random() < 0.35:
        again, other = (
            ImageOps.pad(cover, (int(random.integers(200, 500)),) * 2, color="white") for cover in covers
        )
    query = asked(first)
    yield Pair("series", VIEW, query, stored(again))
    yield Pair("series", OTHER, query, stored(other))


def flavours(random: np.random.Generator) -> Iterator[Pair]:
    """Two packs of one design, with another picture in one band: in a catalogue, or shot on one table."""
    series, first = int(random.integers(10**6)), ImageOps.fit(any_photo(random), (400, 500))
    second, height = first.copy(), int(random.uniform(0.4, 0.65) * 500)
    second.paste(ImageOps.fit(any_photo(random), (400, height)), (0, int(random.integers(500 - height))))
    packs = [lookalikes.cased(art, series) for art in (first, second)]
    if random.random() < 0.5:
        side = int(random.integers(200, 500))
        shots = [
            ImageOps.pad(ImageOps.expand(pack, 30, "white"), (side, side), color="white") for pack in packs
        ]
        yield Pair("flavour", OTHER, asked(lookalikes.scanned(shots[0], random)), stored(shots[1]))
        return
    table = Image.new("RGB", (640, 480), lookalikes.color(random, 100))
    one, again, other = (lookalikes.photographed(packs[n], table, random) for n in (0, 0, 1))
    yield Pair("flavour", VIEW, query := asked(one), stored(again))
    yield Pair("flavour", OTHER, query, stored(other))


def plainly_edited(random: np.random.Generator) -> Iterator[Pair]:
    """Edits of a picture that is mostly one colour, as a catalogue's or a bare table is."""
    pack = lookalikes.cased(any_photo(random), int(random.integers(10**6)))
    ground = Image.new("RGB", (640, 480), "white" if random.random() < 0.5 else lookalikes.color(random))
    photo = lookalikes.photographed(pack, ground, random) if random.random() < 0.5 else _plainest(random)
    source = stored(photo)
    for kind in random.choice(
        [kind for kind in edits.COPY_EDITS if kind[0].isalpha() and kind != "mirrored"], 2
    ):
        yield Pair("plain edit", COPY, asked(edits.COPY_EDITS[kind](photo, random).data), source)


def _plainest(random: np.random.Generator) -> Image.Image:
    return max(
        (any_photo(random) for _ in range(6)),
        key=lambda photo: max(photo.convert("L").histogram()) / photo.width / photo.height,
    )


def _from_an_angle(image: Image.Image, random: np.random.Generator) -> Image.Image:
    corners = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    quad = np.abs(corners - random.uniform(0, 0.2, (4, 2))) * image.size
    shot = image.transform(image.size, Image.Transform.QUAD, quad.ravel().tolist(), Image.Resampling.BICUBIC)
    return lookalikes.scanned(shot.filter(ImageFilter.GaussianBlur(random.uniform(0, 1.2))), random)


def watermarked(random: np.random.Generator) -> Iterator[Pair]:
    mark, first = int(random.integers(9999)), any_photo(random)
    second = any_photo(random).resize(first.size)
    yield Pair(
        "watermark", OTHER, asked(lookalikes.stamped(first, mark)), stored(lookalikes.stamped(second, mark))
    )


def templated(random: np.random.Generator) -> Iterator[Pair]:
    template, illustrated = int(random.integers(10**6)), random.random() < 0.2
    one, other = (lookalikes.form(template, n, any_photo(random) if illustrated else None) for n in (0, 1))
    filed, again = one, one
    if random.random() < 0.4:
        filed, again, other = (lookalikes.scanned(image, random) for image in (one, one, other))
    source = stored(filed)
    yield Pair("template", OTHER, asked(other), source)
    edit = edits.COPY_EDITS[random.choice(["resized", "recompressed", "cropped", "straightened"])]
    if random.random() < 0.25:
        yield Pair("document", VIEW, asked(_from_an_angle(again, random)), source)
    else:
        yield Pair("document", COPY, asked(edit(again, random).data), source)


def paged(random: np.random.Generator) -> Iterator[Pair]:
    """A part of a page against a photo that it shows, and the other way round."""
    photos = [any_photo(random) for _ in range(3)]
    page, corners = lookalikes.page(photos, random, int(random.integers(180, 400)))
    left, top = (corners[0].mean(axis=0) - (768, 432) * random.uniform(0.15, 0.85, 2)).clip(0, (1152, 648))
    part = page.crop((left, top, left + 768, top + 432))
    yield Pair("page", COPY, asked(part), stored(photos[0]))
    yield Pair("page", COPY, asked(photos[1]), stored(page))


# Each maker, and how often it is called.
MAKERS: dict[Callable[[np.random.Generator], Iterator[Pair]], int] = {
    edited: 150,
    swapped: 150,
    laid_out: 120,
    watermarked: 100,
    templated: 110,
    paged: 40,
    plainly_laid_out: 80,
    moved: 100,
    refilled: 50,
    in_series: 250,
    flavours: 160,
    plainly_edited: 120,
}

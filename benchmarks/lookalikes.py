"""Seeded pictures that share much with another and yet show something else; and pages that show photos."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

Random = np.random.Generator
FORMATS = [(850, 1100), (1000, 1400), (600, 1300), (480, 960), (1280, 720), (1024, 768), (800, 500)]
SYLLABLES = [a + b for a in [*"bcdfghklmnprstvw", "th", "ch", "st"] for b in [*"aeiou", "en", "ar", "ing"]]

font = cache(ImageFont.load_default)


def phrase(random: Random, words: int, lexicon: Sequence[str] = ()) -> str:
    def word() -> str:
        if lexicon:
            return str(random.choice(lexicon))
        if random.random() < 0.12:
            return str(random.integers(10 ** random.integers(1, 6)))
        return "".join(random.choice(SYLLABLES, random.integers(1, 4)))

    return " ".join(word() for _ in range(words)).capitalize()


def color(random: Random, low: int = 0, high: int = 256) -> tuple[int, ...]:
    return tuple(random.integers(low, high, 3).tolist())


def form(template: int, contents: int, photo: Image.Image | None = None) -> Image.Image:
    """A document or a screen. The template fixes its layout and some of its lines; the contents, the rest."""
    fixed, own = np.random.default_rng([1, template]), np.random.default_rng([2, template, contents])
    width, height = FORMATS[fixed.integers(len(FORMATS))]
    paper, ink = color(fixed, 235), color(fixed, 0, 50)
    if fixed.random() < 0.2:
        paper, ink = ink, paper
    image = Image.new("RGB", (width, height), paper)
    draw, size = ImageDraw.Draw(image), int((width * height) ** 0.5 / fixed.uniform(16, 55))
    top, left = int(height * fixed.uniform(0.1, 0.2)), int(width * fixed.uniform(0.04, 0.1))
    if fixed.random() < 0.6:
        draw.rectangle((0, 0, width, top), color(fixed, 60, 200))
    draw.regular_polygon((left + top / 3, top / 2, top / 3), int(fixed.integers(3, 9)), fill=color(fixed))
    draw.text((left + top, top / 2), phrase(fixed, 3), ink, font(int(1.6 * size)), "lm")
    rows = np.arange(top + size, height - 2 * size, size * fixed.uniform(1.3, 2.6))
    if fixed.random() < 0.4:  # a slide or a post: a few lines, and a footer
        rows = np.append(rows[: fixed.integers(2, 6)], rows[-1])
    lexicon = phrase(fixed, 40).lower().split() * int(fixed.random() < 0.5)  # so that the same words recur
    ruled, labelled, share = fixed.random() < 0.4, fixed.random() < 0.3, fixed.uniform(0, 0.4)
    words = max(2, int(width / size / 4 * fixed.uniform(0.4, 1)))
    for number, y in enumerate(rows):
        printed = (fixed.random() < share and number > 1) or number >= 0.85 * len(rows) - 0.5
        label, line = phrase(fixed, 1) + ": ", phrase(fixed, words)
        if not printed:
            line = label * labelled + phrase(own, int(own.integers(words // 2, words + 1)), lexicon)
        if printed or number < 2 or own.random() < 0.9:
            draw.text((left, y), line, ink, font(size))
        if ruled:
            draw.line((left, y + 1.25 * size, width - left, y + 1.25 * size), "grey")
    if photo:
        box = int(width * fixed.uniform(0.5, 0.9)), int(height * fixed.uniform(0.35, 0.6))
        image.paste(ImageOps.fit(photo, box), ((width - box[0]) // 2, (height - box[1]) // 2))
    return image


def scanned(image: Image.Image, random: Random) -> Image.Image:
    shift, paper = tuple(random.uniform(-12, 12, 2)), image.getpixel((0, image.height - 1))
    turned = image.rotate(random.normal(0, 1), Image.Resampling.BICUBIC, translate=shift, fillcolor=paper)
    grain = random.normal(0, 3, (image.height, image.width, 1))
    return Image.fromarray(
        (np.asarray(turned) * random.uniform(0.85, 1) + grain).clip(0, 255).astype(np.uint8)
    )


def stamped(image: Image.Image, mark: int) -> Image.Image:
    """With a watermark, the same for each `mark`: in a corner, across the middle, or repeated all over."""
    random, unit = np.random.default_rng([3, mark]), min(image.size)
    layer = Image.new("RGBA", image.size)
    draw, text, size = ImageDraw.Draw(layer), phrase(random, 2), int(unit * random.uniform(0.05, 0.12))
    fill, style = (*color(random, 180), int(random.integers(130, 256))), random.integers(3)
    spots = [random.choice([0.15, 0.85], 2), random.uniform(0.4, 0.6, 2)][style:][:1]
    for u, v in spots or [(u, v) for u in (0.2, 0.7) for v in (0.15, 0.5, 0.85)]:
        x, y = u * image.width, v * image.height
        if style < 2 and mark % 2:
            draw.rectangle((x - 3.5 * size, y - size, x + 3.5 * size, y + size), color(random, 0, 120))
        draw.regular_polygon((x - 2.5 * size, y, 0.7 * size), 3 + int(mark) % 5, fill=fill)
        draw.text((x - 1.5 * size, y), text, fill, font(size), "lm", stroke_width=1, stroke_fill="grey")
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


def with_subject(backdrop: Image.Image, subject: Image.Image, random: Random, share: float) -> Image.Image:
    """The middle of `subject` over that of `backdrop`, in an oval that spans about `share` of each side."""
    size, mask = np.array(backdrop.size), Image.new("L", backdrop.size)
    middle, radii = size * random.uniform(0.47, 0.53, 2), size * share * random.uniform(0.46, 0.54, 2)
    ImageDraw.Draw(mask).ellipse([*(middle - radii), *(middle + radii)], 255)
    return Image.composite(
        ImageOps.fit(subject, backdrop.size), backdrop, mask.filter(ImageFilter.BoxBlur(3))
    )


def with_plain_subject(backdrop: Image.Image, random: Random) -> Image.Image:
    """With a shaded shape of one colour in the middle, which has few keypoints of its own."""
    size, turns = np.array(backdrop.size), np.sort(random.uniform(0, 2 * np.pi, 12))
    points = size * (
        0.5 + np.column_stack([np.cos(turns), np.sin(turns)]) * random.uniform(0.2, 0.42, (12, 1))
    )
    mask = Image.new("L", backdrop.size)
    ImageDraw.Draw(mask).polygon(points.ravel().tolist(), 255)
    folds = (
        np.array(color(random, 10, random.choice([70, 230]))) * random.uniform(0.8, 1.1, (9, 9, 1))
    ).astype("u1")
    return Image.composite(
        Image.fromarray(folds).resize(backdrop.size, Image.Resampling.BICUBIC), backdrop, mask
    )


def cased(art: Image.Image, series: int) -> Image.Image:
    """A cover or a pack, with the frame, band and lettering that its whole series shares."""
    random = np.random.default_rng([4, series])
    size = np.array([400, int(random.integers(350, 620))])
    image, inset = (
        Image.new("RGB", tuple(size), color(random, 0, random.choice([40, 256]))),
        random.uniform(0.02, 0.2),
    )
    low, high = size * random.uniform(0.01, inset, 2), size * (1 - random.uniform(0.01, inset, 2))
    image.paste(ImageOps.fit(art, tuple((high - low).astype(int))), tuple(low.astype(int)))
    draw = ImageDraw.Draw(image)
    draw.rectangle((3, 3, *(size - 4)), outline=color(random, 120), width=2)
    for _ in range(random.integers(1, 4)):
        (x, y), height = size * random.uniform((0.05, 0.02), (0.5, 0.9)), int(random.integers(16, 44))
        text = phrase(random, 2)
        draw.rectangle(draw.textbbox((x, y), text, font(height)), color(random, 0, 90))
        draw.text((x, y), text, color(random, 170), font(height))
    return image


def photographed(thing: Image.Image, backdrop: Image.Image, random: Random) -> Image.Image:
    """A flat thing that lies on a backdrop, from any angle."""
    size, square = np.array(thing.size), np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    turn, zoom = random.normal(0, 0.3), random.uniform(0.6, 0.9) * min(backdrop.size) / size.max()
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    quad = (square - 0.5 + random.uniform(-0.13, 0.13, (4, 2))) * size * zoom @ rotation
    quad += backdrop.size * random.uniform(0.45, 0.55, 2)
    warp = cv2.getPerspectiveTransform((square * size).astype(np.float32), quad.astype(np.float32))
    layer = Image.fromarray(cv2.warpPerspective(np.asarray(thing.convert("RGBA")), warp, backdrop.size))
    return Image.alpha_composite(backdrop.convert("RGBA"), layer).convert("RGB")


def lit(image: Image.Image, light: np.ndarray) -> Image.Image:
    """Under a lamp that scales red, green and blue by those factors."""
    return Image.fromarray((np.asarray(image) * light.astype(np.float32)).clip(0, 255).astype(np.uint8))


def page(
    photos: Sequence[Image.Image], random: Random, side: int = 300
) -> tuple[Image.Image, list[np.ndarray]]:
    """A 1920×1080 screen of text, with each photo `side` pixels long; and the corners of each."""
    image = Image.new("RGB", (1920, 1080), color(random, 240))
    draw, column, corners = ImageDraw.Draw(image), 1920 // len(photos), []
    draw.rectangle((0, 0, 1920, 80), color(random, 20, 140))
    draw.text((40, 40), phrase(random, 6), "white", font(36), "lm")
    for y in range(110, 1050, 28):
        draw.text((40, y), phrase(random, int(random.integers(20, 34))), (30, 30, 30), font(18))
    for number, photo in enumerate(photos):
        small = ImageOps.contain(photo, (side, side), Image.Resampling.LANCZOS)
        x = number * column + int(random.integers(20, column - small.width - 20))
        y = int(random.integers(100, 1060 - small.height))
        right, bottom = x + small.width, y + small.height
        draw.rectangle((x - 16, y - 16, right + 16, bottom + 16), image.getpixel((0, 1079)))
        image.paste(small, (x, y))
        corners.append(np.array([[x, y], [right, y], [right, bottom], [x, bottom]]))
    return image, corners

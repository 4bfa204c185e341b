"""Seeded edits of a photo, as people make them."""

import io
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps


class Edited(NamedTuple):
    data: bytes  # a JPEG file
    corners: np.ndarray | None = None  # of a crop, in its source's pixels


def jpeg(image: Image.Image, quality: int = 90) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def scaled(image: Image.Image, factor: float) -> Image.Image:
    return image.resize([max(1, round(side * factor)) for side in image.size], Image.Resampling.LANCZOS)


def crop(image: Image.Image, random: np.random.Generator, share: float) -> Edited:
    """Anywhere in the picture, the empty sky included."""
    width, height = (round(side * share**0.5) for side in image.size)
    x, y = int(random.integers(image.width - width + 1)), int(random.integers(image.height - height + 1))
    corners = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
    return Edited(jpeg(image.crop((x, y, x + width, y + height))), corners)


def turn(image: Image.Image, random: np.random.Generator) -> Edited:
    return Edited(jpeg(image.rotate(random.uniform(0, 360), Image.Resampling.BICUBIC, expand=True)))


def paste(image: Image.Image, random: np.random.Generator, scene: Image.Image) -> Edited:
    """On 10% to 20% of another photo's area, with each corner moved by up to 15% of a side."""
    area = random.uniform(0.1, 0.2) * scene.width * scene.height
    fits = 0.75 * min(scene.width / image.width, scene.height / image.height)
    small = scaled(image, min((area / (image.width * image.height)) ** 0.5, fits))
    size = np.array(small.size)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
    target = square + random.uniform(-0.15, 0.15, (4, 2)) * size
    target -= target.min(axis=0)
    target += random.uniform(0, 1, 2) * (scene.size - target.max(axis=0))
    warp = cv2.getPerspectiveTransform(square.astype(np.float32), target.astype(np.float32))
    layer = Image.fromarray(cv2.warpPerspective(np.asarray(small.convert("RGBA")), warp, scene.size))
    return Edited(jpeg(Image.alpha_composite(scene.convert("RGBA"), layer).convert("RGB")))


def recolor(image: Image.Image, random: np.random.Generator) -> Edited:
    hue, saturation, value = image.convert("HSV").split()
    shift = int(random.integers(10, 60))
    image = Image.merge("HSV", (hue.point(lambda h: (h + shift) % 256), saturation, value)).convert("RGB")
    for enhance in (ImageEnhance.Color, ImageEnhance.Brightness, ImageEnhance.Contrast):
        image = enhance(image).enhance(random.uniform(0.75, 1.25))
    return Edited(jpeg(image))


def caption(image: Image.Image, random: np.random.Generator) -> Edited:
    """Words on a band over the bottom of the picture, or added below it."""
    band = image.height // 7
    image = ImageOps.expand(image, (0, 0, 0, band * int(random.integers(2))))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, image.height - band, image.width, image.height), "black")
    font = ImageFont.load_default(0.6 * band)
    draw.text((image.width / 2, image.height - band / 2), "WISH YOU WERE HERE", "white", font, "mm")
    return Edited(jpeg(image))


def reframe(image: Image.Image, random: np.random.Generator) -> Edited:
    """Cropped, enlarged to the old size again, and saved roughly."""
    part = Image.open(io.BytesIO(crop(image, random, random.uniform(0.4, 0.9)).data))
    return Edited(jpeg(part.resize(image.size, Image.Resampling.BICUBIC), 60))


def straighten(image: Image.Image, random: np.random.Generator) -> Edited:
    """Turned by a few degrees, within the old frame or cropped clear of the empty corners."""
    turned = image.rotate(random.uniform(1, 8) * random.choice([-1, 1]), Image.Resampling.BICUBIC)
    margin = int(random.integers(2)) * min(image.size) // 9
    return Edited(jpeg(ImageOps.crop(turned, margin), 80))


def watermark(image: Image.Image) -> Image.Image:
    """The same logo and words in the corner of any picture."""
    image, unit = image.copy(), min(image.size) / 12
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle((unit / 2, unit / 2, 6 * unit, 3 * unit), unit / 3, "white")
    draw.regular_polygon((1.5 * unit, 1.75 * unit, 0.8 * unit), 5, fill="crimson")
    draw.text((2.5 * unit, 0.8 * unit), "STOCK\nPhoto 24", "navy", ImageFont.load_default(0.75 * unit))
    return image


def search_edits(scene: Image.Image) -> dict:
    return {
        "crop 25%": lambda image, random: crop(image, random, 0.25),
        "crop 10%": lambda image, random: crop(image, random, 0.10),
        "turned": turn,
        "mirrored": lambda image, _: Edited(jpeg(ImageOps.mirror(image))),
        "grey": lambda image, _: Edited(jpeg(image.convert("L"))),
        "half size, quality 30": lambda image, _: Edited(jpeg(scaled(image, 0.5), 30)),
        "pasted": lambda image, random: paste(image, random, scene),
    }


COPY_EDITS = {
    "resized": lambda image, random: Edited(jpeg(scaled(image, random.uniform(0.3, 0.8)))),
    "recompressed": lambda image, random: Edited(jpeg(image, int(random.integers(15, 50)))),
    "cropped": lambda image, random: crop(image, random, random.uniform(0.3, 0.9)),
    "cropped and enlarged": reframe,
    "turned": turn,
    "straightened": straighten,
    "mirrored": lambda image, _: Edited(jpeg(ImageOps.mirror(image))),
    "recoloured": recolor,
    "captioned": caption,
    "64 pixels": lambda image, _: Edited(jpeg(scaled(image, 64 / max(image.size)))),
    "128 pixels, quality 50": lambda image, _: Edited(jpeg(scaled(image, 128 / max(image.size)), 50)),
    "64×64, squashed": lambda image, _: Edited(jpeg(image.resize((64, 64)), 75)),
    "32 pixels": lambda image, _: Edited(jpeg(scaled(image, 32 / max(image.size)))),
}


def collage(image: Image.Image, other: Image.Image) -> Image.Image:
    """The picture at its full size, with another beside it."""
    sheet = ImageOps.fit(other, (image.width * 3 // 2, image.height))
    sheet.paste(image)
    return sheet


# Edits that have at least their source's pixels. The second picture is any other photo.
LARGE_EDITS = {
    "enlarged": lambda image, _: scaled(image, 1.5),
    "grey": lambda image, _: image.convert("L"),
    "watermarked": lambda image, _: watermark(image),
    "collage": collage,
}


def mosaic(tiles: list[Image.Image], across: int, tile_size: tuple[int, int]) -> Image.Image:
    """A large picture with real detail all over."""
    width, height = tile_size
    image = Image.new("RGB", (across * width, len(tiles) // across * height))
    for number, tile in enumerate(tiles):
        image.paste(ImageOps.fit(tile, tile_size), (number % across * width, number // across * height))
    return image

"""Files for the tests of duplicates."""

import io
from functools import cache

import numpy as np
import skimage.data
from PIL import Image
from PIL.ExifTags import IFD, Base


@cache
def _sample(name):
    return Image.fromarray(getattr(skimage.data, name)())


def photo(name="chelsea"):
    return _sample(name).copy()


def exif(time="2021:03:04 05:06:07", **settings):
    tags = Image.Exif()
    tags[Base.Make], tags[Base.Model] = "Example", "Example One"
    tags[IFD.Exif] = {Base.DateTimeOriginal: time} | {Base[name]: value for name, value in settings.items()}
    return tags


def grainy(image, seed, sigma=2.5):
    pixels = np.asarray(image) + np.random.default_rng(seed).normal(0, sigma, np.shape(image))
    return Image.fromarray(pixels.clip(0, 255).round().astype(np.uint8))


def through_jpeg(image, quality):
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return Image.fromarray(np.asarray(Image.open(buffer)))

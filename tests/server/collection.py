"""What the server's tests index and upload."""

import io
import os
import time

from PIL import ExifTags, Image

from tests.drawn import scene

SIZE = (480, 360)
MARKUP = "<img src=x onerror=alert(1)>.jpg"


def png(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def dated(image, taken):
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Make], exif[ExifTags.Base.Model] = "Acme", "Acme One"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken
    image.save(file, "JPEG", quality=95, exif=exif)
    return file.getvalue()


def flag(most, rest):
    image = Image.new("RGB", (200, 100), most)
    image.paste(rest, (160, 0, 200, 100))
    return image


def two_scenes():
    """Scene 1 on the left and scene 2 on the right, so that a region decides which is found."""
    image = Image.new("RGB", (2 * SIZE[0], SIZE[1]))
    image.paste(scene(1, SIZE))
    image.paste(scene(2, SIZE), (SIZE[0], 0))
    return image


def name(image):
    return os.path.basename(image["path"])


def key_of(index, file_name):
    return next(item.key for item in index.items() if os.path.basename(item.path) == file_name)


def settled(client, query=""):
    """The answer about duplicates, once the run has ended."""
    while (response := client.get(f"/api/duplicates{query}")).json().get("state") == "running":
        time.sleep(0.02)
    return response

"""Folders of many pictures that are nearly the same."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

KINDS = "twins", "copies", "frames", "stills", "screens"


def draw(folder: Path, kind: str, count: int, source: Path) -> None:
    """Frames are a webcam's, with fresh noise and a passer-by; stills have no noise, and a faint one."""
    folder.mkdir()
    photo, random = Image.open(source).convert("RGB"), np.random.default_rng(0)
    for number in range(count):
        path = folder / f"{number:04}.jpg"
        if kind == "twins":
            path.write_bytes(source.read_bytes())
        elif kind == "copies":
            scale = 1 - number // 25 / 80
            size = round(photo.width * scale), round(photo.height * scale)
            photo.resize(size, Image.Resampling.LANCZOS).save(path, quality=92 - number % 25)
        elif kind == "screens":
            _screen(f"Total {random.integers(10**6)}").save(path.with_suffix(".png"), compress_level=1)
        else:
            pixels = np.asarray(photo, np.float32)
            row, left = divmod(8 * number, photo.width - 16)
            pixels[40 + 20 * row :][:24, left : left + 10] *= 0.4 if kind == "frames" else 0.85
            pixels += random.normal(0, 2 * (kind == "frames"), (*pixels.shape[:2], 1))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=85)


def _screen(last_line: str) -> Image.Image:
    screen = Image.new("RGB", (640, 400), "white")
    pen = ImageDraw.Draw(screen)
    pen.rectangle((0, 0, 640, 36), "teal")
    lines = [f"Order {1000 + 41 * row}: {row + 2} boxes of paper, sent by post" for row in range(12)]
    pen.multiline_text((30, 56), "\n".join([*lines, last_line]), "black", spacing=9, font_size=16)
    return screen

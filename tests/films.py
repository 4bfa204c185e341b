"""Videos and PDFs that the tests make for themselves."""

from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from tests.drawn import scene

av = pytest.importorskip("av")
RATE = 10


def write_film(path, frames, rate=RATE, codec="libx264", options=None, times=None, prepare=None, **opening):
    """`frames` are Pillow images, shown at `times` in seconds or else at the rate."""
    frames = list(frames)
    with av.open(str(path), "w", **opening) as container:
        stream = container.add_stream(codec, rate)
        stream.width, stream.height = frames[0].size
        stream.pix_fmt, stream.thread_count = "yuvj420p" if codec == "mjpeg" else "yuv420p", 1
        stream.bit_rate = 0 if codec == "libx264" else 1_500_000
        stream.options = ({"preset": "veryfast"} if codec == "libx264" else {}) | (options or {})
        if times:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(container, stream)
        for number, image in enumerate(frames):
            frame = av.VideoFrame.from_image(image)
            frame.pts = round(1000 * times[number]) if times else number
            frame.time_base = Fraction(1, 1000 if times else rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def shots(*seeds_and_seconds, rate=RATE, size=(240, 180)):
    """Still scenes, one after another."""
    for seed, seconds in seeds_and_seconds:
        yield from [scene(seed, size)] * round(seconds * rate)


def stroll(seed, seconds, take=0, rate=RATE, size=(320, 240), shake=1.0):
    """A scene from a camera in the hand, with a ball crossing it. Each take moves differently."""
    random = np.random.default_rng([seed, take])
    world, ball = scene(seed, (size[0] * 3 // 2, size[1] * 3 // 2)), scene(seed + 1000, (48, 48))
    speeds, phases = random.uniform(0.5, 1.6, 5), random.uniform(0, 7, 5)
    for number in range(round(seconds * rate)):
        x, y, turn, across, down = np.sin(speeds * number / rate + phases)
        left, top = round(size[0] * (0.25 + 0.15 * x * shake)), round(size[1] * (0.25 + 0.15 * y * shake))
        view = world.rotate(4 * turn * shake, Image.Resampling.BILINEAR)
        view = view.crop((left, top, left + size[0], top + size[1]))
        view.paste(ball, (round(size[0] * (0.42 + 0.25 * across)), round(size[1] * (0.4 + 0.25 * down))))
        yield view


def write_pdf(path, pages):
    first, *others = pages
    first.save(path, "PDF", save_all=True, append_images=others, resolution=100, quality=90)
    return path


def difference(pixels, image):
    """On average, in levels, and too coarsely to see what coding did to the edges."""
    first, second = (one.resize((24, 24), Image.Resampling.BOX) for one in (Image.fromarray(pixels), image))
    return np.abs(np.asarray(first, np.float32) - np.asarray(second)).mean()

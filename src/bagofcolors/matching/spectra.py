"""How sharp pictures are, and by which filter one was resized, read from small patches."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from bagofcolors.core.arrays import Array, Bytes, Flags, Floats, Integers
from bagofcolors.matching.alignment import Laid

PATCH = 32  # pixels
BLURS = (0, 0.6, 0.9, 1.3, 1.8, 2.5, 3.5)  # σ, in pixels

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def nearest_resizing(source: Bytes, target: Bytes) -> tuple[Image.Resampling, float]:
    """Which of the usual filters best makes the target's busiest parts from the source, and by how many
    levels it misses them."""
    side = min(PATCH, *target.shape[:2])
    zoom, image = np.divide(source.shape[1::-1], target.shape[1::-1]), Image.fromarray(source)
    nearest = np.asarray(image.resize(target.shape[1::-1], Image.Resampling.NEAREST))

    def error(method: Image.Resampling, top: int, left: int) -> float:
        (x, y), (right, bottom) = (left, top) * zoom, np.minimum((left + side, top + side) * zoom, image.size)
        made = np.asarray(image.resize((side, side), method, (x, y, right, bottom)), np.int16)
        if method == Image.Resampling.NEAREST:  # in a part, it breaks ties otherwise than in the whole
            made = nearest[top : top + side, left : left + side].astype(np.int16)
        return float(np.abs(made - target[top : top + side, left : left + side]).mean())

    places = _busiest_places(target, side, 4)
    errors = {
        method: float(np.mean([error(method, *place) for place in places])) for method in Image.Resampling
    }
    return min(errors.items(), key=lambda item: item[1])


def blur_between(laid: Laid) -> float:
    """The σ of the blur that makes the sharper as soft as the other; negative if that is the second."""
    places = _grid(laid.first, PATCH, 7, laid.shared)
    if not len(places):
        return 0
    ours, theirs = (_cut(pixels, places, (PATCH, PATCH)) for pixels in laid[:2])
    busiest = np.argsort(np.minimum(ours.std(axis=(1, 2)), theirs.std(axis=(1, 2))))[-len(places) // 3 :]

    def blurred(patches: Floats, sigma: float) -> Floats:
        smooth = cv2.GaussianBlur(patches.reshape(-1, PATCH), (0, 0), np.hypot(sigma, 0.7))
        middles = smooth.reshape(-1, PATCH, PATCH)[:, 7:-7, 7:-7].reshape(len(patches), -1)
        middles = middles - middles.mean(axis=1, keepdims=True)
        return np.asarray(middles / (middles.std(axis=1, keepdims=True) + 1))  # whatever the contrast

    ours, theirs = (np.stack([blurred(p[busiest], sigma) for sigma in BLURS]) for p in (ours, theirs))
    errors = np.concatenate([((ours - theirs[0]) ** 2).sum(axis=2), ((theirs - ours[0]) ** 2).sum(axis=2)])
    best = int(np.log(errors + 0.01).mean(axis=1).argmin())
    return BLURS[best] if best < len(BLURS) else -BLURS[best - len(BLURS)]


def softened(laid: Laid, sigma: float) -> Laid:
    """The pair, made equally soft by the σ of `blur_between`."""
    if not sigma:
        return laid
    side = "first" if sigma > 0 else "second"
    return laid._replace(**{side: cv2.GaussianBlur(getattr(laid, side), (0, 0), abs(sigma))})


def sharpness(grey: Bytes) -> float:
    """How much of the contrast along a picture's edges is at the finest scale that noise leaves alone."""
    fine, coarse = (cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma) for sigma in (0.8, 3))
    steep, broad = (cv2.magnitude(*(cv2.Sobel(g, -1, x, 1 - x) for x in (0, 1))) ** 2 for g in (fine, coarse))
    edges = broad >= np.quantile(broad[::2, ::2], 0.8)
    return float(steep[edges].mean() / (broad[edges].mean() + 1))


def _busiest_places(pixels: Bytes, side: int, count: int) -> Integers:
    """Rows of the top and the left of squares with much fine detail."""
    places = _grid(pixels, side, 14)
    detail = np.abs(np.diff(_cut(pixels, places, (side, side)))).sum(axis=(1, 2))
    return places[np.argsort(detail, kind="stable")[-count:]]


def _grid(pixels: Array, side: int, most: int, shared: Flags | None = None) -> Integers:
    tops, lefts = (np.linspace(0, n - side, min(most, n // side)).astype(np.intp) for n in pixels.shape[:2])
    places = np.stack(np.meshgrid(tops, lefts), axis=-1).reshape(-1, 2)
    return places if shared is None else places[shared[tuple(places.T)] & shared[tuple(places.T + side - 1)]]


def _cut(pixels: Bytes, places: Array, sides: tuple[int, ...]) -> Floats:
    colors = sliding_window_view(pixels, (*sides, 3))[places[:, 0], places[:, 1], 0]
    return np.asarray(colors.reshape(-1, 3).astype(np.float32) @ _LUMA).reshape(colors.shape[:3])

"""Previews, and the kernels that lay them over each other."""

import cv2
import numpy as np
import pytest
from PIL import Image

from bagofcolors.features.description import Description, Features
from bagofcolors.features.preview import AREA, decode_preview, encode_preview
from bagofcolors.matching.appearance import appearance_of
from bagofcolors.matching.filters import band_pass, blur, sample
from bagofcolors.matching.flow import add_flow
from bagofcolors.matching.overlay import overlay
from tests.drawn import scene

GREY = np.full((32, 32), 90, np.uint8)


def appearance(pixels):
    pixels, counts = np.asarray(pixels), np.ones(8, np.uint16)
    image = Description(*pixels.shape[1::-1], 0, False, GREY, counts, counts, counts, Features.empty())
    return appearance_of(image, encode_preview(pixels))


@pytest.mark.parametrize("seed", range(12))
def test_blurring_and_sampling_agree_with_opencv(seed):
    random = np.random.default_rng(seed)
    image = random.uniform(0, 255, (*random.integers(3, 40, 2), random.integers(1, 4))).astype(np.float32)
    sigma, step = random.uniform(0.5, 6), int(random.integers(1, 4))
    side = 2 * int(2 * sigma + 0.5) + 1
    whole = cv2.GaussianBlur(image, (side, side), sigma, borderType=cv2.BORDER_REPLICATE).reshape(image.shape)
    ours, first = blur(image, sigma, step), (step - 1) // 2
    np.testing.assert_allclose(ours, whole[first::step, first::step][: len(ours), : ours.shape[1]], atol=0.01)
    grey, places = np.ascontiguousarray(image[..., :1]), random.uniform(-5, 45, (9, 7, 2)).astype(np.float32)
    theirs = cv2.remap(grey, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    np.testing.assert_allclose(sample(grey, places)[..., 0], theirs, atol=8)


def test_flow_follows_two_halves_that_move_apart():
    grey = appearance(scene(1, (640, 480))).grey
    moved = np.concatenate([np.roll(grey[:48], 6, axis=1), np.roll(grey[48:], -4, axis=1)])
    flow, everywhere = np.zeros((*grey.shape[:2], 2), np.float32), np.ones_like(grey)
    add_flow(flow, band_pass(grey, everywhere), band_pass(moved, everywhere), 5, 2)
    np.testing.assert_allclose(np.median(flow[:30], axis=(0, 1)), [6, 0], atol=0.5)
    np.testing.assert_allclose(np.median(flow[66:], axis=(0, 1)), [-4, 0], atol=0.5)


def test_a_lamp_is_forgiven_and_other_colours_are_not():
    pixels = np.asarray(scene(1, (640, 480)))
    lit, swapped = (pixels * [0.9, 0.8, 0.65]).astype(np.uint8), np.ascontiguousarray(pixels[..., ::-1])
    same, other, unrelated = (
        overlay(appearance(pixels), appearance(one), np.eye(3))
        for one in (lit, swapped, scene(2, (640, 480)))
    )
    assert same.subject > 0.8 and other.subject < 0.5 and unrelated.subject < 0.2
    assert other.rigid[0] > 0.6 > 0.1 > unrelated.rigid[1]


@pytest.mark.parametrize("seed", range(10))
def test_any_shapes_under_any_transform_give_finite_measurements(seed):
    random = np.random.default_rng(seed)
    for _ in range(15):
        sizes = [tuple(random.choice([1, 2, 7, 30, 200, 900], 2).tolist()) for _ in range(2)]
        blank = random.random() < 0.2
        first, second = (
            appearance(Image.new("RGB", size) if blank else scene(1).resize(size)) for size in sizes
        )
        zoom = 10 ** random.uniform(-1.5, 1.5) if random.random() < 0.5 else 1
        laid = overlay(first, second, np.diag([zoom, zoom, 1]) @ (np.eye(3) + random.normal(0, 0.4, (3, 3))))
        assert np.isfinite(np.hstack([np.ravel(field) for field in laid])).all()
        assert 0 <= laid.subject <= 1 and 0 <= laid.rigid[0] <= laid.rigid[1] <= 1


@pytest.mark.parametrize("size", [(1, 1), (40, 30), (640, 480), (20000, 1), (3, 9000)])
def test_a_preview_is_small_whatever_its_shape(size):
    height, width, depth = decode_preview(encode_preview(np.asarray(scene(1).resize(size))), GREY, size).shape
    assert depth == 3 and width * height <= 1.2 * AREA and (width >= height) == (size[0] >= size[1])


@pytest.mark.parametrize("preview", [b"", b"RIFF", encode_preview(np.asarray(scene(1)))[:300]], ids=len)
def test_a_missing_or_damaged_preview_gives_way_to_the_grey_picture(preview):
    assert np.array_equal(decode_preview(preview, GREY, (800, 400)), np.full((32, 64, 3), 90))

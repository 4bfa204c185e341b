"""Our SIFT against OpenCV's, and against transforms whose effect is known."""

import cv2
import numpy as np
import pytest
import scipy.ndimage
import skimage.data

from bagofcolors.features import scale_space
from bagofcolors.features.extrema import find_extrema
from bagofcolors.features.sift import sift
from bagofcolors.features.vocabulary import mirror


@pytest.fixture(scope="module")
def photo():
    return np.ascontiguousarray(skimage.data.camera()[:449, :449])  # odd sides halve symmetrically


def run(image, limit=5000, contrast=0.01):
    return sift(np.ascontiguousarray(image, np.float32) / 255, limit, contrast)


def counterparts(wanted, found):
    """For each wanted keypoint, whether one was found at its place, scale and angle, and which."""
    apart = np.linalg.norm(wanted[:, None, :2] - found[:, :2], axis=2) / wanted[:, None, 2]
    apart += np.abs(np.log2(wanted[:, None, 2] / found[:, 2])) + 2 * np.abs(
        np.sin((wanted[:, None, 3] - found[:, 3]) / 2)
    )
    return apart.min(axis=1) < 0.6, apart.argmin(axis=1)


def cosines(first, second):
    first, second = first.astype(float), second.astype(float)
    return (first * second).sum(axis=1) / np.linalg.norm(first, axis=1) / np.linalg.norm(second, axis=1)


@pytest.mark.parametrize("shape", [(12, 12), (13, 200), (97, 15), (64, 64), (75, 129)])
def test_each_level_is_the_one_before_blurred_or_halved(shape, monkeypatch):
    # Whatever the padding holds must not reach a pixel.
    monkeypatch.setattr(scale_space, "aligned_empty", lambda count, dtype: np.full(count, np.nan, dtype))
    image = np.random.default_rng(0).random(shape, np.float32)
    pyramid = scale_space.build_pyramid(image)
    before, had = image, scale_space.CAMERA_SIGMA
    for number, (*_, octave, step) in enumerate(pyramid.layout):
        has = 1.6 * 2 ** (step / 3)
        if octave and not step:
            expected = pyramid.level(number - 3)[::2, ::2]
        else:
            sigma = np.sqrt(has**2 - had**2)
            expected = scipy.ndimage.gaussian_filter(before, sigma, mode="nearest", radius=int(3 * sigma) + 1)
        before, had = pyramid.level(number), has
        np.testing.assert_allclose(before, expected, rtol=1e-5)


@pytest.mark.parametrize("filling", [np.nan, np.inf, -1e30])
def test_the_padding_changes_no_keypoint(photo, filling, monkeypatch):
    expected = run(photo[:150, :203])
    monkeypatch.setattr(scale_space, "aligned_empty", lambda count, dtype: np.full(count, filling, dtype))
    for found, wanted in zip(run(photo[:150, :203]), expected, strict=True):
        np.testing.assert_array_equal(found, wanted)


def test_every_keypoint_is_an_extremum_of_the_differences(photo):
    pyramid = scale_space.build_pyramid(photo.astype(np.float32) / 255)
    levels = np.array([pyramid.level(number) for number in range(8)])
    differences = np.diff(levels, axis=0)
    extreme = (differences == scipy.ndimage.maximum_filter(differences, 3)) | (
        differences == scipy.ndimage.minimum_filter(differences, 3)
    )
    nearby = scipy.ndimage.maximum_filter(extreme, (1, 5, 5))
    found = find_extrema(pyramid, 0.02)
    x, y, _, _, level = np.rint(found[found[:, 4] < len(levels)]).astype(int).T
    assert len(x) > 200
    assert nearby[level, y, x].all()
    assert nearby.mean() < 0.25


def test_a_blob_is_found_at_its_place_and_scale():
    y, x = np.mgrid[:128, :128]
    keypoints, _ = run(200 * np.exp(-((x - 50.3) ** 2 + (y - 70.6) ** 2) / (2 * 4.0**2)))
    np.testing.assert_allclose(keypoints[0, :2], (50.3, 70.6), atol=0.15)
    assert keypoints[0, 2] * 2 ** (1 / 6) == pytest.approx(4.0, rel=0.05)  # a difference peaks half a step up


def test_keypoints_and_descriptors_agree_with_opencv(photo):
    theirs, descriptors = cv2.SIFT_create(enable_precise_upscale=True).detectAndCompute(photo, None)
    wanted = np.array([(*point.pt, point.size / 2, np.radians(point.angle)) for point in theirs])
    coarse = wanted[:, 2] > 1.3  # we do not double the image
    keypoints, ours = run(photo)
    found, which = counterparts(wanted[coarse], keypoints)
    assert found.mean() > 0.75
    # OpenCV counts directions the other way round.
    rooted = np.sqrt(descriptors[coarse]).reshape(-1, 16, 8)[:, :, -np.arange(8)].reshape(-1, 128)
    assert np.median(cosines(rooted[found], ours[which[found]])) > 0.99


def test_a_quarter_turn_moves_the_keypoints_and_keeps_the_descriptors(photo):
    (before, described), (after, again) = run(photo), run(np.rot90(photo, -1))
    x, y, sigma, angle = before.T
    found, which = counterparts(np.stack([448 - y, x, sigma, angle + np.pi / 2], axis=1), after)
    assert found.mean() > 0.97
    assert np.median(cosines(described[found], again[which[found]])) > 0.999


def test_mirroring_only_permutes_a_descriptor(photo):
    (before, described), (after, again) = run(photo), run(photo[:, ::-1])
    x, y, sigma, angle = before.T
    found, which = counterparts(np.stack([448 - x, y, sigma, np.pi - angle], axis=1), after)
    assert found.mean() > 0.97
    assert np.median(cosines(mirror(described[found]), again[which[found]])) > 0.999


@pytest.mark.parametrize("shape", [(1, 1), (11, 500), (12, 12), (200, 200)])
def test_flat_and_tiny_images_have_no_keypoints(shape):
    keypoints, descriptors = run(np.full(shape, 128))
    assert keypoints.shape == (0, 4)
    assert descriptors.shape == (0, 128)


def test_the_limit_is_hard_and_keeps_the_best(photo):
    np.testing.assert_array_equal(run(photo, 37)[0], run(photo, 500)[0][:37])

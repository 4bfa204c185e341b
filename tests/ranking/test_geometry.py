"""A known transform goes in, and must come back."""

import numpy as np
import pytest

from bagofcolors.features.description import Features
from bagofcolors.features.places import pack_places, unpack_places
from bagofcolors.matching import geometry
from bagofcolors.ranking.fusion import pull_neighbours

SIZE = 640, 480
UNIT = np.sqrt(640 * 480)


def features(points, sigmas, angles, words):
    keypoints = np.column_stack([points * UNIT + np.array(SIZE) / 2 - 0.5, sigmas, angles % (2 * np.pi)])
    return Features(
        words.astype(np.uint32), np.zeros(len(words), np.uint64), pack_places(keypoints, 480, 640)
    ).by_word()


def pair(random, transform, right, wrong):
    count = right + wrong
    points = random.uniform(-1, 1, (count, 2)) * geometry.half_sides(*SIZE)
    sigmas, angles, words = (
        random.uniform(4, 12, count),
        random.uniform(0, 6.28, count),
        random.permutation(count) * 2,
    )
    moved = np.column_stack([points, np.ones(count)]) @ transform.T
    moved = moved[:, :2] / moved[:, 2:] + random.normal(0, 0.0005, (count, 2))
    moved[right:] = random.uniform(-0.4, 0.4, (wrong, 2))
    turned = angles + np.arctan2(transform[1, 0], transform[0, 0]) + random.normal(0, 0.05, count)
    turned[right:] = random.uniform(0, 6.28, wrong)
    zoomed = sigmas * np.sqrt(np.linalg.det(transform[:2, :2]))
    return features(points, sigmas, angles, words), features(moved, zoomed, turned, words)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("freedom", [geometry.SIMILARITY, geometry.AFFINE, geometry.PERSPECTIVE])
def test_the_transform_comes_back_with_no_more_freedom_than_it_has(seed, freedom):
    random = np.random.default_rng(seed)
    turn, zoom = random.uniform(0, 6.28), random.uniform(0.3, 0.42)
    transform = np.eye(3)
    transform[:2, :2] = zoom * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    transform[:2, 2] = random.uniform(-0.03, 0.03, 2)
    if freedom > geometry.SIMILARITY:
        transform[:2, :2] = transform[:2, :2] @ [[1.1, 0.1], [0, 0.9]]
    if freedom > geometry.AFFINE:
        transform[2, :2] = 0.15, -0.15
    query, other = pair(random, transform, right=60, wrong=120)

    found = geometry.align(query, SIZE, other, SIZE)

    assert found.freedom == freedom
    assert 54 <= found.inliers <= 62
    np.testing.assert_allclose(
        geometry.corners(found.transform, SIZE), geometry.corners(transform, SIZE), atol=0.004
    )


def test_a_mirrored_picture_aligns_only_as_mirrored():
    transform = np.array([[0.4, -0.1, 0.05], [0.1, 0.4, -0.02], [0, 0, 1]])
    query, other = pair(np.random.default_rng(0), transform, right=60, wrong=60)
    in_a_mirror = query.mirrored()

    found = geometry.align(in_a_mirror.mirrored().by_word(), SIZE, other, SIZE, mirrored=True)

    assert geometry.align(in_a_mirror.by_word(), SIZE, other, SIZE).inliers < 4
    assert found.inliers >= 54
    # Each keypoint of the picture in the mirror must land on its own partner.
    ours, theirs = (
        (unpack_places(side.places, 480, 640)[:, :2] - np.array(SIZE) / 2) / UNIT
        for side in (in_a_mirror, other)
    )
    landed = np.column_stack([ours, np.ones(len(ours))]) @ found.transform.T
    assert (np.linalg.norm(landed[:, :2] - theirs, axis=1) < 0.004).sum() >= 58


@pytest.mark.parametrize("mirrored", [False, True])
def test_two_matches_among_strays_give_a_rough_transform(mirrored):
    transform = np.array([[0.15, -0.1, 0.2], [0.1, 0.15, -0.1], [0, 0, 1]])
    query, other = pair(np.random.default_rng(1), transform, right=2, wrong=6)
    guessed = geometry.guess(geometry.match(query, other), SIZE, SIZE, mirrored)
    np.testing.assert_allclose(guessed, transform * [-1 if mirrored else 1, 1, 1], atol=0.03)


def test_a_parts_corners_land_on_its_box():
    corners = geometry.corners(geometry.from_part((100, 50, 300, 120), SIZE), (300, 120))
    np.testing.assert_allclose(
        geometry.to_pixels(corners, SIZE), [(100, 50), (400, 50), (400, 170), (100, 170)]
    )


@pytest.mark.parametrize("wrong", [0, 1, 2, 300])
def test_chance_matches_give_few_inliers(wrong):
    query, other = pair(np.random.default_rng(0), np.eye(3), right=0, wrong=wrong)
    assert geometry.align(query, SIZE, other, SIZE).inliers < 6


def test_a_mutual_neighbour_lifts_a_hit_but_never_past_itself():
    evidence = np.array([8.0, 4.0, 3.0])
    between = np.array([[0, 1, 20], [1, 0, 1], [20, 1, 0.0]])
    assert pull_neighbours(evidence, between) == pytest.approx([8, 4, 3 + 0.6 * 5])


def test_a_plane_fitted_to_windows_that_all_land_on_one_line_has_an_inverse():
    before = np.random.default_rng(0).uniform(0, [120, 1], (60, 2))
    moves = np.c_[before, before[:, 0], np.zeros(60)].astype(np.float32)
    plane, _ = geometry.fit_homography(moves, np.ones(60, np.float32), 0.5)
    assert np.linalg.det(plane) > 0.1

"""A keypoint's place, packed into 32 bits: x (10), y (10), scale (6) and angle (6).

Position is a share of the picture's sides and scale a share of √area, so a place does not depend on the
resolution at which it was found. Its *pose* is the scale and the angle.
"""

import numpy as np

from bagofcolors.core.arrays import Floats, Integers

POSITION_BITS, SCALE_BITS, ANGLE_BITS = 10, 6, 6
POSE_BITS = SCALE_BITS + ANGLE_BITS
X_SHIFT, Y_SHIFT, SCALE_SHIFT = POSE_BITS + POSITION_BITS, POSE_BITS, ANGLE_BITS
POSITIONS, SCALES, ANGLES = 1 << POSITION_BITS, 1 << SCALE_BITS, 1 << ANGLE_BITS
POSITION_MASK, SCALE_MASK, ANGLE_MASK = POSITIONS - 1, SCALES - 1, ANGLES - 1
POSE_MASK = (1 << POSE_BITS) - 1
SCALE_STEPS = 8  # to an octave
SMALLEST_SCALE = 2.0**-9.5


def pack_places(keypoints: Floats, height: int, width: int, scale_shift: int = 0) -> Integers:
    """From rows of x, y, σ and angle in the pixels of a picture of that size.

    Past about half a megapixel the finest keypoints are below SMALLEST_SCALE. `scale_shift` raises every
    scale by so many steps, to make room for them.
    """
    x, y, sigma, angle = keypoints.T
    columns = ((x + 0.5) / width * POSITIONS).clip(0, POSITION_MASK).astype(np.uint32)
    rows = ((y + 0.5) / height * POSITIONS).clip(0, POSITION_MASK).astype(np.uint32)
    steps = np.rint(SCALE_STEPS * np.log2(sigma / np.sqrt(height * width) / SMALLEST_SCALE))
    scales = (steps + scale_shift).clip(0, SCALE_MASK).astype(np.uint32)
    angles = (np.rint(angle / (2 * np.pi) * ANGLES) % ANGLES).astype(np.uint32)
    return np.asarray(columns << X_SHIFT | rows << Y_SHIFT | scales << SCALE_SHIFT | angles)


def unpack_places(places: Integers, height: int, width: int) -> Floats:
    """To rows of x, y, σ and angle; (0, 0) is the picture's top-left corner."""
    x = ((places >> X_SHIFT) + 0.5) / POSITIONS * width
    y = ((places >> Y_SHIFT & POSITION_MASK) + 0.5) / POSITIONS * height
    sigma = SMALLEST_SCALE * np.sqrt(height * width) * 2 ** (scales_of(places) / SCALE_STEPS)
    return np.stack([x, y, sigma, (places & ANGLE_MASK) * 2 * np.pi / ANGLES], axis=1).astype(np.float32)


def scales_of(places: Integers) -> Integers:
    return places >> SCALE_SHIFT & SCALE_MASK


def shift_scales(places: Integers, steps: int) -> Integers:
    """As if they had been packed with that `scale_shift`."""
    scales = np.minimum(scales_of(places) + np.uint32(steps), SCALE_MASK)
    return np.asarray(places & ~np.uint32(SCALE_MASK << SCALE_SHIFT) | scales << SCALE_SHIFT)


def mirror_places(places: Integers) -> Integers:
    """The places that the same keypoints have in the picture mirrored left to right."""
    angles = (np.uint32(ANGLES + ANGLES // 2) - (places & ANGLE_MASK)) % ANGLES
    return np.asarray((places ^ POSITION_MASK << X_SHIFT) >> ANGLE_BITS << ANGLE_BITS | angles)

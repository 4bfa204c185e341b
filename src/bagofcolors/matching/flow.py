"""Dense optical flow by block matching, for the parallax that a plane transform leaves between two views."""

import numpy as np

from bagofcolors.core.arrays import Floats
from bagofcolors.jit import empty, kernel, zeros
from bagofcolors.matching.filters import blur

BLOCK = 4  # pixels
# Both in blocks. A shift must suit a whole neighbourhood, or any texture could be bent to fit any other.
SUPPORT, STIFFNESS = 1.0, 0.8
INERTIA = 0.004  # the cost of each pixel of shift, so that blank and striped parts stay where they are
NOISE = 2.0  # grey levels of detail that are not amplified


@kernel
def add_flow(flow: Floats, ours: Floats, theirs: Floats, reach: int, step: int) -> None:
    """For each of our pixels, the x and y to its match in their picture. Both are band-passed.

    Only every `step`-th pixel is looked at, and it may move by `reach` such steps.
    """
    costs = _block_costs(_normalised(ours, step), _normalised(theirs, step), reach)
    _spread(blur(_best_shifts(blur(costs, SUPPORT, 1), reach), STIFFNESS, 1), step, flow)


@kernel
def _spread(votes: Floats, step: int, flow: Floats) -> None:
    """From blocks to pixels, linearly: first along each row of blocks, then between rows."""
    (rows, columns, _), (height, width, _), size = votes.shape, flow.shape, BLOCK * step
    lines, moves = empty((rows, 2 * width), np.float32), flow.reshape(height, 2 * width)
    for vote in votes.reshape(rows * columns, 3):
        vote[0], vote[1] = vote[0] * step / vote[2], vote[1] * step / vote[2]
    for x in range(width):
        left, right, share = _between(x, size, columns)
        for row in range(rows):
            for axis in range(2):
                before, after = votes[row, left, axis], votes[row, right, axis]
                lines[row, 2 * x + axis] = (1 - share) * before + share * after
    for y in range(height):
        upper, lower, share = _between(y, size, rows)
        for x in range(2 * width):
            moves[y, x] += lines[upper, x] + share * (lines[lower, x] - lines[upper, x])


@kernel
def _between(pixel: int, size: int, blocks: int) -> tuple[int, int, np.float32]:
    place = min(max((pixel + 0.5) / size - 0.5, 0), blocks - 1)
    return int(place), min(int(place) + 1, blocks - 1), np.float32(place - int(place))


@kernel
def _normalised(detail: Floats, step: int) -> Floats:
    if step > 1:
        detail = blur(detail, step / 2, step)
    result = empty(detail.shape, np.float32)
    given, values = detail.reshape(-1), result.reshape(-1)
    for n in range(len(values)):
        values[n] = given[n] * given[n]
    for n, power in enumerate(blur(result, 2.0, 1).reshape(-1)):
        values[n] = given[n] / np.sqrt(power + np.float32(NOISE**2))
    return result.reshape(detail.shape[:2])


@kernel
def _block_costs(ours: Floats, theirs: Floats, reach: int) -> Floats:
    """Each block's mean absolute difference under each shift."""
    height, width = ours.shape
    side = 2 * reach + 1
    padded = zeros((height + 2 * reach, width + 2 * reach), np.float32)
    for y in range(height):
        for x in range(width):
            padded[y + reach, x + reach] = theirs[y, x]
    costs = zeros((max(height // BLOCK, 1), max(width // BLOCK, 1), side * side), np.float32)
    columns = empty(width, np.float32)
    for row in range(height // BLOCK):
        for down in range(side):
            for across in range(side):
                columns[:] = 0
                for y in range(row * BLOCK, (row + 1) * BLOCK):
                    for x in range(width):
                        columns[x] += abs(ours[y, x] - padded[np.uint64(y + down), np.uint64(x + across)])
                for column in range(width // BLOCK):
                    total = np.float32(0)
                    for x in range(BLOCK):
                        total += columns[column * BLOCK + x]
                    costs[row, column, down * side + across] = total / np.float32(BLOCK**2)
    return costs


@kernel
def _best_shifts(costs: Floats, reach: int) -> Floats:
    """Each block's x and y, times how clearly that shift beats the others; and that weight."""
    side = 2 * reach + 1
    votes, inertia = (
        empty((costs.shape[0], costs.shape[1], 3), np.float32),
        empty(side * side, np.float32),
    )
    for n in range(side * side):
        inertia[n] = INERTIA * (abs(n // side - reach) + abs(n % side - reach))
    for row in range(costs.shape[0]):
        for column in range(costs.shape[1]):
            own, best, least, total = costs[row, column], 0, np.float32(1e9), np.float32(0)
            for n in range(side * side):
                total += own[n]
                if own[n] + inertia[n] < least:
                    best, least = n, own[n] + inertia[n]
            weight = votes[row, column, 2] = (total / side**2 - own[best]) ** 2 + 1e-4
            for axis, (place, stride) in enumerate(((best % side, 1), (best // side, side))):
                shift = float(place - reach)
                if 0 < place < side - 1:  # to a fraction of a pixel: the tip of the V through three costs
                    before, after = own[best - stride] - own[best], own[best + stride] - own[best]
                    shift += min(max((before - after) / (2 * max(before, after, 1e-6)), -0.5), 0.5)
                votes[row, column, axis] = shift * weight
    return votes

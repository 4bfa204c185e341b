import numpy as np
import pytest

from bagofcolors.features.codes import color_codes
from bagofcolors.scoring.color_scan import scan_codes


@pytest.mark.parametrize("seed", range(24))
def test_the_scan_keeps_the_true_nearest_and_little_else(seed):
    random = np.random.default_rng(seed)
    colors, count = random.choice([8, 50, 256, 1000]), random.choice([1, 10, 100])
    used = random.choice([2, 10, 60])  # with few colours the codes saturate
    signatures = random.dirichlet(np.full(colors, used / colors), 3001).astype(np.float32)
    query, signatures = signatures[0], signatures[1:]
    allowed = random.random(3000) < random.choice([0.02, 0.9])
    pieces = np.split(np.arange(3000), np.sort(random.choice(np.arange(1, 3000), 3, replace=False)))

    found = scan_codes(query, [(*color_codes(signatures[rows]), allowed[rows]) for rows in pieces], count)

    kept = np.concatenate([rows[chosen] for rows, chosen in zip(pieces, found, strict=True)])
    distances = np.abs(signatures - query).sum(axis=1)
    assert allowed[kept].all()
    assert len(set(kept)) == len(kept)
    np.testing.assert_allclose(
        np.sort(distances[kept])[:count], np.sort(distances[allowed])[:count], atol=1e-6
    )
    if used == 60 and colors == 256:
        assert len(kept) < 4 * count + 20


def test_the_first_pass_drops_nothing_that_the_codes_would_keep():
    random = np.random.default_rng(0)
    signatures = random.dirichlet(np.full(256, 0.2), 40_000).astype(np.float32)
    codes, sums = color_codes(signatures)
    (kept,) = scan_codes(signatures[7], [(codes, sums, np.ones(len(codes), bool))], 50)
    shortfalls = np.maximum(codes[7].astype(np.int16) - codes, 0).sum(axis=1)
    room_for_rounding = int(4 + np.count_nonzero(codes[7]) ** 0.5)
    assert codes[7].max() < 255
    assert set(kept) == set(np.flatnonzero(shortfalls <= np.sort(shortfalls)[49] + room_for_rounding))

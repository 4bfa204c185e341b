import numpy as np
import pytest

from bagofcolors.features.codes import color_codes
from bagofcolors.scoring.color_scan import scan_batch


@pytest.mark.parametrize("seed", range(24))
def test_the_scan_keeps_the_true_nearest_and_little_else(seed):
    random = np.random.default_rng(seed)
    colors, count = random.choice([8, 50, 256, 1000]), random.choice([1, 10, 100])
    used = random.choice([2, 10, 60])  # with few colours the codes saturate
    signatures = random.dirichlet(np.full(colors, used / colors), 3001).astype(np.float32)
    query, signatures = signatures[0], signatures[1:]
    allowed = random.random(3000) < random.choice([0.02, 0.9])
    pieces = np.split(np.arange(3000), np.sort(random.choice(np.arange(1, 3000), 3, replace=False)))

    (found,) = scan_batch(
        query[None], [(*color_codes(signatures[rows]), allowed[rows]) for rows in pieces], count
    )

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
    ((kept,),) = scan_batch(signatures[7:8], [(codes, sums, np.ones(len(codes), bool))], 50)
    shortfalls = np.maximum(codes[7].astype(np.int16) - codes, 0).sum(axis=1)
    room_for_rounding = int(4 + np.count_nonzero(codes[7]) ** 0.5)
    assert codes[7].max() < 255
    assert set(kept) == set(np.flatnonzero(shortfalls <= np.sort(shortfalls)[49] + room_for_rounding))


def test_a_batch_keeps_for_each_query_what_it_would_keep_alone():
    random = np.random.default_rng(0)
    signatures = random.dirichlet(np.full(256, 0.2), 10_001).astype(np.float32)
    queries = np.vstack(
        [signatures[:68], np.full(256, 1 / 256), np.eye(256)[0], np.zeros(256)], dtype=np.float32
    )
    tables = [
        (*color_codes(rows), random.random(len(rows)) < 0.9) for rows in np.split(signatures, [0, 9000, 9030])
    ]
    for query, together in zip(queries, scan_batch(queries, tables, 20), strict=True):
        (alone,) = scan_batch(query[None], tables, 20)
        assert sum(map(len, alone)) >= 20
        assert list(map(set, together)) == list(map(set, alone))

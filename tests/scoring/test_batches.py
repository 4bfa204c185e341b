import numpy as np
import pytest

from bagofcolors.scoring import threaded
from bagofcolors.scoring.probe import best_rows


@pytest.mark.parametrize("count", [1, 7, 100, 5000])
@pytest.mark.parametrize("scoring", [0, 0.01, 1])
def test_the_best_rows_are_the_first_by_score_and_then_key(count, scoring):
    random = np.random.default_rng(count)
    scores = (random.integers(-50, 300, 3001) * (random.random(3001) < scoring)).astype(np.float32)
    allowed, keys = random.random(3001) < 0.8, random.permutation(3001)
    expected = [row for row in np.lexsort((keys, -scores)) if allowed[row]][:count]
    assert sorted(best_rows(scores, allowed, keys, count)) == sorted(expected)


@pytest.mark.parametrize(
    ("queries", "by_color", "size"),
    [(0, True, 1), (1, False, 1), (60, True, 30), (60, False, 8), (130, True, 33), (10_000, False, 16)],
)
def test_batches_are_even_and_give_each_core_work(queries, by_color, size, monkeypatch):
    monkeypatch.setattr(threaded, "cores", lambda: 2)
    assert threaded.batch_size(queries, by_color) == size

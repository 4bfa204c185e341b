"""The time for the top 100 of a million synthetic signatures, at each palette size, on one thread."""

from collections.abc import Iterator
from itertools import cycle

import faiss
import numpy as np

from bagofcolors import Model, color_distance
from bagofcolors.core.arrays import Floats, Integers
from bagofcolors.features.codes import color_codes
from bagofcolors.scoring.color_scan import scan_batch
from benchmarks.timing import medians

from .bench import Bench, spread
from .colors import SIZES
from .models import SEED
from .results import Row

ROWS = 1_000_000
# Making a million would take minutes. Repeating leaves the share that the scan can rule out as it is.
DISTINCT = 100_000
TOP = 100
QUERIES = 9
FLAT_BYTES = 2**30  # a million floats of 2,048 take 8 GB, so faiss scans this much several times
PRODUCT, EXHAUSTIVE = "bagofcolors", "faiss flat L1"


def speed(bench: Bench) -> Iterator[Row]:
    threads = faiss.omp_get_max_threads()
    for colors in SIZES:
        model = bench.models.with_colors(colors=colors)
        holidays, ukb = (
            bench.segments.color(a, model).layers["color"][0].arrays["counts"] for a in bench.albums.values()
        )
        asked = spread(range(len(holidays)), QUERIES)
        signatures = synthetic(np.concatenate([np.delete(holidays, asked, axis=0), ukb]), model)
        faiss.omp_set_num_threads(1)
        for label, seconds in race(signatures, model.weigh(holidays[asked])).items():
            yield Row(label, {"ms": [1000 * seconds]}, colors)
        faiss.omp_set_num_threads(threads)


def synthetic(counts: Integers, model: Model) -> Floats:
    """Each is one real histogram with up to half of another, every count then scaled by 0.5 to 1.5."""
    random = np.random.default_rng(SEED)
    signatures = np.empty((DISTINCT, counts.shape[1]), np.float32)
    for chunk in np.array_split(signatures, max(1, signatures.size // 2**16)):
        first, second = counts[random.integers(len(counts), size=(2, len(chunk)))]
        share = random.random((len(chunk), 1), np.float32) / 2
        noise = random.random(chunk.shape, np.float32) + 0.5
        chunk[:] = model.weigh(np.rint(((1 - share) * first + share * second) * noise))
    return signatures


def race(signatures: Floats, queries: Floats) -> dict[str, float]:
    copies = ROWS // DISTINCT
    chunks = [color_codes(chunk) for chunk in np.array_split(signatures, max(1, signatures.size // 2**16))]
    codes, sums = zip(*chunks, strict=True)
    table = np.concatenate(codes * copies), np.concatenate(sums * copies, axis=1), np.ones(ROWS, np.bool_)
    held = max(
        n for n in range(1, copies + 1) if n == 1 or not (copies % n or n * signatures.nbytes > FLAT_BYTES)
    )
    flat = faiss.IndexFlat(signatures.shape[1], faiss.METRIC_L1)
    flat.add(np.tile(signatures, (held, 1)))
    ours, theirs, our_turn, their_turn = [], [], cycle(queries), cycle(queries)

    def product() -> None:
        query = next(our_turn)
        ((rows,),) = scan_batch(query[None], [table], TOP)
        ours.append(np.sort(color_distance(query, signatures[rows % DISTINCT]))[:TOP])

    def exhaustive() -> None:
        query = next(their_turn)
        found = [flat.search(query[None], TOP)[0][0] for _ in range(copies // held)]
        theirs.append(np.sort(np.concatenate(found))[:TOP])

    seconds = medians(len(queries), **{PRODUCT: product, EXHAUSTIVE: exhaustive})
    np.testing.assert_allclose(ours, theirs, atol=1e-4, err_msg="the scan missed one of the nearest")
    return seconds

"""The rows of `benchmarks.speed` that time a pass over a large index, for queries already described."""

from itertools import islice
from pathlib import Path

import numpy as np

from bagofcolors import Index
from bagofcolors.channels.keypoints import inverted_file
from bagofcolors.channels.local import LocalChannel
from bagofcolors.channels.protocol import Query
from bagofcolors.channels.registry import open_channels
from bagofcolors.core.options import Voting
from bagofcolors.core.threads import in_order
from bagofcolors.features import extraction
from bagofcolors.jit import kernel
from bagofcolors.ranking.search import AUTO_EFFORT, SHORT_LIST, Search
from bagofcolors.scoring.shortlist import Question
from bagofcolors.scoring.threaded import batch_size, score_on_threads
from benchmarks.timing import medians, report

TOP = 100


def race_faiss(index: Index, photos: list[Path], rounds: int) -> None:
    """From signatures to ranked rows, in the batches that `boc search --method color` makes."""
    import faiss

    model = index.model
    described = [extraction.describe(extraction.read(path, model, False), model, False) for path in photos]
    queries = [Query(description=description, method="color") for description in described]
    signatures = model.weigh(np.array([description.counts for description in described]))
    flat, refs = faiss.IndexFlat(signatures.shape[1], faiss.METRIC_L1), []
    with index._folder.reading() as (_, snapshot):
        search = Search(snapshot)
    for part in search.parts:
        (layer,) = part.segment.layers["color"]
        flat.add(model.weigh(layer.arrays["counts"]))
        refs += [(part.id, row) for row in range(len(part.allowed))]

    def rank(batch: list[Query]) -> list[set]:
        return [{hit.ref for hit in islice(ranking, TOP)} for ranking in search.rankings(batch, TOP)]

    size, found = batch_size(len(queries), by_color=True), {}
    batches = [queries[n : n + size] for n in range(0, len(queries), size)]
    times = medians(
        rounds,
        one=lambda: [rank([query]) for query in queries[::3]],
        faiss_one=lambda: [flat.search(signature[None], TOP) for signature in signatures[::3]],
        batch=lambda: found.update(ours=[hits for batch in in_order(rank, batches) for hits in batch]),
        faiss_batch=lambda: found.update(exact=flat.search(signatures, TOP)[1]),
    )
    for name, count, work in (
        ("one", len(queries[::3]), "one query"),
        ("batch", len(queries), f"a query of a batch of {len(queries)}"),
    ):
        ours, theirs = times[name] / count, times[f"faiss_{name}"] / count
        report(f"Top {TOP} of {len(refs):,} by L1, {work}", ours, "faiss `IndexFlat`", theirs, faster=True)
    pairs = zip(found["ours"], found["exact"], strict=True)
    print(
        f"Recall@{TOP}: {np.mean([len(ours & {refs[n] for n in exact}) / TOP for ours, exact in pairs]):.4f}"
    )


@kernel
def read_through(signatures):
    total = np.uint64(0)
    for n in range(len(signatures)):
        total ^= signatures[n]
    return total


def race_memory(index: Index, photos: list[Path], rounds: int) -> None:
    """One query's votes at a time, beside all cores reading as many signatures from one run of memory."""
    model = index.model
    with index._folder.reading() as (_, snapshot):
        parts = list(snapshot.parts.values())
    files = [inverted_file(layer) for part in parts for layer in part.segment.layers[LocalChannel.name]]
    lengths = sum(np.diff(file.starts.astype(np.int64)) for file in files)
    # As long as the inverted file itself, so that no read finds the one before in the cache.
    memory = np.concatenate([file.signatures for file in files])
    channel = open_channels(snapshot.channels, model)[LocalChannel.name]
    pictures = [extraction.read(path, model, True) for path in photos]

    def race(method: str, effort: int) -> None:
        described = (extraction.describe(p, model, True, Voting().assignments, effort) for p in pictures)
        asked = [channel.probes(Query(description=each, method=method), snapshot) for each in described]
        visited = [sum(int(lengths[probe.features.words].sum()) for probe in probes) for probes in asked]
        starts = np.cumsum([0, *visited[:-1]]) % (len(memory) - max(visited))
        runs = [memory[start : start + count] for start, count in zip(starts, visited, strict=True)]
        times = medians(
            rounds,
            ours=lambda: [score_on_threads(parts, [Question(SHORT_LIST, tuple(probes))]) for probes in asked],
            limit=lambda: list(in_order(read_through, runs)),
        )
        work = f"Vote of `{method}` among {sum(len(part.allowed) for part in parts):,}"
        limit = f"reading its {np.mean(visited) / 1e6:.0f} million signatures"
        report(work, times["ours"] / len(asked), limit, times["limit"] / len(asked))

    race("auto", AUTO_EFFORT)
    race("local", 1)

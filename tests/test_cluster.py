"""A real `dask scheduler` and real `dask worker` processes, all on the loopback address."""

import os
import pkgutil
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest

from bagofcolors import BocError, Index, MissingExtraError, UsageError
from bagofcolors.cluster import connection, pool, scoring
from bagofcolors.features import extraction
from bagofcolors.store import merging
from benchmarks.loopback import Loopback
from tests.indexing.helpers import (
    TINY_MODEL,
    answers,
    cataloged_files,
    counts,
    new_index,
    picture,
    put,
    segment_files,
    segments_of,
)

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow
QUERIES = [0, 33, 99]


@pytest.fixture(scope="module")
def running():
    with Loopback() as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    running.scale(2)
    return running


@pytest.fixture
def doomed_cluster():
    """For a test that ends its scheduler."""
    with Loopback() as cluster:
        cluster.scale(2)
        yield cluster


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """Photos, and one machine's index of them, left in many segments so that every worker gets some."""
    home = tmp_path_factory.mktemp("local")
    put(home / "photos", range(60))
    put(home / "photos" / "copies", range(3))
    (home / "photos" / "broken.jpg").write_bytes(b"junk")
    with pytest.MonkeyPatch.context() as patch, new_index(home / "db") as index:
        for policy in ("while_adding", "at_rest"):
            patch.setattr(merging, policy, lambda _extents: [])
        report = index.add(home / "photos", workers=12)
        assert len(segment_files(index.path)) > 30
        expected = answers(index, QUERIES)
    return SimpleNamespace(photos=home / "photos", db=index.path, report=report, answers=expected)


@contextmanager
def patched(cluster, addresses, target, replace):
    """On those workers, `target` is what `replace` makes of the original. It must pickle by value."""

    def start(dask_worker):
        dask_worker.patch = mock.patch(target, replace(pkgutil.resolve_name(target)))
        dask_worker.patch.start()

    cluster.client.run(start, workers=addresses)
    try:
        yield
    finally:
        alive = [address for address in addresses if address in cluster.workers]
        cluster.client.run(lambda dask_worker: dask_worker.patch.stop(), workers=alive)


def kill_during(cluster, target, work, marker):
    """Kill the first worker to get to the end of a call of `target`, and return what `work` returns."""

    def trap(real):
        def call(*arguments):
            result = real(*arguments)
            with suppress(FileExistsError):
                marker.symlink_to(distributed.get_worker().address)
                time.sleep(600)
            return result

        return call

    with patched(cluster, list(cluster.workers), target, trap), ThreadPoolExecutor(1) as thread:
        result = thread.submit(work)
        while not marker.is_symlink() and not result.done():
            time.sleep(0.01)
        if not marker.is_symlink():
            pytest.fail(f"No worker reached {target}: {result.result()}")
        cluster.kill(os.readlink(marker))
        return result.result()


def mapped(cluster):
    """The names of the segments that each worker keeps."""
    kept = "bagofcolors.cluster.worker:_mapped"
    return cluster.client.run(lambda: [path.name for path in pkgutil.resolve_name(kept)])


def test_everything_listens_on_loopback_only(cluster):
    processes = [cluster.scheduler, *cluster.workers.values()]
    sockets = [one for process in processes for one in psutil.Process(process.pid).net_connections()]
    assert {one.laddr.ip for one in sockets} == {"127.0.0.1"}


def test_the_same_report_hits_and_scores_as_one_machine(cluster, local, tmp_path, monkeypatch):
    with new_index(tmp_path / "db", cluster=cluster.address) as index:
        with monkeypatch.context() as coordinator:  # which must handle neither pixels nor postings
            coordinator.delattr(extraction, "read")
            coordinator.delattr(merging, "merge")
            assert index.add(local.photos) == local.report
        assert answers(index, QUERIES) == local.answers and index.check() == []
        assert counts(index.add()) == {"unchanged": 63, "skipped": 1}
        assert counts(index.add_images({"a": picture(70), 1: b"junk"})) == {"added": 1, "skipped": 1}
        assert index.remove(local.photos / "1.png") == 1
        with Index.open(index.path) as here:
            for options in ({}, {"under": local.photos / "copies"}, {"within": ["a"]}, {"within": []}):
                assert answers(index, [1], **options) == answers(here, [1], **options)
            assert index.search(picture(2), metric="chi2") == here.search(picture(2), metric="chi2")


def test_the_commands_take_an_address(cluster, local, boc):
    flags = "--cluster", cluster.address, "--json"
    assert boc("index", local.photos / "copies", "--model", TINY_MODEL, *flags).records[0]["added"] == 3
    query = "search", local.photos / "7.png", "--db", local.db
    assert boc(*query, *flags).records == boc(*query, "--json").records


def test_each_segment_stays_with_one_worker(cluster, local):
    names = {path.name for path in local.db.glob("segments/*.segment")}
    for _ in range(2):  # a new client finds them where the last one left them
        with Index.open(local.db, cluster=cluster.client) as index:
            assert answers(index, QUERIES) == local.answers
        first, second = (names.intersection(own) for own in mapped(cluster).values())
        assert first and second and first == names - second
    assert cluster.client.status == "running"


def test_only_the_segments_of_a_worker_that_leaves_move():
    workers = frozenset("abcd")
    homes = {str(number): scoring.home(str(number), workers) for number in range(200)}
    assert set(homes.values()) == workers
    assert all(scoring.home(name, workers - {"d"}) == home for name, home in homes.items() if home != "d")


def test_segments_merged_away_during_a_search_are_still_scored(cluster, tmp_path, monkeypatch):
    real = scoring.RemoteScorer.__call__
    with new_index(tmp_path / "db") as writer, Index.open(writer.path, cluster=cluster.client) as reader:
        writer.add_images({seed: picture(seed) for seed in range(8)})
        expected, old = writer.search(picture(1)), segment_files(writer.path)
        with monkeypatch.context() as patch:
            patch.setattr(
                scoring.RemoteScorer, "__call__", lambda *a: writer.remove(ids=range(4)) and real(*a)
            )
            assert reader.search(picture(1)) == expected and not any(path.exists() for path in old)
        assert reader.search(picture(1)) == writer.search(picture(1))
        (stale,) = writer.path.glob("segments/*.segment")
        writer.remove(ids=[4, 5])
        reader.search(picture(1))
        (new,) = writer.path.glob("segments/*.segment")
        assert [stale.name in own for own in mapped(cluster).values() if new.name in own] == [False]


def test_an_interrupted_run_resumes(cluster, local, tmp_path):
    def interrupt(stage, done, _total):
        if stage == "Indexing" and done >= 10:
            raise KeyboardInterrupt

    with new_index(tmp_path / "db", cluster=cluster.client) as index:
        with pytest.raises(KeyboardInterrupt):
            index.add(local.photos, progress=interrupt)
        committed = len(index.items())
        assert 0 < committed < 63 and index.add().added == 63 - committed
        assert answers(index, QUERIES) == local.answers and index.check() == []


@pytest.mark.parametrize("stage", ["store.segment.Segment.save", "store.merging.merge"])
def test_a_worker_killed_during_indexing(cluster, local, tmp_path, stage):
    """It dies with a segment written but not reported, which is the worst moment."""
    with new_index(tmp_path / "db", cluster=cluster.address) as index:
        report = kill_during(
            cluster, f"bagofcolors.{stage}", lambda: index.add(local.photos), tmp_path / "in"
        )
        assert report == local.report and index.check() == []
        assert answers(index, QUERIES) == local.answers
        assert sum(map(len, segments_of(index.path))) == 60
        assert cataloged_files(index.path) == segment_files(index.path)


def test_a_worker_killed_during_a_search(cluster, local, tmp_path):
    with Index.open(local.db, cluster=cluster.address) as index:
        target = "bagofcolors.scoring.shortlist.score_batch"
        assert kill_during(cluster, target, lambda: answers(index, QUERIES), tmp_path / "in") == local.answers


def blind_to(name):
    return lambda real: lambda path, *rest: name not in os.fsdecode(path) and real(path, *rest)


@pytest.mark.parametrize(
    ("target", "replace", "cause", "searching"),
    [
        ("bagofcolors.core.version.__version__", lambda _: "0.0", "has bagofcolors 0.0", True),
        ("os.access", blind_to("default.boc"), "cannot see the index", True),
        ("os.access", lambda _: lambda _path, mode: mode != os.W_OK, "cannot write", False),
        ("bagofcolors.cluster.worker.has_content", blind_to("photos"), "cannot see the photos", False),
        ("bagofcolors.cluster.worker.reading_extras", lambda _: frozenset, "lacks an extra", False),
    ],
    ids=["version", "index", "read-only", "photos", "extra"],
)
def test_an_unfit_worker_is_named(cluster, local, boc, target, replace, cause, searching):
    boc("index", local.photos / "0.png", "--model", TINY_MODEL)
    address = next(iter(cluster.workers))
    with patched(cluster, [address], target, replace):
        for command in [["index", local.photos], ["search", "--colors", "red"]][: 1 + searching]:
            refused = boc(*command, "--cluster", cluster.address)
            assert refused.code == 1 and cause in refused.err and address in refused.err
    assert boc("info", "--json").records[0]["images"] == 1


def test_a_worker_s_full_disk_is_not_blamed_on_the_scheduler(cluster, local, tmp_path):
    def full(*_):
        raise OSError(28, "No space left on device")

    with (
        patched(cluster, list(cluster.workers), "bagofcolors.core.arrayfile.write", lambda _: full),
        new_index(tmp_path / "db", cluster=cluster.client) as index,
        pytest.raises(BocError, match="No space left"),
    ):
        index.add(local.photos)


def test_losing_every_worker_and_then_the_scheduler(doomed_cluster, local, tmp_path, monkeypatch):
    cluster = doomed_cluster
    monkeypatch.setattr(connection, "PATIENCE", 1)
    monkeypatch.setattr(pool, "IDLE_PATIENCE", 0)
    with new_index(tmp_path / "db", cluster=cluster.address) as index:
        with pytest.raises(BocError, match="has no workers"):
            index.add(
                local.photos,
                progress=lambda stage, done, _: stage == "Indexing" and done and cluster.scale(0),
            )
        assert index.check() == []
        for use in (index.add, lambda: index.search_colors("red")):
            with pytest.raises(BocError, match="has no workers"):
                use()
        cluster.scale(1)
        with pytest.raises(BocError, match="Cannot reach"):
            index.add(progress=lambda stage, *_: stage == "Indexing" and cluster.scheduler.kill())
        with pytest.raises(BocError, match="Cannot reach"):
            index.search_colors("red")


def test_an_unreachable_scheduler_makes_no_index(local, boc, tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        refused = boc("index", local.photos, "--cluster", address)
    assert refused.code == 1 and f"Cannot reach a Dask scheduler at {address}" in refused.err
    assert not (tmp_path / "default.boc").exists()


@pytest.mark.parametrize("address", ["", "tcp://127.0.0.1:port", "nonsense://127.0.0.1:1", 8786])
def test_what_is_no_address_is_refused(local, address):
    with pytest.raises(UsageError, match="address"):
        Index.open(local.db, cluster=address)


def test_without_the_extra(local, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(MissingExtraError, match=r"bagofcolors\[cluster\]"):
        Index.open(local.db, cluster="")


def test_a_channel_from_outside_is_added_merged_filtered_and_searched(cluster, local, tmp_path, toy_channel):
    def build(db, **options):
        with new_index(db, **options) as index:
            index.add(local.photos / "copies")
            index.add_images([("a", picture(70), {"stock": "yes"})])
            index.add_channel(toy_channel)
            index.add(local.photos)
            index.annotate({item: {"stock": "yes"} for item in index.items()[::3]})
            assert index.info().channels[toy_channel] == 63 and index.check() == []
            asked = [{"method": toy_channel}, {"method": toy_channel, "where": {"stock": "yes"}}, {}]
            hits = [index.search(picture(33), 20, **options) for options in asked]
            return hits, list(index.neighbors(2, where={"stock": "yes"}))

    assert build(tmp_path / "remote", cluster=cluster.address) == build(tmp_path / "here")


def test_a_video_gets_the_same_frames_as_on_one_machine(cluster, tmp_path):
    pytest.importorskip("av")
    from tests.films import shots, write_film

    write_film(film := tmp_path / "film.mp4", shots(*((seed, 9) for seed in range(5)), rate=2), rate=2)
    with new_index(tmp_path / "here") as here, new_index(tmp_path / "there", cluster=cluster.client) as there:
        assert there.add(film, videos=True) == here.add(film, videos=True) and there.check() == []
        assert answers(there, [3]) == answers(here, [3])

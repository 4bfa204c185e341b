"""Run `boc index` many times, each with a mishap at a chosen line of a chosen stage.

A program of its own, which loads everything once and forks for each run. It reads JSON lines (the
arguments, an index to warm up on, and then one trial each) and prints what became of each run.
"""

import io
import json
import os
import resource
import signal
import sys
import threading
import traceback
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import bagofcolors
from bagofcolors.cli import building
from bagofcolors.cli.app import run
from bagofcolors.store import merging

PACKAGE = Path(bagofcolors.__file__).parent
WATCHED = tuple(str(PACKAGE / name) for name in ("store", "indexing", "core/arrayfile.py"))
STAGES = {
    "IndexFolder.create": "create",
    "Refresh.changes": "walk",
    "Segment.save": "segment",
    "merge": "merge",
}


def stage_of(frame):
    while frame:
        name = frame.f_code.co_qualname
        if name == "Pipeline._described" and frame.f_locals["self"].catalog.connection.in_transaction:
            return "commit"
        if name == "Compactor._merged":
            committing = frame.f_locals["self"]._catalog.connection.in_transaction
            return "merge commit" if committing else "after merge"
        if name in STAGES:
            return STAGES[name]
        frame = frame.f_back
    return "between"


def strike(mishap, db, spare):
    if mishap == "full disk":
        # From now on the system refuses writes. With bytes to spare, the log gets part of a commit.
        log = db / "catalog.sqlite-wal"
        limit = spare and spare + (log.stat().st_size if log.exists() else 0)
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    else:
        os.kill(os.getpid(), getattr(signal, mishap))


def child(pipe, arguments, db, mishap=None, stage=None, line=None, spare=0):
    lines = Counter()

    def tell(**facts):
        os.write(pipe, json.dumps(facts).encode() + b"\n")

    def trace(frame, event, _argument):
        if not frame.f_code.co_filename.startswith(WATCHED):
            return None
        if event == "line":
            lines[now := stage_of(frame)] += 1
            if (now, lines[now]) == (stage, line):
                tell(struck=True)
                strike(mishap, Path(db), spare)
        return trace

    @contextmanager
    def progress_bar():
        yield lambda stage, done, _total: stage == "Indexing" and tell(committed=done)

    building.progress_bar = progress_bar
    sys.stdout = sys.stderr = printed = io.StringIO()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.settrace(trace)
    sys.settrace(trace)
    code = run(["index", *arguments, "--db", db, "--workers", "1"])
    sys.settrace(None)
    tell(lines=lines, printed=printed.getvalue())
    return code


def attempt(arguments, trial):
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        code = 99
        try:
            code = child(writing, arguments, **trial)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(code)
    os.close(writing)
    outcome = {"struck": False, "committed": 0}
    with open(reading) as pipe:
        for line in pipe:
            outcome |= json.loads(line)
    return outcome | {"code": os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])}


if __name__ == "__main__":
    merging.FAN_IN = 3  # many merges from few photos
    arguments = json.loads(input())
    run(["index", *arguments, "--db", json.loads(input()), "--json"])  # loads the kernels
    for line in sys.stdin:
        print(json.dumps(attempt(arguments, json.loads(line))), flush=True)

"""A child that is forked while another thread loads code for the library can load the same."""

import subprocess
import sys

import pytest

pytestmark = [pytest.mark.skipif(sys.platform != "linux", reason="forks"), pytest.mark.slow]

FORK = """
import os, signal, sys, threading

thread = threading.Thread(target=work)
thread.start()
assert begun.wait(60)
if (child := os.fork()) == 0:
    signal.alarm(60)
    other = threading.Thread(target=work)
    other.start()
    other.join()
    work()
    os._exit(0)
status = os.waitpid(child, 0)[1]
thread.join()
work()
sys.exit(os.waitstatus_to_exitcode(status))
"""

IMPORTING = """
import sys, threading, time
import bagofcolors

begun = threading.Event()

class Watcher:
    def find_spec(self, name, *_):
        if name == "numpy":
            begun.set()

sys.meta_path.insert(0, Watcher())

def work():
    assert bagofcolors.Index
"""

COMPILING = """
import threading
from numba.core import event
import bagofcolors, numpy as np

begun = threading.Event()

class Listener(event.Listener):
    def on_start(self, _): begun.set()
    def on_end(self, _): pass

event.register("numba:compile", Listener())

def work():
    palette = bagofcolors.Model.load().palette
    assert bagofcolors.color_histogram(np.zeros((64, 64, 3), np.uint8), palette).sum()
"""


@pytest.mark.parametrize("loading", [IMPORTING, COMPILING], ids=["importing", "compiling"])
def test_a_fork_waits_for_code_that_is_being_loaded(loading, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    script = loading + FORK
    assert subprocess.run([sys.executable, "-W", "ignore", "-c", script], timeout=240).returncode == 0

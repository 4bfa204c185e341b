import os
import signal
import sys
import time
from contextlib import ExitStack
from functools import partial

import pytest

from bagofcolors.core import processes
from bagofcolors.core.processes import HelperError, Helpers, helpers_for_cores


@pytest.fixture(autouse=True)
def one_helper(monkeypatch):
    monkeypatch.setattr(processes, "cores", lambda: 2)
    monkeypatch.setattr(processes, "MOST_HELPERS", 1)


def until_a_helper_answers(helpers):
    deadline = time.monotonic() + 120
    while (worker := helpers.call(os.getpid)) == os.getpid():
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return worker


def test_a_helper_outlives_an_error_and_what_it_prints_and_ends_with_its_block():
    with helpers_for_cores(taken=1) as (helper,):
        worker = helper.call(os.getpid)
        with pytest.raises(HelperError):
            helper.call(partial(int, "no number"))
        assert helper.call(partial(os.write, 1, b"noise")) == 5
        assert helper.call(os.getpid) == worker != os.getpid()
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_the_caller_meets_an_error_itself_and_goes_on_without_a_helper_that_died():
    with ExitStack() as stack:
        helpers = Helpers(stack)
        assert helpers.call(os.getpid) == os.getpid()
        helpers.start(int)
        worker = until_a_helper_answers(helpers)
        with pytest.raises(ValueError, match="no number"):
            helpers.call(partial(int, "no number"))
        os.kill(worker, signal.SIGKILL)
        assert [helpers.call(os.getpid, lambda: "here") for _ in range(3)] == ["here"] * 3


def test_there_is_none_where_python_cannot_be_started(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))
    with helpers_for_cores(taken=1) as started:
        assert started == []

"""A real Dask cluster on this machine's loopback address, for the benchmark and the tests."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
# With no nanny, a worker that is killed stays dead.
WORKER = ["--nthreads", "1", "--no-nanny", "--memory-limit", "0"]


class Loopback(ExitStack):
    """Has an `address`, a `client`, the `scheduler`'s process, and the `workers`' processes by address."""

    def __enter__(self):
        from distributed import Client

        with ExitStack() as undo:
            undo.push(self)
            self._home = Path(self.enter_context(tempfile.TemporaryDirectory()))
            self.workers = {}
            notice = self._home / "scheduler.json"
            self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", notice)
            self._await(
                lambda: notice.exists() and notice.read_text().rstrip().endswith("}"), [self.scheduler]
            )
            self.address = json.loads(notice.read_text())["address"]
            self.client = self.enter_context(Client(self.address, set_as_default=False))
            undo.pop_all()
        return self

    def scale(self, count):
        while len(self.workers) > count:
            self.kill(next(iter(self.workers)))
        arguments = "worker", self.address, *WORKER, "--local-directory", self._home
        new = [self._start(*arguments) for _ in range(count - len(self.workers))]
        self._await(lambda: len(self.client.nthreads()) == count, new)
        if new:
            processes = {process.pid: process for process in [*new, *self.workers.values()]}
            self.workers = {address: processes[pid] for address, pid in self.client.run(os.getpid).items()}

    def kill(self, address):
        self.workers.pop(address).kill()
        self._await(lambda: address not in self.client.nthreads(), [self.scheduler])

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # as a nanny would set it
        with (self._home / "log").open("a") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, env=environment)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def _await(self, condition, processes):
        deadline = time.monotonic() + 120
        while not condition():
            if time.monotonic() > deadline or any(process.poll() is not None for process in processes):
                raise RuntimeError(f"Dask did not get ready:\n{(self._home / 'log').read_text()}")
            time.sleep(0.05)

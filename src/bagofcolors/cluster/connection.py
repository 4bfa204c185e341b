"""The Dask client: reaching the scheduler, vetting the workers, and explaining what fails."""

import pkgutil
import threading
import time
from collections.abc import Collection, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager
from typing import Any

from bagofcolors.cluster import worker
from bagofcolors.core.errors import BocError, UsageError
from bagofcolors.core.version import __version__

PATIENCE = 5.0  # seconds, for the scheduler to answer and for a first worker to join
REPLY_PATIENCE = 60.0  # a worker's first reply waits for its imports
POLL = 0.25
_VERSION = "bagofcolors.core.version:__version__"


class Scheduler:
    def __init__(self, address_or_client: Any) -> None:
        import distributed

        self._owned = isinstance(address_or_client, str)
        self._connecting = threading.Lock()
        self._client: Any = None if self._owned else address_or_client
        if self._owned and address_or_client.strip():
            self.address = address_or_client.strip()
        elif isinstance(address_or_client, distributed.Client) and not address_or_client.asynchronous:
            self.address = getattr(address_or_client.scheduler, "address", "a closed client")
        else:
            raise UsageError(
                "A cluster is a scheduler's address, such as tcp://10.0.0.1:8786, or a synchronous Dask "
                f"client, not {address_or_client!r}."
            )
        try:
            self._require_scheduler()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._owned and self._client:
            self._client.close()

    def present(self) -> dict[str, int]:
        """The workers' addresses, with their numbers of threads."""
        with self._talking() as client:
            return dict(client.nthreads(callback_timeout=REPLY_PATIENCE))

    def threads(self) -> dict[str, int]:
        """As `present`, but there is at least one."""
        deadline = time.monotonic() + PATIENCE
        while not (present := self.present()):
            if time.monotonic() > deadline:
                raise self.no_workers()
            time.sleep(POLL)
        return present

    def no_workers(self) -> BocError:
        return BocError(
            f"The Dask scheduler at {self.address} has no workers; start some with `dask worker`, "
            "and run the command again."
        )

    def require(self, needs: worker.Needs, addresses: Collection[str]) -> None:
        """Ask each worker at once, rather than find out from whichever task happens to reach it."""
        # By a function of the standard library, which even a worker without this package can run.
        for address, theirs in self._ask(addresses, pkgutil.resolve_name, _VERSION).items():
            _require_version(f"The worker {address}", theirs)
        for address, lacking in self._ask(addresses, worker.lack, needs).items():
            if isinstance(lacking, Exception):
                raise BocError(f"The worker {address} cannot run bagofcolors ({lacking}); install it again.")
            if lacking:
                raise BocError(f"The worker {address} {lacking}.")

    def submit(self, packed: bytes, address: str | None = None) -> Future[bytes]:
        """Run what `worker.pack` made, anywhere or at one address. `result` reads the future."""
        with self._talking() as client:
            executor = client.get_executor(pure=False, workers=[address] if address else None)
            future: Future[bytes] = executor.submit(worker.run, __version__, packed)
            return future

    def result(self, future: Future[bytes]) -> Any:
        from distributed import KilledWorker

        try:
            outcome = future.result()
        except KilledWorker as error:
            raise BocError(
                f"One task ended several workers of {self.address}; see their logs, and give them more "
                "memory or --memory-limit 0."
            ) from error
        except (CancelledError, OSError) as error:
            raise self._unreachable() from error
        return worker.unpack(outcome)

    def _require_scheduler(self) -> None:
        """It unpickles the name of each task's function, so it needs the package too."""
        with self._talking() as client:
            try:
                theirs = client.run_on_scheduler(pkgutil.resolve_name, _VERSION)
            except ImportError as error:
                theirs = error
        _require_version(f"The Dask scheduler at {self.address}", theirs)

    def _ask(self, addresses: Collection[str], function: Any, argument: object) -> dict[str, Any]:
        """Each worker's answer or exception. One that has just died does not count."""
        with self._talking() as client:
            answers = client.run(function, argument, workers=list(addresses), on_error="return")
        return {address: answer for address, answer in answers.items() if not isinstance(answer, OSError)}

    @contextmanager
    def _talking(self) -> Iterator[Any]:
        """A running client. Our own is made anew if it was lost, so a server outlives the scheduler."""
        try:
            with self._connecting:
                if self._owned and (not self._client or self._client.status != "running"):
                    self._connect()
                client = self._client
            if client.status != "running":
                raise self._unreachable()
            yield client
        except BocError:
            raise
        except Exception as error:
            # A client that loses its scheduler during a call fails in many ways.
            if (
                isinstance(error, OSError | CancelledError)
                or getattr(self._client, "status", "") != "running"
            ):
                raise self._unreachable() from error
            raise

    def _connect(self) -> None:
        from distributed import Client

        self.close()
        self._client = None
        # In two steps, so that one that fails can be closed: collected later, it would stall the next one.
        client: Any = object.__new__(Client)
        try:
            with ExitStack() as undo:
                undo.callback(client.close)
                client.__init__(self.address, timeout=PATIENCE, set_as_default=False)
                undo.pop_all()
            self._client = client
        except (ValueError, TypeError) as error:
            raise UsageError(
                f"Cannot use {self.address} as a cluster ({error}); give an address such as "
                "tcp://10.0.0.1:8786."
            ) from error

    def _unreachable(self) -> BocError:
        return BocError(
            f"Cannot reach a Dask scheduler at {self.address}; check the address and that `dask scheduler` "
            "is running, and run the command again."
        )


def _require_version(who: str, theirs: object) -> None:
    if isinstance(theirs, Exception):
        raise BocError(f"{who} cannot import bagofcolors ({theirs}); install version {__version__} there.")
    if theirs != __version__:
        raise worker.other_version(who, theirs, __version__)

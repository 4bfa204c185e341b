"""A failure that ends a run, and what the run had done by then."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bagofcolors.core.errors import BocError
from bagofcolors.core.results import Cleanup


class StoppedError(BocError):
    """The run could not go on. `cleanup` holds the moves that it made."""

    def __init__(self, message: str, cleanup: Cleanup | None = None) -> None:
        super().__init__(message)
        self.cleanup = cleanup or Cleanup()


@contextmanager
def stopping(folder: Path, cleanup: Cleanup) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoppedError(
            f"Cannot use {folder} ({error.strerror or error}); no file is lost, so check the disk's space "
            "and permissions and run the command again.",
            cleanup,
        ) from error
    except BocError as error:
        if isinstance(error, StoppedError) or not cleanup.moves:
            raise
        raise StoppedError(str(error), cleanup) from error

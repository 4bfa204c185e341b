"""Fetching a model's files into the Hugging Face cache, which other programs share."""

import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors
from tqdm import tqdm

from bagofcolors.core.threads import Progress
from bagofcolors.semantic.architecture import CONFIG, FILES, WEIGHTS, Unsupported, read_architecture
from bagofcolors.semantic.source import ModelError, ModelSource, checksums, digest_of

PATIENCE = 15  # seconds for the hub to begin an answer
log = logging.getLogger(__name__)


def fetch(name: str, expected: ModelSource | None, progress: Progress) -> tuple[ModelSource, Path]:
    """The expected revision, or else the latest, and its folder. Sound files in the cache need no network."""
    cached = None
    try:
        commit = (expected and expected.revision) or _latest(name)
        cached = _cached(name, commit)
        if cached and (source := _checked(name, cached, expected, _cached_tag(cached / WEIGHTS))):
            return source, cached
        folder, checksum = _download(name, commit, progress, anew=cached is not None)
    except Unsupported:
        raise
    except Exception as error:  # the client lets through the errors of whichever HTTP library it has
        raise _explained(name, error, damaged=cached is not None) from error
    if not (source := _checked(name, folder, expected, checksum)):
        raise ModelError(f"The download of {name} is damaged; try again to fetch it anew.")
    return source, folder


def _latest(name: str) -> str:
    cached = _cached(name, None)
    return cached.name if cached else str(_describe(name, CONFIG, None).commit_hash)


def _describe(name: str, file: str, commit: str | None) -> Any:
    try:
        return hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=commit), timeout=PATIENCE)
    except errors.EntryNotFoundError:
        raise Unsupported(f"it has no {file}") from None


def _cached(name: str, revision: str | None) -> Path | None:
    paths = [hub.try_to_load_from_cache(name, file, revision=revision) for file in FILES]
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def _cached_tag(file: Path) -> str:
    """A snapshot links to a blob that is named by its tag. That blob may link on, to one named by Xet."""
    return file.readlink().name if file.is_symlink() else ""


def _checked(name: str, folder: Path, expected: ModelSource | None, tag: str) -> ModelSource | None:
    """None if damaged. The hub's tag for a large file is its SHA-256."""
    sums = checksums(folder)
    source = ModelSource(name, folder.name, digest_of(sums))
    if expected:
        return source if source.digest == expected.digest else None
    return None if re.fullmatch("[0-9a-f]{64}", tag) and tag != sums[WEIGHTS] else source


def _download(name: str, commit: str, progress: Progress, anew: bool) -> tuple[Path, str]:
    """The folder, and the hub's tag for the weights."""

    def download(file: str, shown: type, anew: bool) -> Path:
        return Path(hub.hf_hub_download(name, file, revision=commit, force_download=anew, tqdm_class=shown))

    _describe(name, CONFIG, commit)  # fails at once where a download would try again and again
    folder = download(CONFIG, _bar(lambda _: None), anew=True).parent
    read_architecture(folder)  # before the large file
    described = {file: _describe(name, file, commit) for file in FILES}
    size = sum(each.size or 0 for each in described.values())
    log.warning("Downloading the model %s, %s MB. This is needed only once.", name, f"{_megabytes(size):,}")
    done = 0

    def show(arrived: int) -> None:
        progress("Downloading the model (MB)", _megabytes(min(done + arrived, size)), _megabytes(size))

    for file in FILES:
        if file != CONFIG:
            download(file, _bar(show), anew)
        done += described[file].size or 0
    show(0)
    return folder, described[WEIGHTS].etag or ""


def _bar(show: Callable[[int], None]) -> type:
    """A class of bars for one file, which draw nothing and show the furthest one's bytes.

    With Xet the client counts the file twice: in a bar as it arrives, and in another as it is written.
    """
    furthest = 0

    class Bar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # or it leaves a thread running

        def __init__(self, *_: Any, initial: int = 0, **__: Any) -> None:
            super().__init__(disable=True)
            self.counted = initial

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.counted += int(n or 0)
            show(furthest := max(furthest, self.counted))

    return Bar


def _megabytes(size: int) -> int:
    return -(-size // 10**6)


def _explained(name: str, error: Exception, damaged: bool) -> ModelError:
    if isinstance(error, errors.GatedRepoError):
        return ModelError(f"The model {name} is gated; accept its terms on Hugging Face and set HF_TOKEN.")
    if isinstance(error, errors.RepositoryNotFoundError | errors.RevisionNotFoundError):
        return ModelError(
            f"There is no folder {name}, and no such model on Hugging Face; check its spelling."
        )
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        return ModelError(
            f"Hugging Face refused the model {name} (HTTP {status}); check its name, or try later."
        )
    if isinstance(error, OSError) and error.errno and not isinstance(error, ConnectionError | TimeoutError):
        return ModelError(
            f"The model {name} cannot be saved in {hub.constants.HF_HUB_CACHE} ({error.strerror})."
        )
    state = "is damaged in the cache, and cannot be downloaded again" if damaged else "cannot be downloaded"
    return ModelError(f"The model {name} {state}; check the network and try again.")

"""Prepared models in the user's cache, which anyone may delete: what is missing or damaged is made again.

A model is prepared in a folder of another name, which is renamed when it is whole. One process at a time
does so, and the system frees its lock if it dies.
"""

import json
import logging
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import platformdirs

from bagofcolors.core.threads import Progress, silent
from bagofcolors.semantic.architecture import (
    FILES,
    PREPROCESSING,
    VOCABULARY,
    WEIGHTS,
    Unsupported,
    read_architecture,
)
from bagofcolors.semantic.source import DEFAULT, ModelError, ModelSource, checksums, digest_of, require_extra
from bagofcolors.semantic.tokens import Tokenizer

RECIPE = 2  # raised when the towers are built another way, so that they are prepared again
TOWERS = "picture", "text"
MANIFEST, PARTIAL = "manifest.json", "partial"
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
CHUNK = 1 << 20
log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return platformdirs.user_cache_path("bagofcolors", appauthor=False) / "models"


def choose(choice: str | os.PathLike[str] | None, progress: Progress = silent) -> ModelSource:
    """Prepare the model that a user named, by a folder or by its name on the hub; with None, the default."""
    require_extra()
    name = DEFAULT.name if choice is None else os.fspath(choice)
    if choice is not None and name and os.path.isdir(folder := os.path.expanduser(name)):
        with _explained(name):
            source = _in_folder(Path(folder).resolve())
    elif not HUB_NAME.fullmatch(name) or ".." in name or "--" in name:
        raise ModelError(f"The model {name!r} is neither a folder nor a name such as {DEFAULT.name}.")
    else:
        source = DEFAULT if name == DEFAULT.name else _known(name) or _first_fetch(name, progress)
    prepared(source, TOWERS, progress)
    return source


def prepared(source: ModelSource, towers: Iterable[str], progress: Progress = silent) -> Path:
    """The folder of a model in which those towers are sound."""
    require_extra()
    folder = _folder_of(source)
    if not _is_sound(folder, towers):
        with _explained(source.name), _turn():
            if not _is_sound(folder, towers):  # another process may have made it meanwhile
                _prepare(source, _originals(source, progress), progress)
    return folder


def _folder_of(source: ModelSource) -> Path:
    return cache_folder() / f"{source.digest}-{RECIPE}"


def _known(name: str) -> ModelSource | None:
    """A name stays pinned to the revision that was first fetched."""
    try:
        return ModelSource(*json.loads(_pin(name).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _pin(name: str) -> Path:
    return cache_folder() / f"{name.replace('/', '--')}.json"


def _first_fetch(name: str, progress: Progress) -> ModelSource:
    from bagofcolors.semantic.hub import fetch

    with _explained(name), _turn():
        if not (source := _known(name)):
            source, originals = fetch(name, None, progress)
            if not _is_sound(_folder_of(source), TOWERS):
                _prepare(source, originals, progress)
            _pin(name).write_text(json.dumps(source))
    return source


def _in_folder(folder: Path) -> ModelSource:
    for file in FILES:
        if file != PREPROCESSING and not (folder / file).is_file():
            raise Unsupported(f"it has no {file}")
    return ModelSource(str(folder), None, digest_of(checksums(folder)))


def _originals(source: ModelSource, progress: Progress) -> Path:
    if source.revision:
        from bagofcolors.semantic.hub import fetch

        return fetch(source.name, source, progress)[1]
    if digest_of(checksums(Path(source.name))) != source.digest:
        raise ModelError(
            f"The index's model is no longer in {source.name}; put it back, or name a folder that has it "
            "with `boc index --semantic-model`."
        )
    return Path(source.name)


def _prepare(source: ModelSource, originals: Path, progress: Progress) -> None:
    from bagofcolors.semantic.graph import Graph
    from bagofcolors.semantic.towers import Weights, picture_tower, text_tower

    model = read_architecture(originals)
    Tokenizer(originals / VOCABULARY, model)
    size, done = (originals / WEIGHTS).stat().st_size, 0

    def count(read: int) -> None:
        nonlocal done
        done += read
        progress("Preparing the model (%)", round(100 * done / size), 100)

    partial, folder = cache_folder() / PARTIAL, _folder_of(source)
    shutil.rmtree(partial, ignore_errors=True)  # left by a process that was killed
    partial.mkdir()
    try:
        for tower, build in zip(TOWERS, (picture_tower, text_tower), strict=True):
            with (partial / f"{tower}.weights").open("wb") as file:
                graph = build(Graph(file), Weights(originals / WEIGHTS, count), model)
            (partial / f"{tower}.onnx").write_bytes(graph)
        for name in FILES:
            if name != WEIGHTS and (originals / name).exists():
                shutil.copyfile(originals / name, partial / name)
        (partial / MANIFEST).write_text(json.dumps({path.name: _crc(path) for path in partial.iterdir()}))
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _is_sound(folder: Path, towers: Iterable[str]) -> bool:
    """Damaged weights would still give vectors, and wrong ones; so each is checked before it is loaded."""
    unused = set(TOWERS) - set(towers)
    try:
        sums: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        return all(_crc(folder / name) == crc for name, crc in sums.items() if Path(name).stem not in unused)
    except (OSError, ValueError, AttributeError):
        return False


def _crc(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK):
            crc = zlib.crc32(chunk, crc)
    return crc


@contextmanager
def _turn() -> Iterator[None]:
    import filelock

    cache_folder().mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(cache_folder() / "prepare.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        log.warning("Waiting for another process that is preparing a model.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except Unsupported as error:
        raise ModelError(f"The model {name} is not a SigLIP that can be run here: {error}.") from error
    except OSError as error:
        where = error.filename or cache_folder()
        raise ModelError(f"The model {name} cannot be prepared ({where}: {error.strerror}).") from error

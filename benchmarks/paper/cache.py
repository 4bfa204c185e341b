"""What is slow to compute, kept in the product's own file formats."""

import hashlib
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

import bagofcolors
from bagofcolors import Model, __version__
from bagofcolors.core import arrayfile
from bagofcolors.core.arrays import Array
from bagofcolors.features.description import Description
from bagofcolors.ranking.corpus import Corpus, segment_of
from bagofcolors.store.layer import record_of
from bagofcolors.store.segment import OWN, Segment
from bagofcolors.store.snapshot import Part, Snapshot
from bagofcolors.store.tables.segments import ChannelRecord, SegmentRecord


class Cache:
    """Files are named by a hash of all their inputs but the code, most edits to which change nothing."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        stamp, code = folder / "code", _extraction_code()
        if not stamp.exists():
            stamp.write_text(code)
        elif stamp.read_text() != code:
            print(
                f"The extraction code has changed; if its output has too, delete {folder}.", file=sys.stderr
            )

    def path(self, kind: str, *inputs: object) -> Path:
        name = hashlib.sha256(repr((__version__, inputs)).encode()).hexdigest()[:20]
        return self.folder / f"{name}.{kind}"

    def arrays(self, inputs: tuple, compute: Callable[[], Mapping[str, Array]]) -> Mapping[str, Array]:
        if not (path := self.path("arrays", *inputs)).exists():
            arrayfile.write(path, {}, compute())
        return arrayfile.ArrayFile(path).arrays

    def model(self, inputs: tuple, learn: Callable[[], Model]) -> Model:
        if not (path := self.path("model", *inputs)).exists():
            learn().save(path)
        return Model.load(path)

    def segment(self, inputs: tuple, model: Model, build: Callable[[], Segment]) -> Segment:
        if not (path := self.path("segment", *inputs, model.id)).exists():
            save(build(), path)
        return reopen(path, model)


def save(segment: Segment, path: Path) -> None:
    """As a bundle: one file with every channel."""
    layers = {OWN: segment.images} | {name: own[0] for name, own in segment.layers.items()}
    arrayfile.write(
        path, {}, {f"{c}.{name}": a for c, one in layers.items() for name, a in one.arrays.items()}
    )


def reopen(path: Path, model: Model) -> Segment:
    """Only the descriptions are trusted: what a search derives from them is made by today's code."""
    rows = len(arrayfile.ArrayFile(path).arrays[f"{OWN}.digests"])
    saved = Segment.open(path.parent, SegmentRecord(0, record_of(path, rows), ()))
    return segment_of(
        [*map(saved.digest, range(rows))], descriptions(saved, model), model, "local" in saved.layers
    )


def snapshot_of(segments: Sequence[Segment], model: Model) -> Snapshot:
    parts = {n: Part(n, segment, np.ones(len(segment), np.bool_)) for n, segment in enumerate(segments)}
    return Snapshot(model, parts, {name: ChannelRecord(name, "", {}) for name in sorted(segments[0].layers)})


def descriptions(segment: Segment, model: Model) -> list[Description]:
    corpus = Corpus(snapshot_of([segment], model))
    return list(map(corpus.description, corpus.refs()))


def _extraction_code() -> str:
    package = Path(bagofcolors.__file__).parent
    files = sorted(file for part in ("features", "images") for file in (package / part).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()

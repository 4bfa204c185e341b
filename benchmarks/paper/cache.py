"""What is slow to compute, kept in the product's own file formats."""

import hashlib
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import bagofcolors
from bagofcolors import Model, __version__, arrayfile
from bagofcolors.arrays import Array
from bagofcolors.store.segment import Segment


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
            build().save(path)
        return reopen(path, model)


def reopen(path: Path, model: Model) -> Segment:
    """Only the descriptions are trusted: what a search derives from them is made by today's code."""
    saved = Segment.open(path)
    rows = range(len(saved))
    return Segment.of([*map(saved.digest, rows)], [*map(saved.description, rows)], model, bool(saved.words))


def _extraction_code() -> str:
    package = Path(bagofcolors.__file__).parent
    files = sorted(file for part in ("features", "images") for file in (package / part).rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()

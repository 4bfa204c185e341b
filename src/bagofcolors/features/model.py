"""Everything that was learned, and its file."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Self

from bagofcolors.core import arrayfile
from bagofcolors.core.arrays import Array, Floats
from bagofcolors.core.errors import BocError, DamagedError
from bagofcolors.core.lazy import lazy
from bagofcolors.core.options import Settings, Weighting
from bagofcolors.features.palette import Palette
from bagofcolors.features.weighting import color_signature

MODEL_VERSION = 1
BUDGET_SETTINGS = "area", "keypoints", "contrast"  # which keypoints are found, but not what their words mean
DEFAULT_MODEL = Path(__file__).with_name("default.model")


class Model:
    """Extraction settings, a palette and (unless it is colour-only) a vocabulary with its embedding."""

    def __init__(self, settings: Settings, arrays: Mapping[str, Array]) -> None:
        self.settings = settings
        # As written in the file, so that a setting added in a later version leaves old models' ids alone.
        self._recorded = asdict(settings)
        self.arrays = dict(arrays)
        self.palette = Palette(arrays["palette"], arrays["table"])

    @classmethod
    def load(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """Read a model file; with no path, the model that comes with the package."""
        path = DEFAULT_MODEL if path is None else Path(path).expanduser()
        try:
            file = arrayfile.ArrayFile(path)
            file.verify()
        except OSError as error:
            raise BocError(
                f"Cannot read the model {path} ({error.strerror}); `boc train` makes one."
            ) from error
        except DamagedError as error:
            raise DamagedError(f"The model {error}; restore it, or make one with `boc train`.") from error
        if "model_version" not in file.meta:
            raise BocError(f"{path} is not a model; `boc train` makes one.")
        if (version := file.meta["model_version"]) > MODEL_VERSION:
            raise BocError(f"The model {path} has the newer format {version}; upgrade bagofcolors.")
        settings = file.meta["settings"]
        # Copied, so that a file overwritten in place cannot change under a running kernel.
        arrays = {name: array.copy() for name, array in file.arrays.items()}
        model = cls(Settings(**settings | {"weighting": Weighting(**settings["weighting"])}), arrays)
        model._recorded = settings
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        meta = {"model_version": MODEL_VERSION, "settings": self._recorded}
        arrayfile.write(Path(path).expanduser(), meta, self.arrays)

    @lazy
    def id(self) -> str:
        """A hash of the settings and matrices: signatures compare only under the same one."""
        return self._hash(self._recorded)

    @lazy
    def vocabulary_id(self) -> str:
        """The same without the budget of extraction: words and bits compare under the same one."""
        return self._hash(
            {name: value for name, value in self._recorded.items() if name not in BUDGET_SETTINGS}
        )

    def _hash(self, settings: Mapping[str, object]) -> str:
        digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode())
        for name in sorted(self.arrays):
            digest.update(self.arrays[name].ravel().data)
        return digest.hexdigest()[:16]

    def weigh(self, counts: Array, weighting: Weighting | None = None) -> Floats:
        """Global signatures from (..., colours) counts, with this model's idf."""
        return color_signature(counts, weighting or self.settings.weighting, self.arrays["color_idf"])

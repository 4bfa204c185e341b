"""Search your own pictures by photo, crop or colour, and find duplicates.

The names here are the public interface; every module below is private. They are imported on first
use, so that `boc --help` loads neither NumPy nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bagofcolors.core import forks  # noqa: F401  Its hooks must be there before any deferred import.
from bagofcolors.core.errors import (
    BocError,
    BusyError,
    DamagedError,
    ImageError,
    MissingExtraError,
    NoIndexError,
    NotAnImageError,
    UsageError,
)
from bagofcolors.core.options import Method, Metric, Settings, Voting, Weighting
from bagofcolors.core.results import (
    Annotation,
    Audit,
    Cleanup,
    Decision,
    Evaluation,
    FolderSummary,
    Group,
    HeldFolder,
    Hit,
    Holding,
    Info,
    Item,
    Kind,
    Match,
    Member,
    Move,
    Notice,
    Pair,
    Repeat,
    Report,
    Swatch,
)
from bagofcolors.core.threads import Progress
from bagofcolors.core.version import __version__
from bagofcolors.facade.precompiling import compiling_ahead

if TYPE_CHECKING:
    from bagofcolors.cleaning.stopping import StoppedError
    from bagofcolors.evaluation.run import evaluate
    from bagofcolors.facade.cleaning import undo_clean
    from bagofcolors.facade.index import Index
    from bagofcolors.facade.photos import palette, picture_files, train
    from bagofcolors.facade.pictures import Comparison, Preview, Tint
    from bagofcolors.features.distances import color_distance
    from bagofcolors.features.extraction import local_signature
    from bagofcolors.features.histogram import color_histogram
    from bagofcolors.features.model import Model
    from bagofcolors.features.palette import Palette, learn_palette
    from bagofcolors.features.weighting import color_idf, color_signature
    from bagofcolors.files.copying import copy_files

_HOMES = {
    "Comparison": "facade.pictures",
    "Index": "facade.index",
    "Model": "features.model",
    "Palette": "features.palette",
    "Preview": "facade.pictures",
    "StoppedError": "cleaning.stopping",
    "Tint": "facade.pictures",
    "color_distance": "features.distances",
    "color_histogram": "features.histogram",
    "color_idf": "features.weighting",
    "color_signature": "features.weighting",
    "copy_files": "files.copying",
    "evaluate": "evaluation.run",
    "learn_palette": "features.palette",
    "local_signature": "features.extraction",
    "palette": "facade.photos",
    "picture_files": "facade.photos",
    "train": "facade.photos",
    "undo_clean": "facade.cleaning",
}

__all__ = [
    "Annotation",
    "Audit",
    "BocError",
    "BusyError",
    "Cleanup",
    "Comparison",
    "DamagedError",
    "Decision",
    "Evaluation",
    "FolderSummary",
    "Group",
    "HeldFolder",
    "Hit",
    "Holding",
    "ImageError",
    "Index",
    "Info",
    "Item",
    "Kind",
    "Match",
    "Member",
    "Method",
    "Metric",
    "MissingExtraError",
    "Model",
    "Move",
    "NoIndexError",
    "NotAnImageError",
    "Notice",
    "Pair",
    "Palette",
    "Preview",
    "Progress",
    "Repeat",
    "Report",
    "Settings",
    "StoppedError",
    "Swatch",
    "Tint",
    "UsageError",
    "Voting",
    "Weighting",
    "__version__",
    "color_distance",
    "color_histogram",
    "color_idf",
    "color_signature",
    "compiling_ahead",
    "copy_files",
    "evaluate",
    "learn_palette",
    "local_signature",
    "palette",
    "picture_files",
    "train",
    "undo_clean",
]


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

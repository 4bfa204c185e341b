"""What runs in a Dask worker's process."""

import os
import pickle
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bagofcolors.core import version
from bagofcolors.core.arrays import Bytes
from bagofcolors.core.errors import BocError
from bagofcolors.files.walk import has_content
from bagofcolors.indexing.tasks import reading_extras
from bagofcolors.store.segment import Segment
from bagofcolors.store.snapshot import Part
from bagofcolors.store.tables.segments import SegmentRecord

if TYPE_CHECKING:
    from bagofcolors.scoring.shortlist import Question, Shortlist

_mapped: dict[Path, Segment] = {}  # by the path of its own file; names are never used twice
_mapping = threading.Lock()


class Needs(NamedTuple):
    """What a worker must have for its results to be those that the coordinator would get."""

    extras: frozenset[str] = frozenset()
    readable: tuple[str, ...] = ()  # files of the index
    writable: str | None = None
    photos: tuple[str, ...] = ()


class Share(NamedTuple):
    """A Part, as it travels."""

    folder: Path  # of segments
    record: SegmentRecord
    allowed: Bytes | None  # packed; None if every row is

    @property
    def paths(self) -> list[Path]:
        return [self.folder / file.name for file in self.record.files]


def other_version(who: str, theirs: object, ours: str) -> BocError:
    return BocError(f"{who} has bagofcolors {theirs} and this machine {ours}; install the same on all.")


def lack(needs: Needs) -> str | None:
    """The rest of a sentence about this worker, if something is missing."""
    share = "share it with every worker under the same path"
    if extras := sorted(needs.extras and needs.extras - reading_extras()):
        return f"lacks an extra that this machine has; install bagofcolors[{','.join(extras)}] there"
    for path in needs.readable:
        if not os.access(path, os.R_OK):
            return f"cannot see the index at {os.path.dirname(path)}; {share}"
    if needs.writable and not os.access(needs.writable, os.W_OK):
        return f"cannot write to {needs.writable}; give its user permission"
    for path in needs.photos:
        if not os.path.isfile(path) and not has_content(os.fsencode(path)):
            return f"cannot see the photos at {path}; {share}"
    return None


def pack(needs: Needs, task: Callable[..., Any], *arguments: Any) -> bytes:
    """Opaque to Dask, which would otherwise search the arguments for its own keys and take them apart."""
    return pickle.dumps((needs, task, arguments))


def run(wanted_version: str, packed: bytes) -> bytes:
    """Our own failures come back as results, which tells them from Dask's."""
    from distributed import get_worker

    try:
        who = f"The worker {get_worker().address}"
        if version.__version__ != wanted_version:
            raise other_version(who, version.__version__, wanted_version)
        needs, task, arguments = pickle.loads(packed)
        if lacking := lack(needs):
            raise BocError(f"{who} {lacking}.")
        return pickle.dumps(task(*arguments))
    except (BocError, OSError) as error:
        return pickle.dumps(error)


def unpack(outcome: bytes) -> Any:
    result = pickle.loads(outcome)
    if isinstance(result, Exception):
        raise result
    return result


def score(shares: Sequence[Share], questions: Sequence["Question"]) -> tuple[list["Shortlist"], list[int]]:
    """Each question's short list, and the ids of segments whose files are not all there."""
    from bagofcolors.scoring.shortlist import score_batch

    parts, missing = [], []
    for share in shares:
        try:
            segment = _mapped_segment(share)
        except BocError:
            if all(path.exists() for path in share.paths):
                raise
            missing.append(share.record.id)
            continue
        allowed = np.ones(len(segment), np.bool_)
        if share.allowed is not None:
            allowed = np.unpackbits(share.allowed, count=len(segment)).view(np.bool_)
        parts.append(Part(share.record.id, segment, allowed))
    return score_batch(parts, questions), missing


def _mapped_segment(share: Share) -> Segment:
    with _mapping:
        known = _mapped.get(path := share.folder / share.record.file.name)
        if not known or known.record != share.record:
            # A new segment often replaces old ones, whose disk space is held while they are mapped.
            for gone in [old for old in _mapped if not old.exists()]:
                del _mapped[gone]
            _mapped[path] = Segment.open(share.folder, share.record, known)
        return _mapped[path]

"""An index's segments as of one commit."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bagofcolors.core.arrays import Flags, Integers
from bagofcolors.core.parts import FilePart
from bagofcolors.features.model import Model
from bagofcolors.store.filters import Dated, Entry, Filter, Selection
from bagofcolors.store.layer import Layer
from bagofcolors.store.segment import Segment
from bagofcolors.store.tables.segments import ChannelRecord, RowRef

__all__ = ["Part", "RowRef", "Snapshot"]

FILTERS_KEPT = 16
Derived = TypeVar("Derived")


class Part(NamedTuple):
    id: int
    segment: Segment
    allowed: Flags  # the rows that may be found


@dataclass(frozen=True, eq=False)
class Snapshot:
    model: Model
    parts: dict[int, Part]
    channels: Mapping[str, ChannelRecord]
    dates: Mapping[int, Integers] = field(default_factory=dict)  # corrected capture times, by segment
    commit: Hashable = None  # differs for any two states of any index
    _derived: dict[object, Any] = field(default_factory=dict)
    _selected: dict[Filter, list[Part]] = field(default_factory=dict)

    def digest(self, ref: RowRef) -> bytes:
        """For a frame or a page, that of its file."""
        return self.parts[ref[0]].segment.digest(ref[1])

    def size(self, ref: RowRef) -> tuple[int, int]:
        width, height = self.parts[ref[0]].segment.images.arrays["sizes"][ref[1]].tolist()
        return width, height

    def captured(self, segment: int) -> Integers:
        """Each row's time in milliseconds on the camera's clock; 0 if unknown."""
        return self.dates.get(segment, self.parts[segment].segment.images.arrays["captured"])

    def find(self, channel: str, ref: RowRef) -> tuple[Layer, int] | None:
        """The layer of that channel which has the row, and its number there."""
        return self.parts[ref[0]].segment.find(channel, ref[1])

    def part(self, ref: RowRef) -> FilePart | None:
        """Which frame or page of its file the row is; None for a whole picture."""
        return self.parts[ref[0]].segment.part(ref[1])

    def pictures(self) -> list[Part]:
        """The parts, with no rows allowed but whole pictures."""
        return [one._replace(allowed=one.allowed & one.segment.pictures()) for one in self.parts.values()]

    def refs(self) -> Iterator[RowRef]:
        """Of whole pictures, so each has a content of its own."""
        for part in self.pictures():
            for row in np.flatnonzero(part.allowed).tolist():
                yield part.id, row

    def derived(self, make: Callable[..., Derived], *arguments: Hashable) -> Derived:
        """`make(snapshot, *arguments)`, worked out once for this commit."""
        if (make, arguments) not in self._derived:
            self._derived[make, arguments] = make(self, *arguments)
        result: Derived = self._derived[make, arguments]
        return result

    def only(self, refs: list[RowRef]) -> list[Part]:
        """The parts, with no rows allowed but these."""
        return self._restricted(*np.array(refs, np.int64).reshape(-1, 2).T)

    def select(self, selection: Selection) -> list[Part]:
        """The parts, with no rows allowed but those that pass. A filter that was used lately is free."""
        conditions = selection.filter
        if (parts := self._selected.get(conditions)) is None:
            selection.require_folders()
            parts = self._passing(selection) if conditions.names_entries else [*self.parts.values()]
            if conditions.taken:
                outside = {part.id: part.allowed for part in self._restricted(*selection.rows(dated=True))}
                for number, part in enumerate(parts):
                    captured = self.captured(part.id)
                    dated = np.where(captured != 0, conditions.covers(captured), outside.get(part.id, False))
                    parts[number] = part._replace(allowed=part.allowed & dated)
            if len(self._selected) >= FILTERS_KEPT:
                self._selected.clear()
            self._selected[conditions] = parts
        return parts

    def entries(self, selection: Selection, ref: RowRef) -> list[Entry]:
        """Those of that row that pass. Identical files may differ in their dates, as in all else."""
        return [
            one for one in selection.entries(self.digest(ref)) if self.is_in_time(one, ref, selection.filter)
        ]

    def taken(self, entry: Entry, ref: RowRef) -> Dated | None:
        """The file's own date, or else that of its sidecar or name."""
        captured = int(self.captured(ref[0])[ref[1]])
        return (captured, "file") if captured else entry.dated

    def is_in_time(self, entry: Entry, ref: RowRef, conditions: Filter) -> bool:
        if not conditions.taken:
            return True
        taken = self.taken(entry, ref)
        return taken is not None and any(first <= taken[0] <= last for first, last in conditions.taken)

    def _passing(self, selection: Selection) -> list[Part]:
        if (rejected := selection.rejected_rows()) is None:
            return self._restricted(*selection.rows())
        out = {part.id: part.allowed for part in self._restricted(*rejected)}
        parts = (
            one._replace(allowed=one.allowed & ~out.get(one.id, np.False_)) for one in self.parts.values()
        )
        return [part for part in parts if part.allowed.any()]

    def _restricted(self, segments: Integers, rows: Integers) -> list[Part]:
        parts = []
        for part in self.parts.values():
            if len(own := rows[segments == part.id]):
                allowed = np.zeros(len(part.allowed), np.bool_)
                allowed[own] = True
                parts.append(part._replace(allowed=allowed))
        return parts

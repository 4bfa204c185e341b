"""An index's segments as of one commit."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bagofcolors.core.arrays import Flags, Integers
from bagofcolors.features.model import Model
from bagofcolors.store.filters import Filter, Selection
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

    def refs(self) -> Iterator[RowRef]:
        for part in self.parts.values():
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
            parts = (
                self._restricted(*selection.rows()) if conditions.names_entries else [*self.parts.values()]
            )
            if conditions.taken:
                parts = [p._replace(allowed=p.allowed & self.dated(p.id, conditions.taken)) for p in parts]
            if len(self._selected) >= FILTERS_KEPT:
                self._selected.clear()
            self._selected[conditions] = parts
        return parts

    def dated(self, segment: int, period: tuple[int, int], rows: int | slice = slice(None)) -> Flags:
        """Whether those rows were taken in that period."""
        captured = self.captured(segment)[rows]
        return np.asarray((captured != 0) & (captured >= period[0]) & (captured <= period[1]))

    def _restricted(self, segments: Integers, rows: Integers) -> list[Part]:
        parts = []
        for part in self.parts.values():
            if len(own := rows[segments == part.id]):
                allowed = np.zeros(len(part.allowed), np.bool_)
                allowed[own] = True
                parts.append(part._replace(allowed=allowed))
        return parts

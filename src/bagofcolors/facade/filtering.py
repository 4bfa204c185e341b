"""From the arguments that narrow a call to one `Filter`."""

from collections.abc import Iterable

from bagofcolors.facade.base import AnyPath, flatten
from bagofcolors.files import walk
from bagofcolors.indexing.given import image_ids
from bagofcolors.store import conditions
from bagofcolors.store.catalog import ImageId
from bagofcolors.store.filters import Filter

Folders = AnyPath | Iterable[AnyPath]  # several mean either, and an empty list is no condition
Periods = str | int | Iterable[str | int]


def make_filter(
    under: Folders | None = None,
    within: Iterable[ImageId] | None = None,
    taken: Periods | None = None,
    where: conditions.Where | None = None,
) -> Filter:
    folders = [] if under is None else flatten([under])
    conditions.require_few_alternatives(folders, "folders")
    return Filter(
        tuple(frozenset(walk.spellings(path)) for path in folders),
        None if within is None else frozenset(image_ids(within)),
        () if taken is None else conditions.periods(taken),
        () if where is None else conditions.where(where),
    )

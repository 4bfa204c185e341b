"""From the arguments that narrow a call to one `Filter`."""

from collections.abc import Iterable

from bagofcolors.facade.base import AnyPath
from bagofcolors.files import walk
from bagofcolors.indexing.given import image_ids
from bagofcolors.store import conditions
from bagofcolors.store.catalog import ImageId
from bagofcolors.store.filters import Filter


def make_filter(
    under: AnyPath | None = None,
    within: Iterable[ImageId] | None = None,
    taken: str | int | None = None,
    where: conditions.Where | None = None,
) -> Filter:
    return Filter(
        None if under is None else frozenset(walk.spellings(under)),
        None if within is None else frozenset(image_ids(within)),
        None if taken is None else conditions.period(taken),
        () if where is None else conditions.where(where),
    )

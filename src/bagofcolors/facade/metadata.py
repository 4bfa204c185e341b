"""The methods of `Index` that keep your own fields on its images."""

import os
from collections.abc import Iterable, Mapping

from bagofcolors.annotating import applying, sheet
from bagofcolors.core.errors import UsageError
from bagofcolors.core.options import whole_number
from bagofcolors.core.results import Annotation, Item
from bagofcolors.facade.base import AnyPath, IndexBase
from bagofcolors.indexing.given import image_id
from bagofcolors.store import conditions
from bagofcolors.store.catalog import ImageId

_FORMS = "`annotate` takes a CSV sheet, a pandas DataFrame, or pairs of an image and its metadata"


class MetadataMethods(IndexBase):
    def annotate(
        self,
        source: AnyPath
        | bytes
        | sheet.DataFrame
        | Mapping[Item | ImageId, conditions.Metadata]
        | Iterable[tuple[Item | ImageId, conditions.Metadata]],
    ) -> Annotation:
        """Set metadata, all of it or none. Keys that are not named stay, and an empty value removes its key.

        Args:
            source: A CSV sheet, as its path or its bytes, with a `path` or an `id` column and a column for
                each key; or a pandas DataFrame of that form. Or pairs of an image and its keys and values, or
                a mapping of them, where an image is an item of this index or an id.

        >>> item = index.items()[0]
        >>> index.annotate({item: {"album": "Lisbon"}}).updated
        1
        >>> [found.metadata for found in index.items(where={"album": "Lisbon"})]
        [{'album': 'Lisbon'}]
        """
        if isinstance(source, str | bytes | os.PathLike):
            rows = sheet.read(source)
        elif isinstance(source, sheet.DataFrame):
            rows = sheet.read_frame(source)
        elif isinstance(source, Iterable):
            rows = list(map(_row, source.items() if isinstance(source, Mapping) else source))
        else:
            raise UsageError(f"{_FORMS}, not {type(source).__name__}.")
        with self._folder.writing() as catalog, catalog.transaction():
            return applying.apply(catalog, rows)

    def fields(self, values: int = 20) -> dict[str, dict[str, int]]:
        """Each key of the metadata, with its commonest values and the number of images that have each.

        Args:
            values: How many values to give for a key, at most.
        """
        most = whole_number("values", values, 0)
        with self._folder.catalog() as catalog:
            return {key: catalog.commonest_values(key, most) for key in catalog.metadata_keys()}


def _row(pair: object) -> applying.Row:
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise UsageError(f"{_FORMS}, not a series of {pair!r:.60}.")
    image, metadata = pair
    values = conditions.metadata(metadata)
    if isinstance(image, Item) and image.path is not None:
        return applying.Row("", values, paths=(image.path,))
    try:
        return applying.Row("", values, ids=(image_id(image.id if isinstance(image, Item) else image),))
    except UsageError:
        raise UsageError(f"An image to annotate is an item of the index or an id, not {image!r}.") from None

"""Giving each row's metadata to the image that it names."""

import os
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from bagofcolors.core.errors import UsageError
from bagofcolors.core.results import Annotation, Notice
from bagofcolors.files import walk
from bagofcolors.store import conditions
from bagofcolors.store.catalog import Catalog, ImageId
from bagofcolors.store.tables.metadata import Owner


class Row(NamedTuple):
    label: str  # such as "Row 7", for messages
    values: Mapping[str, str]
    paths: tuple[str, ...] = ()  # what it may mean: its path as written, beside the sheet, and so on
    ids: tuple[ImageId, ...] = ()  # likewise: a sheet cannot tell 42 from "42"


def apply(catalog: Catalog, rows: Iterable[Row]) -> Annotation:
    """Within the caller's transaction, which an ambiguous row undoes."""
    finder, unmatched = _Finder(catalog), []
    given: dict[Owner, list[Row]] = {}
    for row in rows:
        if not (owner := finder.owner(row)):
            path, image = next(iter(row.paths), None), next(iter(row.ids), None)
            what = (
                f"has no image with that {'path' if path else 'id'}"
                if path or row.ids
                else "needs a path or id"
            )
            unmatched.append(Notice(path, f"{row.label and f'{row.label}: '}The index {what}.", image))
            continue
        for earlier in given.setdefault(owner, []):
            if keys := [key for key, value in row.values.items() if earlier.values.get(key, value) != value]:
                raise UsageError(
                    f"{earlier.label or 'One entry'} and {row.label.lower() or 'another'} name one image "
                    f"but differ in '{keys[0]}'; keep one of them."
                )
        if all(earlier.values != row.values for earlier in given[owner]):
            given[owner].append(row)
    for owner in sorted(given, key=lambda owner: (owner[0], type(owner[1]).__name__, owner[1])):
        for row in given[owner]:
            catalog.put_metadata(owner, row.values)
        conditions.require_few_keys(len(catalog.metadata(owner)))
    return Annotation(len(given), tuple(unmatched))


class _Finder:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._folder_spellings = lru_cache(4096)(walk.spellings)
        self._roots = list(map(os.fsdecode, catalog.roots_if_few(100)))

    def owner(self, row: Row) -> Owner | None:
        found = {owner for image in row.ids if (owner := self._catalog.owner(image))}
        found.update(filter(None, map(self._file, row.paths)))
        if not found and row.paths and not os.path.isabs(relative := row.paths[0]):
            found.update(filter(None, (self._file(os.path.join(root, relative)) for root in self._roots)))
        if len(found) > 1:
            name, remedy = (row.paths[0], "give its whole path") if row.paths else (row.ids[0], "remove one")
            raise UsageError(
                f"{row.label or 'An entry'} names {name!r}, which could be two images; {remedy}."
            )
        return found.pop() if found else None

    def _file(self, path: str) -> Owner | None:
        return next(filter(None, map(self._catalog.owner, self._spellings(path))), None)

    def _spellings(self, path: str) -> Iterator[bytes]:
        """The likeliest first. A Mac keeps accents apart from their letters, and a spreadsheet does not."""
        for form in dict.fromkeys([path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD"))]):
            # By way of bytes, for a locale in which the name cannot be written.
            folder, name = os.path.split(os.fsdecode(form.encode(errors="surrogateescape")))
            for above in sorted(self._folder_spellings(folder or os.curdir)):
                yield os.path.join(above, os.fsencode(name))
        if os.path.isfile(path):
            yield walk.absolute(path)

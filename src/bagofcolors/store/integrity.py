"""Reading a whole index, to say what is wrong with it."""

from collections.abc import Iterator

from bagofcolors.core.errors import DamagedError
from bagofcolors.store.catalog import Catalog
from bagofcolors.store.failures import catalog_damage
from bagofcolors.store.folder import IndexFolder, load_model


def check(folder: IndexFolder) -> list[str]:
    """A sentence for each fault, with its remedy."""
    problems = []
    try:
        load_model(folder.path, folder.setup.model_id)
    except DamagedError as error:
        problems.append(str(error))
    try:
        return problems + _lasting_faults(folder)
    except DamagedError as error:
        return list(dict.fromkeys([*problems, str(error)]))


def _lasting_faults(folder: IndexFolder) -> list[str]:
    """A segment may be missing only because a writer has just replaced it, so look again if one was busy."""
    found: list[str] = []
    while True:
        before = found
        with folder.catalog() as catalog:
            generation = catalog.meta("generation")
            found = list(_faults(folder, catalog))
        with folder.catalog() as catalog:
            if found == before or not found or generation == catalog.meta("generation"):
                return found


def _faults(folder: IndexFolder, catalog: Catalog) -> Iterator[str]:
    if fault := catalog.fault():
        raise catalog_damage(folder.path, fault)
    for record in catalog.segments():
        try:
            segment = folder.open_segment(record)
            segment.verify()
        except DamagedError as error:
            catalog.require_in_place()
            yield str(error)
            continue
        if any(catalog.locate_row(segment.key(row)) != (record.id, row) for row in range(len(segment))):
            raise catalog_damage(folder.path, f"does not agree with the segment {record.file.name}")
    if count := catalog.count_unread():
        yield (
            f"{count:,} file(s) were in a damaged segment and cannot be found until `boc index`, with no "
            "path, has read them again."
        )

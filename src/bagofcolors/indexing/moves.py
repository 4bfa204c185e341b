"""Having metadata follow a file that was moved or renamed. A file that was edited keeps its own."""

from bagofcolors.store.catalog import Catalog
from bagofcolors.store.tables.metadata import Owner


class MetadataMoves:
    """For one run. The caller holds the transaction."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._needed = catalog.has_metadata()
        self._displaced: dict[bytes, dict[str, str]] = {}  # by the content whose path has another now
        self._unsettled: list[tuple[Owner, bytes]] = []

    def arrived(self, path: bytes, before: bytes | None, digest: bytes) -> None:
        """That path has this content now, and had the other `before`."""
        if not self._needed or not (owner := self._catalog.owner(path)):
            return
        if before and (own := self._catalog.metadata(owner)):
            self._displaced[before] = own
        if left_behind := self._catalog.take_detached(path, digest):
            self._catalog.replace_metadata(owner, left_behind)
        else:
            self._unsettled.append((owner, digest))

    def settle(self) -> None:
        """Files that took each other's names, as when a folder is renumbered, are known only at the end."""
        for owner, digest in self._unsettled:
            if digest in self._displaced:
                self._catalog.replace_metadata(owner, self._displaced[digest])

"""What must hold of a spare file, and of the one that is kept, for the spare one to be moved."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from bagofcolors.cleaning.moving import status
from bagofcolors.files import walk
from bagofcolors.files.companions import Companions
from bagofcolors.files.identity import is_one_file, status_if_holds
from bagofcolors.files.walk import Found
from bagofcolors.store.catalog import Catalog

# Listing a folder of thousands for each of its files would take hours, so a listing is trusted for this
# many times as long as it took: a millisecond for a small folder, and a second for a huge one.
LISTING_LIFE = 10


class File(NamedTuple):
    path: Path
    key: str  # the hash of the content that was judged


class Spare(NamedTuple):
    """A removable file, and the first of its group."""

    file: File
    kept: File
    bytes: int


class Refusal(Exception):
    """The sentence that says why a file stays where it is."""


class Inspector:
    """Reads the files again; or, if it `trusts_times`, only those touched since they were indexed."""

    def __init__(self, *, trusts_times: bool) -> None:
        self._trusts_times = trusts_times
        self._listings: dict[Path, tuple[Companions, float]] = {}  # each with the time at which it expires
        self._last_kept: tuple[File, Found] | None = None  # read once for its whole group

    def confirm(self, catalog: Catalog, spare: Spare) -> tuple[Found, Found]:
        """The statuses of the spare and the kept file, at which all was well. Raises a Refusal otherwise."""
        file, kept = spare.file, spare.kept
        its_keeper = f"The file to keep, {kept.path},"
        found, kept_found = _examine(catalog, file, "It"), _examine(catalog, kept, its_keeper)
        if is_one_file(os.fsencode(file.path), found, os.fsencode(kept.path), kept_found):
            raise Refusal(f"It and {kept.path} are one file under two names.")
        if file.path.stat().st_nlink > 1:
            raise Refusal("It has another name (a hard link), so moving it would free no space.")
        if link := _link_to(catalog, file, found):
            raise Refusal(f"The link {link} leads to it.")
        if reason := self._companion_of(file.path):
            raise Refusal(reason)
        if any((above / walk.SET_ASIDE_MARK).exists() for above in kept.path.resolve().parents):
            raise Refusal(f"{its_keeper} is among files that were set aside.")
        self._require_content(catalog, file, found, "It")
        if self._last_kept != (kept, kept_found):
            self._require_content(catalog, kept, kept_found, its_keeper)
            self._last_kept = kept, kept_found
        return found, kept_found

    def _require_content(self, catalog: Catalog, file: File, found: Found, subject: str) -> None:
        path = os.fsencode(file.path)
        folder, name = os.path.split(path)
        known = catalog.files_in(folder, name)[name] if self._trusts_times else None
        try:
            unchanged = status_if_holds(path, bytes.fromhex(file.key), known) == found
        except OSError as error:
            raise Refusal(f"{subject} cannot be read ({error.strerror or error}).") from None
        if not unchanged:
            raise Refusal(f"{subject} has changed since it was indexed; run `boc index`.")

    def _companion_of(self, path: Path) -> str | None:
        start = time.monotonic()
        companions, expiry = self._listings.get(path.parent, (None, start))
        if companions and start < expiry:
            return companions.why_kept(os.fsencode(path))
        companions = Companions()
        reason = companions.why_kept(os.fsencode(path))
        self._listings[path.parent] = companions, start + LISTING_LIFE * (time.monotonic() - start)
        return reason


def is_indexed(catalog: Catalog, file: File) -> bool:
    digest = catalog.digest_of_file(os.fsencode(file.path))
    return digest is not None and digest.hex() == file.key


def _examine(catalog: Catalog, file: File, subject: str) -> Found:
    try:
        found = status(file.path)
    except OSError as error:
        raise Refusal(f"{subject} cannot be read ({error.strerror}).") from None
    if found.link:
        raise Refusal(f"{subject} is only a link to a file.")
    if not is_indexed(catalog, file):
        raise Refusal(f"{subject} has left the index or changed since the copies were compared.")
    return found


def _link_to(catalog: Catalog, file: File, found: Found) -> Path | None:
    """An indexed link that would be left dangling."""
    for entry in catalog.entries(bytes.fromhex(file.key)):
        if entry.link and entry.path and os.path.exists(entry.path):
            link = Path(os.fsdecode(entry.path))
            if is_one_file(os.fsencode(file.path), found, entry.path, status(link)):
                return link
    return None

"""What must hold of a spare file, and of the one that is kept, for the spare one to be moved."""

import os
import time
from pathlib import Path
from typing import NamedTuple

from bagofcolors.cleaning.moving import status
from bagofcolors.files import walk
from bagofcolors.files.companions import Companions, belongs, is_media
from bagofcolors.files.identity import is_one_file, status_if_holds
from bagofcolors.files.transient import transience_now
from bagofcolors.files.walk import Found
from bagofcolors.store.catalog import Catalog

# Listing a folder of thousands for each of its files would take hours, so a listing is trusted for this
# many times as long as it took: a millisecond for a small folder, and a second for a huge one.
LISTING_LIFE = 10


class JudgedFile(NamedTuple):
    path: Path
    key: str  # the hash of the content that was judged
    indexed: bool  # as a picture or a video, and not just by name


class Spare(NamedTuple):
    file: JudgedFile
    kept: JudgedFile
    bytes: int


class Bundle(NamedTuple):
    """Files that move together or not at all, such as a photo and its companions."""

    spares: tuple[Spare, ...]
    marked: bool = False  # as spare by a person, whom no companion overrules


class Refusal(Exception):
    """The sentence that says why a file stays where it is."""


class Inspector:
    """Reads the files again; or, if it `trusts_times`, only those touched since they were hashed."""

    def __init__(self, *, trusts_times: bool) -> None:
        self._trusts_times = trusts_times
        self._listings: dict[Path, tuple[Companions, float]] = {}  # each with the time at which it expires
        self._last_kept: tuple[JudgedFile, Found] | None = None  # read once for its whole group

    def confirm(self, catalog: Catalog, bundle: Bundle) -> list[tuple[Found, Found]]:
        """The statuses of each spare and kept file, at which all was well. Raises a Refusal otherwise."""
        paths, statuses = {os.fsencode(spare.file.path) for spare in bundle.spares}, []
        for spare in bundle.spares:
            try:
                statuses.append(self._confirm(catalog, spare))
            except Refusal as refusal:
                if spare is bundle.spares[0]:
                    raise
                raise Refusal(f"It goes only with {spare.file.path.name}. {refusal}") from None
        for path in () if bundle.marked else filter(is_media, paths):
            for companion in self._companions_of(path):
                if companion not in paths and os.path.lexists(companion):
                    raise Refusal(belongs(companion))
        return statuses

    def _confirm(self, catalog: Catalog, spare: Spare) -> tuple[Found, Found]:
        file, kept = spare.file, spare.kept
        its_keeper = f"The file to keep, {kept.path},"
        found, kept_found = _examine(catalog, file, "It"), _examine(catalog, kept, its_keeper)
        if is_one_file(os.fsencode(file.path), found, os.fsencode(kept.path), kept_found):
            raise Refusal(f"It and {kept.path} are one file under two names.")
        if file.path.stat().st_nlink > 1:
            raise Refusal("It has another name (a hard link), so moving it would free no space.")
        if link := _link_to(catalog, file, found):
            raise Refusal(f"The link {link} leads to it.")
        if any((above / walk.SET_ASIDE_MARK).exists() for above in kept.path.resolve().parents):
            raise Refusal(f"{its_keeper} is among files that were set aside.")
        self._require_content(catalog, file, found, "It")
        if self._last_kept != (kept, kept_found):
            self._require_content(catalog, kept, kept_found, its_keeper)
            self._last_kept = kept, kept_found
        return found, kept_found

    def _require_content(self, catalog: Catalog, file: JudgedFile, found: Found, subject: str) -> None:
        path, digest = os.fsencode(file.path), bytes.fromhex(file.key)
        known = self._trusts_times and catalog.remembered_digest(path, found) == digest
        try:
            unchanged = status_if_holds(path, digest, found if known else None) == found
        except OSError as error:
            raise Refusal(f"{subject} cannot be read ({error.strerror or error}).") from None
        if not unchanged:
            raise Refusal(f"{subject} has changed since it was indexed; run `boc index`.")

    def _companions_of(self, path: bytes) -> list[bytes]:
        folder, start = Path(os.fsdecode(path)).parent, time.monotonic()
        companions, expiry = self._listings.get(folder, (None, start))
        if companions and start < expiry:
            return companions.of(path)
        companions = Companions()
        found = companions.of(path)
        self._listings = {folder: (companions, start + LISTING_LIFE * (time.monotonic() - start))}
        return found


def _examine(catalog: Catalog, file: JudgedFile, subject: str) -> Found:
    try:
        found, transient = status(file.path), transience_now(os.fsencode(file.path))
    except OSError as error:
        raise Refusal(f"{subject} cannot be read ({error.strerror}).") from None
    if found.link:
        raise Refusal(f"{subject} is only a link to a file.")
    if transient:
        raise Refusal(f"{subject} is {'a' if transient == 'cloud placeholder' else 'in a'} {transient}.")
    if file.indexed and catalog.digest_of_file(os.fsencode(file.path)) != bytes.fromhex(file.key):
        raise Refusal(f"{subject} has left the index or changed since the copies were compared.")
    return found


def _link_to(catalog: Catalog, file: JudgedFile, found: Found) -> Path | None:
    """An indexed link that would be left dangling."""
    for entry in catalog.entries(bytes.fromhex(file.key)):
        if entry.link and entry.path and os.path.exists(entry.path):
            link = Path(os.fsdecode(entry.path))
            if is_one_file(os.fsencode(file.path), found, entry.path, status(link)):
                return link
    return None

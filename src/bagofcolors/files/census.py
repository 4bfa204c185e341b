"""Every file under a path, hidden ones too, for the jobs that must overlook nothing."""

import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from bagofcolors.containers import formats
from bagofcolors.files.companions import is_media
from bagofcolors.files.status import is_link
from bagofcolors.files.transient import transient_kind

# What systems write beside a person's files, and make again when it is gone.
_LITTER_FILE = re.compile(
    rb"\.ds_store|(eh)?thumbs(_vista)?\.db|desktop\.ini|\.directory|\.localized|\.nomedia|\.volumeicon\.icns"
    rb"|\.metadata_never_index|\.apdisk|icon\r|\.trashes",
    re.IGNORECASE,
)
_LITTER_FOLDER = re.compile(
    rb"\.spotlight-v100|\.fseventsd|\.temporaryitems|system volume information"
    rb"|@eadir|\.@__thumb|\.thumbnails",
    re.IGNORECASE,
)
_BIN_RECORD = re.compile(rb"\$I\w{6}(\..*)?|INFO2|.*\.trashinfo|directorysizes")  # where its files came from
_INDEX = {b"catalog.sqlite", b"segments"}
_APPLE_DOUBLE = b"\0\5\x16\7"
_BARE_DOUBLE = 4096  # bytes, of one that has attributes and no resource fork


@dataclass
class Census:
    files: dict[bytes, int] = field(default_factory=dict)  # with their sizes
    litter: dict[bytes, int] = field(default_factory=dict)
    folders: list[bytes] = field(default_factory=list)  # each before those inside it
    problems: dict[bytes, str] = field(default_factory=dict)  # what is no plain file, or cannot be looked at


def take_census(tops: Iterable[bytes]) -> Census:
    """Links to folders are not followed."""
    census = Census()
    for top in tops:
        if os.path.isdir(top):
            _count_folder(census, top)
        else:
            _count_file(census, top, "plain")
    return census


def is_litter(path: bytes) -> bool:
    name = os.path.basename(path)
    if name.startswith(b"._"):  # macOS's attributes of a file, on a drive that has no room for them
        with suppress(OSError), formats.open_regular(path) as file:
            head, described = file.read(formats.HEAD_BYTES), os.path.join(os.path.dirname(path), name[2:])
            if os.path.getsize(path) > _BARE_DOUBLE and not is_media(described):
                return False  # an old Mac's document or font may lie wholly in its resource fork
            return head.startswith(_APPLE_DOUBLE) or (
                os.path.lexists(described) and not formats.looks_like_image(head)
            )
    return bool(_LITTER_FILE.fullmatch(name))


def _count_folder(census: Census, top: bytes) -> None:
    waiting = [(top, "plain")]
    while waiting:
        folder, kind = waiting.pop()
        try:
            with os.scandir(folder) as scan:
                entries = sorted(scan, key=lambda entry: entry.name)
        except OSError as error:
            if kind == "plain" and os.path.basename(folder) != b"lost+found":
                census.problems[folder] = f"The folder cannot be read ({error.strerror})."
            continue
        if {entry.name for entry in entries} >= _INDEX:  # reading an open one would drop its locks
            census.problems[folder] = "It is an index of this program, and was not looked into."
            continue
        census.folders.append(folder)
        for entry in entries:
            if not entry.is_dir(follow_symlinks=False) or is_link(entry):
                _count_file(census, entry.path, kind)
            elif _LITTER_FOLDER.fullmatch(entry.name):
                waiting.append((entry.path, "litter"))
            else:
                is_bin = kind == "plain" and transient_kind(entry.name) == "recycle bin"
                waiting.append((entry.path, "bin" if is_bin else kind))


def _count_file(census: Census, path: bytes, kind: str) -> None:
    """A file in a recycle bin may have been deleted by mistake, so it counts."""
    try:
        status = os.stat(path)
    except OSError as error:
        census.problems[path] = f"It cannot be read ({error.strerror})."
        return
    if stat.S_ISDIR(status.st_mode):
        census.problems[path] = "It is a link to a folder, which was not followed."
    elif not stat.S_ISREG(status.st_mode):
        census.problems[path] = "It is a pipe, socket or device, not a file."
    elif (
        kind == "litter"
        or is_litter(path)
        or (kind == "bin" and _BIN_RECORD.fullmatch(os.path.basename(path)))
    ):
        census.litter[path] = status.st_size
    else:
        census.files[path] = status.st_size

"""The names in folders, each folder read once."""

import os
from typing import NamedTuple


class Names(NamedTuple):
    files: frozenset[bytes]
    folders: frozenset[bytes]  # without links to folders
    links: frozenset[bytes]  # to folders
    error: str | None = None  # why the folder could not be listed


class Listings(dict[bytes, Names]):
    """By folder. It does not notice changes, so it is for one run only."""

    def __missing__(self, folder: bytes) -> Names:
        files, folders, links, problem = [], [], [], None
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.name)
                    elif entry.is_symlink() and os.path.isdir(entry.path):
                        links.append(entry.name)
                    else:
                        files.append(entry.name)
        except OSError as error:
            problem = error.strerror or str(error)
        self[folder] = Names(frozenset(files), frozenset(folders), frozenset(links), problem)
        return self[folder]

"""Sidecars: the XMP files of photo editors, and the JSON files of a Google Takeout."""

import filecmp
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from bagofcolors.containers import formats
from bagofcolors.containers.spans import MOST_METADATA

_SUFFIX = ".supplemental-metadata"
_CUT_AT = 46  # Takeout cuts a sidecar's name to so many characters, before its number and ".json"
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(r"-(edited|bearbeitet|modifi(é|e\u0301)|editado|modificato|bewerkt|edytowane|編集済み)$")


def is_sidecar(name: bytes) -> bool:
    return name.lower().endswith((b".xmp", b".json"))


class SidecarNames:
    """Which of one folder's names are the sidecars of a picture or a video. It reads no file."""

    def __init__(self, names: Iterable[bytes]) -> None:
        self._by_name: dict[str, list[bytes]] = defaultdict(list)
        for name in filter(is_sidecar, names):
            self._by_name[_folded(name)].append(name)

    def of(self, name: bytes) -> list[bytes]:
        """The most particular first."""
        if not self._by_name:
            return []
        wanted = dict.fromkeys(_candidates(_folded(name)))
        return [found for one in wanted for found in self._by_name.get(one, []) if found != name]


def read(path: bytes) -> bytes:
    """Raises OSError, or ValueError for a file that is too long to be parsed."""
    with formats.open_regular(path) as file:
        data = file.read(MOST_METADATA)
    if len(data) == MOST_METADATA:
        raise ValueError("the file is too long for a sidecar")
    return data


def holds_all(own: bytes, other: bytes) -> bool:
    """Whether the sidecar at the path `other` says all that `own` does. Raises OSError."""
    from bagofcolors.containers import xmp

    try:
        if own.lower().endswith(b".xmp"):
            return xmp.statements(read(own)) <= xmp.statements(read(other))
        if own.lower().endswith(b".json"):
            return _within(json.loads(read(own)), json.loads(read(other)))
    except (ValueError, RecursionError):
        pass
    filecmp.clear_cache()
    return filecmp.cmp(own, other, shallow=False)


def _within(own: object, other: object) -> bool:
    """An object may have further keys. A list's order may mean something, so it has to be the same."""
    if isinstance(own, dict) and isinstance(other, dict):
        return all(key in other and _within(value, other[key]) for key, value in own.items())
    return own == other


def _folded(name: bytes) -> str:
    return os.fsdecode(name).lower()


def _candidates(name: str) -> Iterator[str]:
    stem, extension = os.path.splitext(name)
    yield from (f"{name}.xmp", f"{stem}.xmp")
    # A second a.jpg in one album becomes a(1).jpg, with a.jpg(1).json. An edit shares its source's sidecar.
    numbered = _NUMBERED.fullmatch(stem)
    assert numbered
    for base, number in ((numbered[1], numbered[2] or ""), (stem, "")):
        for source in (base, _EDITED.sub("", base)):
            for described in (source + extension + _SUFFIX, source + extension, source):
                yield from (f"{described}{number}.json", f"{described[:_CUT_AT]}{number}.json")

"""What refers to a file: a text near it that holds its name, or a file in another folder with its stem.

There is one search and no list of programs. It covers web pages, notes, label files and the settings that
photo editors keep in folders of their own.
"""

import mimetypes
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bagofcolors.files import walk
from bagofcolors.files.companions import Companions, is_media, role_of, stems
from bagofcolors.files.listings import Listings
from bagofcolors.files.mentions import Mentions, key_of, lead_in, read_mentions
from bagofcolors.files.names import folded, stem_of
from bagofcolors.files.paths import is_under, lineage
from bagofcolors.files.transient import is_dataless, transient_kind

REACH = 3  # "near" is up to this many folders up, and then up to this many down
PROJECT_FOLDERS = 16  # a root with more neighbours than this is no part of a project around it
_SEPARATOR = os.fsencode(os.sep)
_MARK = os.fsencode(walk.SET_ASIDE_MARK)


class Tie(NamedTuple):
    """Something that holds a file in its place."""

    sentence: str
    holder: bytes | None = None  # the file or folder that needs it there, if that is all there is to it


class References:
    """Reads each folder and each text once, so it is for one run only."""

    def __init__(self, roots: Iterable[bytes], listings: Listings, companions: Companions) -> None:
        self._roots, self._listings, self._companions = set(roots), listings, companions
        self._surveyed: dict[bytes, int] = {}  # how far below each folder all has been read
        self._areas: dict[bytes, dict[bytes, int]] = {}
        self._mentions: dict[str, list[tuple[bytes, str]]] = defaultdict(list)  # by `key_of`
        self._beside: dict[tuple[bytes, str], set[bytes]] = defaultdict(set)  # by folder and name
        self._by_bare_name: dict[tuple[bytes, bytes], set[bytes]] = defaultdict(set)
        self._by_stem = cache(self._list_by_stem)
        self._namesakes: dict[bytes, list[bytes]] = defaultdict(list)  # by stem
        self._links: dict[bytes, bytes] = {}  # to folders, by their targets
        self._unread: dict[bytes, Tie] = {}  # by the folder whose files it casts doubt on

    def to(self, path: bytes, rivals: Sequence[bytes] = ()) -> list[Tie]:
        """A name that fits one of the `rivals` too is taken to mean whichever file is nearer."""
        folder, name = os.path.split(path)
        area = self._area(folder)
        own = self._companions.of(path)
        texts = self._beside.get((folder, folded(name)), set()) | set(self._texts(path, area, rivals))
        namesakes = [rival for rival in rivals if stem_of(rival) == stem_of(path)]
        for text in self._by_bare_name.get((folder, name), ()):
            if _is_near(text, path, area) and not _has_nearer(text, path, namesakes):
                texts.add(text)
        found = [(text, "refers to it") for text in sorted(texts) if text not in own]
        found += [(other, "is named after it") for other in sorted(self._named_after(path, area, rivals))]
        for target in self._links.keys() & lineage(folder) if self._links else ():
            if not (rivals and all(is_under(rival, target) for rival in rivals)):
                found.append((self._links[target], "is a link to its folder"))
        ties = [Tie(f"{os.fsdecode(os.path.relpath(by, folder))} {how}.", by) for by, how in found]
        return ties + [self._unread[top] for top in area if top in self._unread]

    def _texts(self, path: bytes, area: dict[bytes, int], rivals: Sequence[bytes]) -> Iterator[bytes]:
        name = folded(os.path.basename(path))
        rivals = [rival for rival in rivals if folded(os.path.basename(rival)) == name]
        for text, mention in self._mentions.get(key_of(name), ()):
            before = lead_in(mention, name)
            if before is None or not _is_near(text, path, area):
                continue
            if meant := self._resolve(text, before, os.path.basename(path)):
                if os.path.dirname(path) in meant:
                    yield text
                continue
            # A path that leads nowhere, as a URL's may, still tells the name of the file's folder.
            fitting = [one for one in (path, *rivals) if before.endswith(_last_folder(one))]
            if not _has_nearer(text, path, fitting if path in fitting else rivals):
                yield text

    def _resolve(self, text: bytes, before: str, name: bytes) -> set[bytes]:
        """The folders to which the path in a mention leads, and which do hold a file of that name."""
        if not before.endswith("/"):
            return set()
        starts = [0, *(gap.end() for gap in re.finditer(r"[\s'(\[=,;:|]", before))]
        ways = [before[start:] for start in starts]
        folders = [
            self._follow(lineage(text)[-1], way) for way in ways if way.startswith("/") and way.strip("/")
        ]
        folders += [
            self._follow(os.path.dirname(text), way) for way in ways
        ]  # a web site's own top is "/" too
        return {folder for folder in folders if folder and name in self._listings[folder].files}

    def _follow(self, folder: bytes, way: str) -> bytes | None:
        """In any case of letters."""
        for step in way.split("/"):
            if step == "..":
                folder = os.path.dirname(folder)
            elif step not in ("", "."):
                below = self._listings[folder].folders
                fitting = [os.fsencode(step)] if os.fsencode(step) in below else below
                if not (name := next((name for name in fitting if folded(name) == step), None)):
                    return None
                folder = os.path.join(folder, name)
        return folder

    def _named_after(self, path: bytes, area: dict[bytes, int], rivals: Sequence[bytes]) -> Iterator[bytes]:
        name = os.path.basename(path).lower()
        for stem in {name, os.path.splitext(name)[0]} if is_media(name) or b"." not in name else ():
            alike = [rival for rival in rivals if stem in stems(os.path.basename(rival))]
            for other in self._namesakes.get(stem, ()):
                if (
                    os.path.basename(other).lower() == name
                    or role_of(other) == role_of(name) != "file"
                    or other in (path, *rivals)
                ):
                    continue
                # A video or a RAW file is as well served by either of two pictures that are as near.
                margin = int(is_media(other))
                nearer = any(_distance(other, rival) < _distance(other, path) + margin for rival in alike)
                if not nearer and _is_near(other, path, area) and _is_parallel(other, path):
                    yield other

    def _area(self, folder: bytes) -> dict[bytes, int]:
        """The folders at and above this one that are searched, each with how far down. All is read now."""
        if folder not in self._areas:
            above = lineage(folder)
            inside = max((n for n, one in enumerate(above) if one in self._roots), default=0)
            area = dict.fromkeys(above[: min(inside, REACH) + 1], REACH)
            # One step beyond the root, since only the img/ of a web site may be indexed.
            for outside in above[inside + 1 : min(inside + 2, REACH + 1)]:
                if outside not in (above[-1], bytes(Path.home())):
                    area[outside] = int(len(self._listings[outside].folders) <= PROJECT_FOLDERS)
            for top, depth in area.items():
                self._survey(top, depth)
            for name in self._listings[folder].folders:
                if name.startswith(b".") and name not in (b".git", b".hg", b".svn"):
                    self._survey(os.path.join(folder, name), 0)
            self._areas[folder] = area
        return self._areas[folder]

    def _survey(self, folder: bytes, depth: int) -> None:
        done, names = self._surveyed.get(folder, -1), self._listings[folder]
        if done >= depth or _MARK in names.files:
            return
        self._surveyed[folder] = depth
        if done < 0:
            self._read_folder(folder)
        for below in self._subfolders(folder) if depth else ():
            self._survey(below, depth - 1)

    def _read_folder(self, folder: bytes) -> None:
        names = self._listings[folder]
        if names.error:
            self._doubt(folder, f"cannot be listed ({names.error})")
        for link in (os.path.join(folder, name) for name in sorted(names.links)):
            self._links.setdefault(os.path.realpath(link), link)
        texts = []
        for name in sorted(name for name in names.files if role_of(name) != "picture"):
            path = os.path.join(folder, name)
            owners = [os.path.basename(other) for other in self._companions.of(path) if is_media(other)]
            if not owners and not name.startswith(b"."):
                self._namesakes[_named_for(name)].append(path)
            if not (is_media(name) or name.startswith(b"._") or (owners and _is_dedicated(name, owners))):
                texts.append(path)
        media: dict[str, list[str]] = defaultdict(list)
        for other in map(folded, filter(is_media, names.files)) if texts else ():
            media[key_of(other)].append(other)
        for path in texts:
            if mentions := self._read(path):
                self._file_names(path, mentions.texts, media)
                self._file_stems(path, mentions.stems)

    def _file_names(self, text: bytes, mentions: set[str], media: dict[str, list[str]]) -> None:
        """A bare name means the file beside the text, if there is one. `media` has those, by `key_of`."""
        for mention in mentions:
            leads = {name: lead_in(mention, name) for name in media.get(key_of(mention), ())}
            if beside := [name for name, lead in leads.items() if lead is not None and lead[-1:] != "/"]:
                self._beside[os.path.dirname(text), max(beside, key=len)].add(text)
            else:
                self._mentions[key_of(mention)].append((text, mention))

    def _file_stems(self, text: bytes, mentions: set[str]) -> None:
        """Most are no names at all, so only those are kept that fit a picture close by."""
        folder = os.path.dirname(text)
        around = os.path.dirname(folder)
        inside = not self._roots.isdisjoint(lineage(around))
        for mention in mentions:
            above, _, stem = mention.rpartition("/")
            paths = self._by_stem(around if inside else folder).get(stem, [])
            beside = [path for path in paths if os.path.dirname(path) == folder and not above]
            for path in beside or paths:
                holder, name = os.path.split(path)
                if above in ("", folded(os.path.basename(holder))):
                    self._by_bare_name[holder, name].add(text)

    def _list_by_stem(self, top: bytes) -> dict[str, list[bytes]]:
        found, level = defaultdict(list), [top]
        for _ in range(REACH):
            for folder in level:
                for name in filter(is_media, self._listings[folder].files):
                    found[stem_of(name)].append(os.path.join(folder, name))
            level = [below for folder in level for below in self._subfolders(folder)]
        return found

    def _subfolders(self, folder: bytes) -> Iterator[bytes]:
        for name in self._listings[folder].folders:
            if not (name.startswith(b".") or name in (*walk.CLUTTER, b"lost+found") or transient_kind(name)):
                yield os.path.join(folder, name)

    def _read(self, path: bytes) -> Mentions | None:
        try:
            if is_dataless(os.stat(path)):
                kind = mimetypes.guess_type(os.fsdecode(path))[0] or "text/unknown"
                if kind.startswith("text/") or kind.endswith(("json", "xml")):
                    self._doubt(path, "is only in the cloud")
                return None
            mentions = read_mentions(path)
        except OSError as error:
            if os.path.isfile(path):
                self._doubt(path, f"cannot be read ({error.strerror})")
            return None
        if not mentions.complete:
            self._doubt(path, "is too long a list of pictures to be read")
        return mentions

    def _doubt(self, path: bytes, problem: str) -> None:
        if any(is_under(path, root) for root in self._roots):
            tie = Tie(f"{os.fsdecode(path)} {problem}, and may refer to it.")
            self._unread.setdefault(os.path.dirname(path), tie)


def _named_for(name: bytes) -> bytes:
    """a.jpg for a.jpg.cos, and a for a.txt."""
    return next((stem for stem in list(stems(name))[1:] if is_media(stem)), os.path.splitext(name.lower())[0])


def _is_dedicated(name: bytes, owners: Iterable[bytes]) -> bool:
    """Whether a companion can only be about its own picture, unlike an album.json beside an album.jpg."""
    stem, extension = os.path.splitext(name.lower())
    return extension in (b".xmp", b".aae") or all(os.path.splitext(one.lower())[0] != stem for one in owners)


def _steps(first: bytes, second: bytes) -> tuple[int, int]:
    """How far the folders of two files lie below the nearest that holds both."""
    ours, theirs = first.split(_SEPARATOR)[:-1], second.split(_SEPARATOR)[:-1]
    shared = len(os.path.commonprefix([ours, theirs]))  # noqa: RUF071 (of lists of names)
    return len(ours) - shared, len(theirs) - shared


def _distance(first: bytes, second: bytes) -> int:
    return sum(_steps(first, second))


def _has_nearer(text: bytes, path: bytes, rivals: Iterable[bytes]) -> bool:
    return any(_distance(text, rival) < _distance(text, path) for rival in rivals)


def _last_folder(path: bytes) -> str:
    return folded(os.path.basename(os.path.dirname(path))) + "/"


def _is_near(other: bytes, path: bytes, area: dict[bytes, int]) -> bool:
    down, up = _steps(other, path)
    if any(name.startswith(b".") for name in other.split(_SEPARATOR)[-down - 1 :]):
        return up == 0  # or a shell's history in the home folder would hold everything
    return up < len(area) and down <= list(area.values())[up]


def _is_parallel(other: bytes, path: bytes) -> bool:
    """Below the file's folder, or in one that differs in one name, as labels/train from images/train."""
    ours, theirs = path.split(_SEPARATOR)[:-1], other.split(_SEPARATOR)[:-1]
    differences = sum(one != another for one, another in zip(ours, theirs, strict=False))
    return (differences == 0 and len(theirs) >= len(ours)) or (differences == 1 and len(theirs) == len(ours))

"""The folder of files that were set aside: its lock, its mark, and the journal of where each came from."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import Self

from bagofcolors.cleaning.moving import Attributes, flush
from bagofcolors.core.arrayfile import sync_folder
from bagofcolors.core.errors import BusyError
from bagofcolors.files.walk import SET_ASIDE_MARK

JOURNAL = "boc-journal.jsonl"
FOLDERS = ".boc-folders.jsonl"
LOCK = ".boc-lock"
PATIENCE = 10.0  # seconds to wait for another run


@dataclass(frozen=True)
class Record:
    """A move that was begun. Its fields are the keys of a line of the journal."""

    path: str
    aside: str  # relative to the journal's folder, which may therefore be moved or renamed
    kept: str
    bytes: int
    key: str  # the hash of its content
    attributes: Attributes
    mount: str  # where its drive was mounted
    index: str
    root: str  # the path given to `boc index` that it was found by
    token: str  # in the names of its temporary files
    missed: bool = False  # an undo has already said that it is in neither place
    bundle: str = ""  # the same for files that move together or not at all; empty for one that is alone

    @classmethod
    def parse(cls, line: str) -> Self | None:
        """None for a damaged line. Keys that a later version may add are passed over."""
        try:
            values = {"bundle": ""} | json.loads(line)  # which release 0.2 did not write
            values["attributes"] = Attributes(*map(int, values["attributes"]))
            record = cls(**{name: values[name] for name in cls.__annotations__})
        except (ValueError, TypeError, KeyError):
            return None
        return record if record._is_sound() else None

    def line(self) -> str:
        return json.dumps(asdict(self))

    def _is_sound(self) -> bool:
        paths = self.path, self.aside, self.kept, self.mount, self.root
        if not all(isinstance(text, str) and "\0" not in text for text in (*paths, self.token, self.bundle)):
            return False
        aside = PurePath(self.aside)
        inside = bool(aside.name) and not aside.anchor and os.pardir not in aside.parts
        return inside and os.path.isabs(self.path) and self.token.isalnum()


def bundles_of(records: Iterable[Record]) -> list[list[Record]]:
    bundles = defaultdict(list)
    for record in records:
        bundles[record.bundle or record.token].append(record)
    return list(bundles.values())


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / JOURNAL

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One run at a time may use a folder, whichever index it works for."""
        import filelock

        with ExitStack() as stack:
            try:
                stack.enter_context(filelock.FileLock(self.folder / LOCK).acquire(PATIENCE))
            except filelock.Timeout:
                raise BusyError(
                    f"Another `boc clean` is using {self.folder}; try again when it is done."
                ) from None
            yield

    def begin(self) -> None:
        """Make the journal, and keep the folder out of every index."""
        for path in (self.path, self.folder / SET_ASIDE_MARK):
            if not path.exists():
                path.touch()
        sync_folder(self.folder)

    def read(self) -> tuple[list[Record], list[str]]:
        """The latest record of each place in the folder, oldest first, and the lines that are damaged."""
        *lines, unfinished = self.path.read_text("utf-8-sig", "surrogateescape").split("\n")
        records: dict[str, Record] = {}
        damaged = []
        for line in filter(str.strip, [*lines, unfinished]):
            if record := Record.parse(line):
                records.pop(record.aside, None)
                records[record.aside] = record
            elif line is not unfinished:  # the move of a line that was cut short never began
                damaged.append(line)
        return list(records.values()), damaged

    def append(self, records: Iterable[Record]) -> None:
        with self.path.open("r+b") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            if file.read(1) not in (b"", b"\n"):  # a kill or a full disk cut the last line short
                file.seek(0)
                whole, newline, rest = file.read().rpartition(b"\n")
                if Record.parse(rest.decode(errors="replace")):
                    file.write(b"\n")
                else:
                    file.truncate(file.seek(len(whole + newline)))
            file.write("".join(f"{record.line()}\n" for record in records).encode())
            flush(file)

    def note_folders(self, folders: Iterable[Path]) -> None:
        """Before they are removed. Each line begins with a break, in case the last was cut short."""
        if lines := [f"\n{json.dumps([str(folder), *Attributes.of(folder)])}" for folder in folders]:
            with (self.folder / FOLDERS).open("ab") as file:
                file.write("".join(lines).encode())
                flush(file)

    def read_folders(self) -> dict[Path, Attributes]:
        """Those that were removed once they were empty."""
        folders = {}
        with suppress(OSError):
            for line in (self.folder / FOLDERS).read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    path, *attributes = json.loads(line)
                    folders[Path(path)] = Attributes(*map(int, attributes))
        return folders

    def keep_only(self, records: Iterable[Record], damaged: Iterable[str]) -> None:
        """Forget all other records. With none left, the folder is an ordinary one again."""
        text = "".join(f"{line}\n" for line in (*damaged, *(record.line() for record in records)))
        shorter = self.folder / f".{JOURNAL}.partial"
        try:
            with shorter.open("wb") as file:
                file.write(text.encode(errors="surrogateescape"))
                flush(file)
            shorter.replace(self.path)
        finally:
            shorter.unlink(missing_ok=True)
        if not text:
            (self.folder / FOLDERS).unlink(missing_ok=True)
            (self.folder / SET_ASIDE_MARK).unlink(missing_ok=True)

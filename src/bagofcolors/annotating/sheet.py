"""Reading a CSV sheet of metadata, as people and spreadsheets save them."""

import csv
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from bagofcolors.annotating.applying import Row
from bagofcolors.core.errors import BocError, UsageError
from bagofcolors.store import conditions

MOST_BYTES = 256 << 20
SEPARATORS = ",;\t|"
HEADER_WITHIN = 20  # lines; a title or a note may stand above it
NAMING = "path", "id"


@runtime_checkable
class DataFrame(Protocol):
    """What is needed of a table of pandas, which is no dependency."""

    @property
    def index(self) -> Any: ...

    def convert_dtypes(self) -> Any: ...


def read(source: str | os.PathLike[str] | bytes) -> list[Row]:
    """All rows, or an error that names the cause. A relative path may be meant from the sheet's folder."""
    file = None if isinstance(source, bytes) else Path(source).expanduser()
    return _rows(_text(source if isinstance(source, bytes) else _content(file)), file)


def read_frame(frame: DataFrame) -> list[Row]:
    """As the sheet that it would save, with its index if that has a name."""
    # Or a column of whole numbers with a gap in it would be written 7.0, 8.0.
    return _rows(frame.convert_dtypes().to_csv(index=any(frame.index.names)), None)


def _rows(text: str, file: Path | None) -> list[Row]:
    lines = io.StringIO(text, newline="").readlines()
    start, separator = _find_header(lines)
    records = _records(lines[start:], separator, start)
    columns = _columns(next(records)[1])
    rows = []
    for number, cells in records:
        try:
            if list(map(_name, cells[: len(columns)])) != columns:  # a header, repeated
                rows.append(_row(number, cells, columns, file))
        except UsageError as error:
            raise UsageError(f"Row {number} of the sheet is wrong: {error}") from None
    return rows


def _content(file: Path | None) -> bytes:
    if not file or not file.is_file():
        raise BocError(f"There is no sheet {file}; check its spelling.")
    try:
        with file.open("rb") as opened:
            return opened.read(MOST_BYTES + 1)
    except OSError as error:
        raise BocError(f"Cannot read the sheet {file} ({error.strerror}).") from error


def _text(content: bytes) -> str:
    if len(content) > MOST_BYTES:
        raise UsageError(f"A sheet has at most {MOST_BYTES >> 20} MiB; split it.")
    if b"\0" in content:
        raise UsageError("The sheet has NUL characters, as workbooks and UTF-16 do; save it as 'CSV UTF-8'.")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError("The sheet's encoding is not UTF-8; save it as 'CSV UTF-8'.") from None


def _find_header(lines: list[str]) -> tuple[int, str]:
    """Its line, and the separator under which it has a column that names the image, and another."""
    for number in range(HEADER_WITHIN):
        splits = {}
        for separator in SEPARATORS:
            # A cell may hold line breaks, so the reader takes as many lines as it needs.
            reader = csv.reader(islice(lines, number, None), delimiter=separator, skipinitialspace=True)
            with suppress(csv.Error):
                names = list(filter(None, map(_name, next(reader, []))))
                if len(names) > 1 and not set(NAMING).isdisjoint(names):
                    splits[separator] = len(names)
        if splits:
            return number, max(splits, key=splits.__getitem__)
    raise UsageError(
        "The sheet has no header with a `path` or an `id` column and another column beside it; "
        "add one, with commas, semicolons or tabs between the columns."
    )


def _records(lines: list[str], separator: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, each with the number that a spreadsheet shows for it."""
    # A space after a closing quote is no fault, so strictness would refuse too much; this finds the
    # one fault that would swallow rows.
    end = "\0"
    reader, number = csv.reader([*lines, "\n", end], delimiter=separator, skipinitialspace=True), skipped
    try:
        for number, cells in enumerate(reader, skipped + 1):
            if cells and cells[-1].endswith(end) and cells != [end]:
                raise UsageError(f"Row {number} of the sheet opens a quote that is never closed; close it.")
            if cells != [end] and any(map(str.strip, cells)):
                yield number, cells
    except csv.Error as error:
        raise UsageError(
            f"The sheet cannot be read after row {number} ({error}); check its quotes."
        ) from None


def _name(cell: str) -> str:
    """A heading that was wrapped in its cell has a space there."""
    return re.sub(r"\s*[\r\n]\s*", " ", cell.strip()).lower()


def _columns(cells: list[str]) -> list[str]:
    columns = [name and conditions.key(name) for name in map(_name, cells)]
    while not columns[-1]:
        columns.pop()
    conditions.require_few_keys(len(columns) - 1)
    for name in filter(None, columns):
        if columns.count(name) > 1:
            raise UsageError(f"The sheet has two columns named '{name}'; rename one.")
    return columns


def _row(number: int, cells: list[str], columns: list[str], file: Path | None) -> Row:
    names = columns + [""] * (len(cells) - len(columns))
    if any(cell.strip() for name, cell in zip(names, cells, strict=False) if not name):
        raise UsageError(
            "It has a value in a column with no name; name it, or quote a value that has a separator."
        )
    # A short row has lost its empty cells.
    given = dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
    path, image = (given.pop(name, "").strip() for name in NAMING)
    if path and image:
        raise UsageError("It has both a path and an id, so either could name the image; rename one column.")
    values = {key: conditions.value(cell) for key, cell in given.items() if key}
    if path:
        spellings = dict.fromkeys([path, os.path.expanduser(path).replace("\\", os.sep)])
        beside = [os.path.join(file.parent, one) for one in spellings if file and not os.path.isabs(one)]
        return Row(f"Row {number}", values, paths=(*spellings, *beside))
    as_integer = (
        [int(image)] if re.fullmatch("0|-?[1-9][0-9]{0,18}", image) and abs(int(image)) < 1 << 63 else []
    )
    return Row(f"Row {number}", values, ids=(image, *as_integer) if image else ())

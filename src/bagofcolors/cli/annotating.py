"""The command that puts your own fields on images."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import bagofcolors
from bagofcolors.cli import flags
from bagofcolors.cli.output import count, emit, name_of, say, warn


def annotate(
    sheet: Annotated[
        Path, Argument(metavar="SHEET.csv", help="A `path` or `id` column, and one for each key.")
    ],
    db: flags.Db = None,
    as_json: flags.Json = False,
) -> None:
    """Put your own fields on images, from a CSV sheet.

    Example: boc annotate stock.csv
    """
    with bagofcolors.Index.open(db) as index:
        result = index.annotate(sheet)
    if as_json:
        return emit(result)
    for notice in result.unmatched:
        named = notice.path is not None or notice.id is not None
        warn(f"Unmatched {name_of(notice) if named else 'row'}: {notice.reason}")
    rest = f"; {count(len(result.unmatched), 'row')} matched none" if result.unmatched else ""
    return say(f"Updated {count(result.updated, 'image')}{rest}.")

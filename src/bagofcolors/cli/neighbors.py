"""The command that lists each image's nearest others."""

import os
import sys
from collections.abc import Iterable
from pathlib import PurePath
from typing import Annotated, Literal

from typer import Option

import bagofcolors
from bagofcolors import Pair, UsageError
from bagofcolors.cli import flags
from bagofcolors.cli.hits import verdict
from bagofcolors.cli.output import count, emit, name_of, print_table, progress_bar, say, warn


def neighbors(
    db: flags.Db = None,
    k: Annotated[int, Option("-k", min=1, metavar="N", help="Neighbours for each image.")] = 10,
    form: Annotated[
        Literal["text", "csv", "pairs"],
        Option(
            "--format", help="`pairs` is the list that COLMAP and hloc read.", rich_help_panel=flags.OUTPUT
        ),
    ] = "text",
    under: flags.Under = None,
    taken: flags.Taken = None,
    where: flags.Where = None,
    cluster: flags.ClusterAddress = None,
    as_json: flags.Json = False,
) -> None:
    """List each image's nearest others, each pair once.

    Example: boc neighbors -k 20 --format pairs > pairs.txt
    """
    flags.output_form(form, as_json)
    with (
        bagofcolors.Index.open(db, cluster=cluster) as index,
        progress_bar(not sys.stdout.isatty()) as progress,
    ):
        pairs = index.neighbors(k, under=under, taken=taken, where=where, progress=progress)
        if form == "pairs":
            folders = [os.path.realpath(os.path.expanduser(folder)) for folder in under or ()]
            _print_names(pairs, folders or index.info().roots)
        elif form == "csv":
            print_table(["first", "second", "score", "verified", "inliers", "match"], map(_row, pairs))
        else:
            for pair in pairs:
                emit(pair) if as_json else _print_line(pair)


def _print_line(pair: Pair) -> None:
    mark = verdict(pair.match) if pair.verified else ""
    say(f"{pair.score:7.3f}  {mark:13}  {name_of(pair.first)}  {name_of(pair.second)}")


def _row(pair: Pair) -> list[object]:
    names = (item.path or item.id for item in (pair.first, pair.second))
    return [*names, pair.score, pair.verified, pair.inliers, pair.match]


def _print_names(pairs: Iterable[Pair], roots: Iterable[str]) -> None:
    """Both programs want names from one folder of images, with a space between the two."""
    folders = [root if not os.path.isfile(root) else os.path.dirname(root) for root in roots]
    try:
        base = os.path.commonpath(folders) if folders else None
    except ValueError:
        raise UsageError("The photos are on several drives; choose one folder with --under.") from None
    if base:
        warn(f"The names are relative to {base}, which is the image path to give COLMAP or hloc.")
    left_out = 0
    for pair in pairs:
        names = [
            PurePath(os.path.relpath(item.path, base)).as_posix() if item.path else str(item.id)
            for item in (pair.first, pair.second)
        ]
        names.sort(key=lambda name: name.startswith("#"))  # which would begin a comment
        if names[0].startswith("#") or not all(name.isprintable() and " " not in name for name in names):
            left_out += 1
        else:
            print(*names)
    if left_out:
        warn(f"Warning: left out {count(left_out, 'pair')}, since the format cannot hold a space in a name.")

"""What the commands print. Results go to standard output, everything else to standard error."""

import csv
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import typer

from bagofcolors import BocError, Item, Notice, Progress
from bagofcolors.cli.text import printable

if TYPE_CHECKING:
    import rich.progress

FORMULA_STARTS = "=", "+", "-", "@"


def emit(record: Any) -> None:
    """One JSON line, in ASCII: bytes of a name that are not UTF-8 appear as surrogate escapes."""
    print(json.dumps(record, default=asdict), flush=True)


def print_paths(paths: Iterable[str | None], nul: bool = False) -> None:
    """Each path once: byte for byte to a program, and with escapes to a terminal. None stands for an id.

    A name with a line break would be read as two other files, so without `nul` it is left out, and an
    error follows the rest.
    """
    seen: set[str] = set()
    ids = broken = 0
    for path in paths:
        if path is None:
            ids += 1
        elif path not in seen:
            seen.add(path)
            if sys.stdout.isatty():
                typer.echo(printable(path) + ("\0" if nul else "\n"), nl=False)
            elif nul or not ("\n" in path or "\r" in path):
                typer.echo(os.fsencode(path) + (b"\0" if nul else b"\n"), nl=False)
            else:
                broken += 1
    if ids:
        warn(f"Warning: left out {count(ids, 'image')} with an id and no path; --json lists them.")
    if broken:
        raise BocError(f"Left out {count(broken, 'path')} with a line break; -0 prints every path.")


def print_table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """CSV in UTF-8, under a header. None is an empty cell, and truth is `true` or `false`."""
    for row in chain([columns], rows):
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(map(_cell, row))
        typer.echo(line.getvalue().encode(), nl=False)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.4f}"
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet takes text after an apostrophe as it is, and never as a formula.
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def say(text: str = "", **style: Any) -> None:
    typer.secho(printable(text), **style)


def warn(text: str) -> None:
    typer.secho(printable(text), sys.stderr, err=True)  # named, so that it goes above a progress bar


def name_of(thing: Item | Notice) -> str:
    return thing.path if thing.path is not None else f"id {thing.id}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(number: float) -> str:
    for unit in ("bytes", "KiB", "MiB", "GiB"):
        if number < 1024:
            return f"{number:,.0f} {unit}" if unit == "bytes" else f"{number:.1f} {unit}"
        number /= 1024
    return f"{number:,.1f} TiB"


@contextmanager
def progress_bar(wanted: bool = True) -> Iterator[Progress]:
    """On a terminal, a bar for the current stage; elsewhere nothing. It costs nothing until it is called."""
    with ExitStack() as stack:
        started = cache(lambda: stack.enter_context(_new_bar()))

        def show(stage: str, done: int, total: int | None) -> None:
            bar = started()
            if bar.tasks and bar.tasks[0].description != stage:
                bar.remove_task(bar.tasks[0].id)
            if not bar.tasks:
                bar.add_task(stage, total=total)
            bar.update(bar.tasks[0].id, completed=done)

        yield show if wanted and sys.stderr.isatty() else lambda *_: None


def _new_bar() -> "rich.progress.Progress":
    from rich import console, progress

    return progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

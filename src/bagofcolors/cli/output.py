"""What the commands print. Results go to standard output, everything else to standard error."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import typer

from bagofcolors.cli.text import printable
from bagofcolors.core.results import Item, Notice
from bagofcolors.core.threads import Progress, silent


def emit(record: Any) -> None:
    """One JSON line, in ASCII: bytes of a name that are not UTF-8 appear as surrogate escapes."""
    print(json.dumps(record, default=asdict), flush=True)


def say(text: str = "", **style: Any) -> None:
    typer.secho(printable(text), **style)


def warn(text: str) -> None:
    typer.secho(printable(text), err=True)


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
    """On a terminal, a bar for the current stage; elsewhere nothing."""
    if not wanted or not sys.stderr.isatty():
        yield silent
        return
    from rich import console, progress

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:

        def show(stage: str, done: int, total: int | None) -> None:
            if bar.tasks and bar.tasks[0].description != stage:
                bar.remove_task(bar.tasks[0].id)
            if not bar.tasks:
                bar.add_task(stage, total=total)
            bar.update(bar.tasks[0].id, completed=done)

        yield show

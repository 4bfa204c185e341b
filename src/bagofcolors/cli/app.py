"""The list of commands, and how a failure becomes one sentence and an exit code."""

import gc
import io
import os
import sys
import warnings
from contextlib import suppress
from typing import Annotated, NoReturn

import typer
from typer.core import TyperOption

from bagofcolors import BocError, UsageError, __version__, compiling_ahead
from bagofcolors.cli import (
    annotating,
    building,
    cleaning,
    duplicates,
    learning,
    neighbors,
    palette,
    searching,
    serving,
    wildcards,
)
from bagofcolors.cli.command import CLOSED_PIPE, BocCommand
from bagofcolors.cli.output import progress_bar, say, warn

INTERRUPTED = 130  # by Ctrl-C

app = typer.Typer(
    rich_markup_mode=None,  # plain help wraps long defaults, where the boxed kind cuts them off
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    building.index,
    searching.search,
    duplicates.duplicates,
    cleaning.clean,
    cleaning.missing,
    neighbors.neighbors,
    palette.palette,
    serving.serve,
    annotating.annotate,
    building.remove,
    building.merge,
    building.info,
    building.check,
    learning.train,
):
    app.command(cls=BocCommand)(command)
app.command("eval", cls=BocCommand)(learning.evaluate)


@app.callback(invoke_without_command=True)
def boc(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Search your own pictures by photo, crop or colour, and find duplicates.

    Start with `boc index ~/Pictures`, then `boc search photo.jpg`.
    """
    if version:
        say(f"bagofcolors {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        raise UsageError("Give a command, such as `boc index FOLDER`; `boc --help` lists them all.")


def run(arguments: list[str]) -> int:
    try:
        return int(app(arguments, prog_name="boc", standalone_mode=False) or 0)
    except BocError as error:
        warn(f"Error: {error}")
        return 2 if isinstance(error, UsageError) else 1
    except typer.TyperException as error:
        warn(f"Error: {' '.join(error.format_message().split()).rstrip('.')}; see --help.")
        return error.exit_code
    except OSError as error:
        warn(f"Error: {error.strerror}{f': {os.fsdecode(error.filename)}' if error.filename else ''}.")
        return 1


def with_wildcards_expanded(arguments: list[str]) -> list[str]:
    if not arguments or not (chosen := typer.main.get_group(app).commands.get(arguments[0])):
        return arguments
    flags = [one for one in chosen.params if isinstance(one, TyperOption) and not one.is_flag]
    return arguments[:1] + wildcards.expand(arguments[1:], {name for flag in flags for name in flag.opts})


def main() -> NoReturn:
    if "train" not in sys.argv[1:2]:  # our own threads fill the cores; BLAS's would only spin beside them
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stdout = sys.stdout or io.TextIOWrapper(io.BytesIO())  # it was closed, as by >&-
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Importing Numba makes a great many lasting objects, among which a search for cycles is wasted.
    gc.set_threshold(200_000)
    warnings.showwarning = lambda message, *_where, **_more: warn(f"Warning: {message}")
    quiet = "serve" in sys.argv[1:2]  # whose first line gives its address, and programs read that
    with compiling_ahead((lambda _: None) if quiet else warn) as wait:
        code = run(with_wildcards_expanded(sys.argv[1:]) if os.name == "nt" else sys.argv[1:])
        if code not in (INTERRUPTED, CLOSED_PIPE):
            with suppress(KeyboardInterrupt), progress_bar() as progress:
                wait(progress)
    gc.freeze()
    sys.exit(code)

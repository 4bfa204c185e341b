"""The command that sets spare copies aside, and brings them back."""

import os
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import bagofcolors
from bagofcolors.cleaning.stopping import StoppedError
from bagofcolors.cli import flags
from bagofcolors.cli.output import count, emit, progress_bar, say, size, warn
from bagofcolors.core.errors import BocError, UsageError
from bagofcolors.core.results import Cleanup
from bagofcolors.core.threads import Progress


def clean(
    to: Annotated[str | None, Option(metavar="FOLDER", help="Move the spare copies here.")] = None,
    undo: Annotated[str | None, Option(metavar="FOLDER", help="Put back what was moved here.")] = None,
    identical: Annotated[
        bool, Option("--identical", help="Only copies with the same bytes as the file that is kept.")
    ] = False,
    prefer: Annotated[
        list[str] | None,
        Option(metavar="FOLDER", help="Of files that hold the same, keep the one here; may be repeated."),
    ] = None,
    db: flags.Db = None,
    as_json: flags.Json = False,
) -> None:
    """Set spare copies aside. Without --to, only show the plan. Nothing is deleted.

    Example: boc clean --to ~/spare-copies

    Example: boc clean --undo ~/spare-copies
    """
    if undo is not None and (to is not None or identical or prefer):
        raise UsageError("--undo puts back all that is in its folder; leave out the other choices.")
    try:
        with progress_bar() as progress:
            if undo is not None:
                cleanup = _undo(undo, db, progress)
            else:
                with bagofcolors.Index.open(db) as index:
                    cleanup = index.clean(to, identical=identical, prefer=prefer or (), progress=progress)
    except StoppedError as error:
        _list(error.cleanup, as_json)
        raise
    _list(cleanup, as_json)
    if not as_json:
        say(_summary(cleanup, to, undo))
    if undo is not None and cleanup.skipped:  # so that a script does not go on to delete the folder
        raise Exit(1)


def _undo(folder: str, db: Path | None, progress: Progress) -> Cleanup:
    """The files come back even if their index is lost or damaged."""
    from bagofcolors.cleaning.undo import bring_back
    from bagofcolors.files.walk import absolute

    try:
        index = bagofcolors.Index.open(db)
    except BocError as error:
        warning = f"Warning: no index was updated. {error}"
        return bring_back(Path(os.fsdecode(absolute(folder))), None, lambda _: warn(warning), progress)
    with index:
        return index.undo_clean(folder, progress=progress)


def _list(cleanup: Cleanup, as_json: bool) -> None:
    for move in cleanup.moves:
        if as_json:
            emit(move)
        else:
            say(f"{size(move.bytes):>10}  {move.path}")
            say(f"{'copy of':>10}  {move.kept}", dim=True)
    for notice in cleanup.skipped:
        warn(f"Skipped {notice.path}: {notice.reason}")


def _summary(cleanup: Cleanup, to: str | None, undo: str | None) -> str:
    files = f"{count(len(cleanup.moves), 'file')} ({size(sum(move.bytes for move in cleanup.moves))})"
    if undo is not None:
        return f"Put back {files}." if cleanup.moves else "No file was put back."
    if not cleanup.moves:
        return "No file can be set aside."
    if to is None:
        return f"{files} can be set aside. Nothing was moved; add --to FOLDER to move them there."
    return f"Moved {files} to {to}. `boc clean --undo` with that folder puts them back."

"""The commands that set spare copies aside, bring them back, and check a card before it is wiped."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import bagofcolors
from bagofcolors import Audit, BocError, Cleanup, FolderSummary, Progress, StoppedError, UsageError
from bagofcolors.cli import flags
from bagofcolors.cli.output import count, emit, print_paths, print_table, progress_bar, say, size, warn

REASONS = 4  # for one folder
HOLDERS = 3


def clean(
    folders: Annotated[
        list[str] | None,
        Argument(metavar="FOLDER", help="Empty these in favour of the rest.", show_default=False),
    ] = None,
    to: Annotated[
        str | None, Option(metavar="FOLDER", help="Move the spare copies to this new or empty folder.")
    ] = None,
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

    Example: boc clean ~/Old-backup --to ~/spare-copies

    Example: boc clean --undo ~/spare-copies
    """
    if undo is not None and (to is not None or identical or prefer or folders):
        raise UsageError("--undo puts back all that is in its folder; leave out the other choices.")
    try:
        with progress_bar() as progress:
            if undo is not None:
                cleanup = _undo(undo, db, progress)
            else:
                with bagofcolors.Index.open(db) as index:
                    cleanup = index.clean(
                        to, folders=folders or (), identical=identical, prefer=prefer or (), progress=progress
                    )
    except StoppedError as error:
        _list(error.cleanup, as_json)
        raise
    _list(cleanup, as_json)
    if not as_json:
        say(_summary(cleanup, to, undo))
    if undo is not None and cleanup.skipped:  # so that a script does not go on to delete the folder
        raise Exit(1)


def missing(
    paths: Annotated[list[str], Argument(metavar="PATH", help="A card, a phone's folder or an old disk.")],
    form: flags.Format = "text",
    nul: flags.Nul = False,
    db: flags.Db = None,
    as_json: flags.Json = False,
) -> None:
    """List the files that the collection lacks, or has only in a poorer copy.

    Every file counts, and each holder is read. The exit code is 0 only if all are held. Nothing is written.

    Example: boc missing /media/card
    """
    chosen = flags.output_form(form, as_json, nul)
    with bagofcolors.Index.open(db) as index, progress_bar() as progress:
        audit = index.missing(paths, progress=progress)
    unheld = [file for file in audit.files if file.status != "held"]
    if chosen == "json":
        for file in audit.files:
            emit(file)
    elif chosen == "csv":
        columns = "path", "status", "held_by", "bytes", "note"
        print_table(columns, ([getattr(file, name) for name in columns] for file in audit.files))
    elif chosen == "paths":
        print_paths((file.path for file in unheld), nul)
    else:
        for file in unheld:
            say(f"{file.status:<8}{size(file.bytes):>10}  {file.path}")
            for line in filter(None, (file.held_by and f"Compared with {file.held_by}.", file.note)):
                say(f"{'':20}{line}", dim=True)
        say(_totals(audit))
    if unheld:
        raise Exit(1)


def some_of(folders: tuple[str, ...]) -> str:
    more = len(folders) - HOLDERS
    return ", ".join(folders[:HOLDERS]) + (f" and {more:,} more" if more > 0 else "")


def _undo(folder: str, db: Path | None, progress: Progress) -> Cleanup:
    """The files come back even if their index is lost or damaged."""
    try:
        index = bagofcolors.Index.open(db)
    except BocError as error:
        cleanup = bagofcolors.undo_clean(folder, progress=progress)
        if cleanup.moves:
            warn(f"Warning: no index was updated. {error}")
        return cleanup
    with index:
        return index.undo_clean(folder, progress=progress)


def _list(cleanup: Cleanup, as_json: bool) -> None:
    for folder in () if as_json else cleanup.folders:
        _describe(folder, folder.path in cleanup.emptied)
    for move in cleanup.moves:
        if as_json:
            emit(move)
        else:
            say(f"{size(move.bytes):>10}  {move.path}")
            say(f"{'kept':>10}  {move.kept}", dim=True)
    for notice in cleanup.skipped:
        warn(f"Skipped {notice.path}: {notice.reason}")


def _describe(folder: FolderSummary, emptied: bool) -> None:
    say(folder.path, bold=True)
    if folder.going:
        going = f"{count(folder.going, 'file')} ({size(folder.going_bytes)})"
        say(f"  Going: {going}, held in {some_of(folder.kept_in)}")
    say(
        f"  Staying: {count(folder.staying, 'file')}"
        if not emptied
        else "  Nothing stays, so the folder goes too."
    )
    reasons = list(folder.reasons.items())
    for reason, files in reasons[:REASONS]:
        say(f"  {files:>7,}  {reason}")
    if others := sum(files for _, files in reasons[REASONS:]):
        say(f"  {others:>7,}  Other reasons.")
    say()


def _summary(cleanup: Cleanup, to: str | None, undo: str | None) -> str:
    files = f"{count(len(cleanup.moves), 'file')} ({size(sum(move.bytes for move in cleanup.moves))})"
    if undo is not None:
        return f"Put back {files}." if cleanup.moves else "No file was put back."
    if not cleanup.moves:
        return "No file can be set aside."
    if to is None:
        return f"{files} can be set aside. Nothing was moved; add --to FOLDER to move them there."
    emptied = f", and removed {count(len(cleanup.emptied), 'empty folder')}" if cleanup.emptied else ""
    return f"Moved {files} to {to}{emptied}. `boc clean --undo` with that folder puts them back."


def _totals(audit: Audit) -> str:
    files, sizes = Counter[str](), Counter[str]()
    for file in audit.files:
        files[file.status] += 1
        sizes[file.status] += file.bytes
    parts = (
        f"{files[one]:,} {one} ({size(sizes[one])})" for one in ("held", "poorer", "missing") if files[one]
    )
    litter = f" Passed over {count(audit.litter, 'system file')}, such as .DS_Store." if audit.litter else ""
    verdict = (
        "The collection holds everything." if audit.complete else "The collection does not hold everything."
    )
    return f"{count(len(audit.files), 'file')}: {', '.join(parts)}.{litter} {verdict}"

"""Commands that make and look after an index."""

import os
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

import bagofcolors
from bagofcolors import BocError, DamagedError, Info, NoIndexError, Report
from bagofcolors.cli.flags import ClusterAddress, Db, Json, ModelFile
from bagofcolors.cli.output import count, emit, name_of, progress_bar, say, size, warn


def index(
    paths: Annotated[list[str] | None, Argument(metavar="PATH", help="Folders or files.")] = None,
    db: Db = None,
    features: Annotated[
        Literal["all", "color"] | None, Option(help="Colour and keypoints, or colour alone.")
    ] = None,
    model: ModelFile = None,
    workers: Annotated[int | None, Option(min=1, metavar="N", help="Threads; by default one a core.")] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Leave out what matches, from now on; may be repeated.")
    ] = None,
    clear_excludes: Annotated[
        bool, Option("--clear-excludes", help="Forget the globs of these folders, or of all.")
    ] = False,
    videos: Annotated[
        bool, Option("--videos", help="From now on, look inside videos and animations.")
    ] = False,
    documents: Annotated[
        bool, Option("--documents", help="From now on, look inside PDFs and multi-page TIFFs.")
    ] = False,
    fine: Annotated[
        bool, Option("--fine", help="Also keep finer keypoints, to find small parts of large pictures.")
    ] = False,
    semantic: Annotated[
        bool, Option("--semantic", help="Also keep meanings, to search by words and by kind.")
    ] = False,
    semantic_model: Annotated[
        str | None, Option(metavar="NAME|FOLDER", help="Another SigLIP for --semantic.")
    ] = None,
    cluster: ClusterAddress = None,
    as_json: Json = False,
) -> None:
    """Add photos, or with no path refresh the folders already added.

    Example: boc index ~/Pictures --exclude "*/Screenshots"
    """
    # A mistyped path must not leave an empty index behind.
    missing = [path for path in paths or () if not os.path.exists(os.path.expanduser(path))]
    wanted = {"local": features == "all", "fine": fine, "semantic": semantic or semantic_model is not None}
    try:
        # An index that is colour-only gains the rest below.
        required = None if features == "all" and _exists(db) else features
        opened = bagofcolors.Index.open(
            db, create=bool(paths) and not missing, features=required, model=model, cluster=cluster
        )
    except NoIndexError:
        if missing:
            raise BocError(f"There is no file or folder {missing[0]}; check its spelling.") from None
        raise
    with opened, progress_bar() as progress:
        for name in filter(wanted.get, wanted):
            opened.add_channel(name, model=semantic_model if name == "semantic" else None, progress=progress)
        report = opened.add(
            *paths or (),
            exclude=exclude or (),
            clear_excludes=clear_excludes,
            videos=videos,
            documents=documents,
            workers=workers,
            progress=progress,
        )
        gaps = _gaps(opened.info()) if any(wanted.values()) else []
    for gap in gaps:
        warn(f"Warning: {gap}; a file gains it once it can be read, and an id when it is added again.")
    for notice in report.warnings:
        warn(f"Warning: {name_of(notice)}: {notice.reason}")
    if as_json:
        return emit(report)
    for notice in report.skipped:
        warn(f"Skipped {name_of(notice)}: {notice.reason}")
    return say(_summary(report))


def _exists(db: Path | None) -> bool:
    try:
        bagofcolors.Index.open(db).close()
    except NoIndexError:
        return False
    return True


def _summary(report: Report) -> str:
    counts = {name: getattr(report, name) for name in ("added", "updated", "moved", "removed", "unchanged")}
    parts = [
        f"{number:,} {name}" for name, number in (counts | {"skipped": len(report.skipped)}).items() if number
    ]
    clauses = [", ".join(parts) or "No pictures found"]
    clauses += [
        f"{count(number, 'image')} gained the {name} channel" for name, number in report.gained.items()
    ]
    for verb, kinds in (
        ("described", {"frame": report.frames, "page": report.pages}),
        ("passed over", report.passed_over),
        ("left out", report.left_out),
    ):
        if listed := [count(number, kind) for kind, number in sorted(kinds.items()) if number]:
            clauses.append(f"{verb} {' and '.join(filter(None, [', '.join(listed[:-1]), listed[-1]]))}")
    return "; ".join(clauses) + "."


def remove(
    paths: Annotated[list[str], Argument(metavar="PATH", help="Folders or files.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Forget photos until they are named to `boc index` again. The files are not touched.

    Example: boc remove ~/Pictures/private
    """
    with bagofcolors.Index.open(db) as opened:
        removed = opened.remove(paths)
    emit({"removed": removed}) if as_json else say(f"Removed {count(removed, 'image')} from the index.")


def merge(
    others: Annotated[list[Path], Argument(metavar="OTHER_DB", help="Indexes made with the same model.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Take in other indexes, without reading their photos.

    Example: boc merge laptop.boc --db archive.boc
    """
    with bagofcolors.Index.open(others[0]) as first:
        model, features = first.model, first.features
    try:
        opened = bagofcolors.Index.open(db)
    except NoIndexError:
        opened = bagofcolors.Index.open(db, create=True, model=model, features=features)
    with opened:
        added = opened.merge(*others)
    emit({"added": added}) if as_json else say(f"Took in {count(added, 'image')}.")


def info(db: Db = None, as_json: Json = False) -> None:
    """Say what an index holds.

    Example: boc info --json
    """
    with bagofcolors.Index.open(db) as opened:
        facts = opened.info()
    if as_json:
        return emit(facts)
    each = f" ({size(facts.bytes / facts.images)} an image)" if facts.images else ""
    say(f"Index     {opened.path}")
    say(f"Images    {facts.images:,}" + (f", {facts.offline:,} of them offline" if facts.offline else ""))
    say(f"Size      {size(facts.bytes)}{each}")
    say(f"Features  {facts.features}")
    say(f"Channels  {', '.join(facts.channels)}" + "".join(f"; {gap}" for gap in _gaps(facts)))
    if facts.media:
        say(f"Inside    {' and '.join(f'{medium}s' for medium in facts.media)}")
    say(f"Model     {facts.model}")
    say(f"Format    {facts.format_version}")
    for number, root in enumerate(facts.roots):
        globs = ", ".join(facts.excluded.get(root, ()))
        say(f"{'' if number else 'Folders':10}{root}" + (f" (excluding {globs})" if globs else ""))
    return None


def check(db: Db = None, as_json: Json = False) -> None:
    """Find damage in an index, and say how to repair it.

    Example: boc check
    """
    try:
        with bagofcolors.Index.open(db) as opened:
            problems = opened.check()
    except DamagedError as error:
        problems = [str(error)]
    if as_json:
        emit({"ok": not problems, "problems": problems})
    elif not problems:
        say("The index is sound.")
    for problem in problems:
        warn(problem)
    raise Exit(1 if problems else 0)


def _gaps(facts: Info) -> list[str]:
    lacking = {name: facts.images - having for name, having in facts.channels.items()}
    return [f"the {name} channel is missing for {count(n, 'image')}" for name, n in lacking.items() if n]

"""The command that lists copies: of files, of whole folders, or in another index."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Option

import bagofcolors
from bagofcolors import Group, HeldFolder, Info, Item, Match, Member, Repeat, UsageError
from bagofcolors.cli import flags
from bagofcolors.cli.cleaning import some_of
from bagofcolors.cli.output import count, emit, name_of, print_paths, print_table, progress_bar, say, size

LEFT_OVER = 5  # files that are named for one folder
_KINDS = {"identical": "identical files", "edited": "copies", "similar": "similar shots"}


def duplicates(
    db: flags.Db = None,
    folders: Annotated[
        bool, Option("--folders", help="List the folders that are wholly or mostly held elsewhere.")
    ] = False,
    against: Annotated[
        list[Path] | None, Option(metavar="OTHER_DB", help="List what this other index repeats. Repeatable.")
    ] = None,
    similar: Annotated[
        bool, Option("--similar", help="List bursts and other shots of one moment, the sharpest first.")
    ] = False,
    prefer: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", help="Of files that hold the same, put this folder's first. Repeatable."),
    ] = None,
    html: flags.Html = None,
    form: flags.Format = "text",
    nul: flags.Nul = False,
    as_json: flags.Json = False,
) -> None:
    """List identical files and copies, the original first.

    Each is compared with the first, and called removable if it holds nothing more. Nothing is deleted.
    `--format paths` prints the removable files; with --folders, the folders that are wholly held.

    Example: boc duplicates --html copies.html

    Example: boc duplicates --folders

    Example: boc duplicates --db test.boc --against train.boc
    """
    chosen = flags.output_form(form, as_json, nul)
    if against and prefer:
        raise UsageError("--against lists the copies in another index; leave out --prefer.")
    if folders and (against or similar or html):
        raise UsageError("--folders lists folders of this index; leave out --against, --similar and --html.")
    html = html and flags.output_file(html, "--html")
    with bagofcolors.Index.open(db) as index:
        if folders:
            with progress_bar() as progress:
                held = index.duplicate_folders(prefer=prefer or (), progress=progress)
            _print_folders(held, chosen, nul)
        elif against:
            repeats, others = _repeats(index, against, similar)
            _write_sheet(html, index, [(_times(one), (one, *one.matches)) for one in repeats])
            _print_repeats(repeats, chosen, nul, count(_compared(index.info()), "image"), others)
        else:
            with progress_bar() as progress:
                groups = index.duplicates(similar=similar, prefer=prefer or (), progress=progress)
            _write_sheet(
                html, index, [(_title(one), one.members) for one in groups], [one.why for one in groups]
            )
            _print_groups(groups, chosen, nul, _summary(groups, similar, index.info()))


def _repeats(index: "bagofcolors.Index", others: Sequence[Path], similar: bool) -> tuple[list[Repeat], str]:
    """One for each image, with its matches in all the other indexes; and a phrase that names those."""
    repeats: dict[tuple[str, str], Repeat] = {}
    names = []
    for path in dict.fromkeys(others):
        with bagofcolors.Index.open(path) as other, progress_bar() as progress:
            names.append(f"{path} ({count(_compared(other.info()), 'image')})")
            for repeat in index.duplicates_against(other, similar=similar, progress=progress):
                key = repeat.path or "", str(repeat.id)
                earlier = repeats[key].matches if key in repeats else ()
                repeats[key] = replace(repeat, matches=tuple(dict.fromkeys(earlier + repeat.matches)))
    return [repeats[key] for key in sorted(repeats)], " or ".join(names)


def _write_sheet(
    path: Path | None,
    index: "bagofcolors.Index",
    sets: Sequence[tuple[str, Sequence[Item]]],
    reasons: Sequence[str] = (),
) -> None:
    if path:
        from bagofcolors.cli.contact_sheet import write_groups_sheet

        write_groups_sheet(path, index, sets, reasons)


def _print_groups(groups: Sequence[Group], chosen: str, nul: bool, summary: str) -> None:
    if chosen == "json":
        for group in groups:
            emit({"paths": group.paths} | asdict(group))
    elif chosen == "paths":
        print_paths((member.path for group in groups for member in group.members if member.removable), nul)
    elif chosen == "csv":
        columns = "path", "id", "relation", "removable", "held_by", "width", "height", "bytes"
        rows = (
            [number, group.kind, *(getattr(member, name) for name in columns), _note(group, member)]
            for number, group in enumerate(groups, 1)
            for member in group.members
        )
        print_table(("group", "kind", *columns, "note"), rows)
    else:
        for group in groups:
            say(_title(group), bold=True)
            for member in group.members:
                _print_item(member, _note(group, member))
        say(summary)


def _print_repeats(repeats: Sequence[Repeat], chosen: str, nul: bool, ours: str, others: str) -> None:
    standing = [repeat for repeat in repeats if _is_there(repeat) and any(map(_is_there, repeat.matches))]
    if chosen == "json":
        for repeat in repeats:
            emit(repeat)
    elif chosen == "paths":
        print_paths((repeat.path for repeat in standing), nul)
    elif chosen == "csv":
        rows = (
            [repeat.path, repeat.id, match.path, match.id, match.relation, match.checked]
            for repeat in repeats
            for match in repeat.matches
        )
        print_table(("path", "id", "match_path", "match_id", "relation", "checked"), rows)
    else:
        for repeat in repeats:
            say(_times(repeat), bold=True)
            for item in (repeat, *repeat.matches):
                _print_item(item, "" if _is_there(item) else "The file is not there now.")
        say(
            f"{len(standing):,} of {ours} repeated in {others}."
            if standing
            else f"No duplicates of {ours} in {others}."
        )
        if gone := len(repeats) - len(standing):
            say(
                f"Not counted: {count(gone, 'image')} whose file, or each of whose matches, is not there now."
            )
        if standing:
            say("A repeat may be a poorer copy; before you delete anything, ask `boc missing`.")


def _print_folders(folders: Sequence[HeldFolder], chosen: str, nul: bool) -> None:
    if chosen == "json":
        for folder in folders:
            emit(folder)
    elif chosen == "paths":
        print_paths((folder.path for folder in folders if not folder.left), nul)
    elif chosen == "csv":
        rows = ([f.path, f.files, f.bytes, f.held, f.held_bytes, "; ".join(f.holders)] for f in folders)
        print_table(("path", "files", "bytes", "held", "held_bytes", "holders"), rows)
    else:
        for folder in folders:
            _print_folder(folder)
        held = size(sum(folder.held_bytes for folder in folders))
        spare = f"{count(len(folders), 'folder')}, with {held} held elsewhere"
        say(
            f"{spare}; `boc clean FOLDER` shows the plan."
            if folders
            else "No folder is mostly held elsewhere."
        )


def _print_folder(folder: HeldFolder) -> None:
    say(folder.path, bold=True)
    files, holders = count(folder.files, "file"), some_of(folder.holders)
    if not folder.left:
        say(f"  Wholly held in {holders}: {files}, {size(folder.bytes)}.")
        return
    say(f"  Mostly held in {holders}: {folder.held:,} of {files}, {size(folder.held_bytes)}.")
    say(f"  Left over: {count(len(folder.left), 'file')}, {size(folder.bytes - folder.held_bytes)}.")
    for notice in folder.left[:LEFT_OVER]:
        say(f"    {os.path.relpath(name_of(notice), folder.path)}: {notice.reason}")
    if len(folder.left) > LEFT_OVER:
        say(f"    and {len(folder.left) - LEFT_OVER:,} smaller; --json lists them all.")


def _print_item(item: Item, note: str) -> None:
    pixels = f"{item.width}×{item.height}" if item.width else ""
    say(f"  {_status(item):<20}  {pixels:>11}  {size(item.bytes):>10}  {name_of(item)}")
    if note:
        say(f"    {note}")


def _title(group: Group) -> str:
    return f"{len(group.members)} {_KINDS[group.kind]}"


def _times(repeat: Repeat) -> str:
    return f"Repeated {count(len(repeat.matches), 'time')}"


def _note(group: Group, member: Member) -> str:
    return group.why if member is group.members[0] else member.note


def _is_there(item: Item) -> bool:
    return item.path is None or os.path.exists(item.path)


def _compared(info: Info) -> int:
    return info.images - info.offline


def _status(item: Item) -> str:
    if not isinstance(item, Member | Match):
        return ""
    if isinstance(item, Member) and item.removable:
        return f"{item.relation}, removable"
    return item.relation if item.checked else f"{item.relation}, unchecked"


def _summary(groups: Sequence[Group], similar: bool, info: Info) -> str:
    among = count(_compared(info), "image") + (
        f" ({info.offline:,} more are offline)" if info.offline else ""
    )
    if not groups:
        return f"No {'similar shots' if similar else 'duplicates'} among {among}."
    found = f"{count(len(groups), 'group')} among {among}."
    if spare := sum(member.removable for group in groups for member in group.members):
        reclaimable = size(sum(group.reclaimable for group in groups))
        return f"{found} {count(spare, 'removable file')}, {reclaimable}; `boc clean` shows the plan."
    return found

"""The command that lists copies."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

import bagofcolors
from bagofcolors.cli import flags
from bagofcolors.cli.output import count, emit, name_of, progress_bar, say, size
from bagofcolors.cli.text import printable
from bagofcolors.core.errors import UsageError
from bagofcolors.core.results import Group, Item, Match, Member

_KINDS = {"identical": "identical files", "edited": "copies", "similar": "similar shots"}


def duplicates(
    db: flags.Db = None,
    against: Annotated[
        Path | None, Option(metavar="OTHER_DB", help="List what this other index repeats.")
    ] = None,
    html: flags.Html = None,
    as_json: flags.Json = False,
    similar: Annotated[
        bool, Option("--similar", help="List bursts and other shots of one moment, the sharpest first.")
    ] = False,
    prefer: Annotated[
        list[Path] | None,
        Option(metavar="FOLDER", help="Of files that hold the same, put this folder's first. Repeatable."),
    ] = None,
) -> None:
    """List identical files and copies, the original first.

    Each is compared with the first, and called removable if it holds nothing more. Nothing is deleted.

    Example: boc duplicates --html copies.html

    Example: boc duplicates --db test.boc --against train.boc
    """
    if against and (similar or prefer):
        raise UsageError("--against lists the copies in another index; leave out --similar and --prefer.")
    html = html and flags.output_file(html, "--html")
    sets: list[tuple[str, tuple[Item, ...]]]
    with bagofcolors.Index.open(db) as index:
        with progress_bar() as progress:
            if against:
                repeats = index.duplicates_against(against, progress=progress)
                records = [asdict(repeat) for repeat in repeats]
                sets = [(f"Repeated {count(len(r.matches), 'time')}", (r, *r.matches)) for r in repeats]
                reasons, summary = [""] * len(sets), f"{count(len(sets), 'image')} repeated in {against}."
            else:
                groups = index.duplicates(similar=similar, prefer=prefer or (), progress=progress)
                records = [{"paths": group.paths} | asdict(group) for group in groups]
                sets = [(f"{len(group.members)} {_KINDS[group.kind]}", group.members) for group in groups]
                reasons, summary = [group.why for group in groups], _summary(groups)
        if html:
            from bagofcolors.cli.contact_sheet import write_groups_sheet

            write_groups_sheet(html, index, sets, reasons)
    if as_json:
        for record in records:
            emit(record)
        return
    for (title, members), why in zip(sets, reasons, strict=True):
        say(title, bold=True)
        for member in members:
            pixels = f"{member.width}×{member.height}"
            say(f"  {_status(member):<20}  {pixels:>11}  {size(member.bytes):>10}  {name_of(member)}")
            if note := (why if member is members[0] else member.note if isinstance(member, Member) else ""):
                say(f"    {printable(note)}")
    say(summary if sets else "No similar shots." if similar else "No duplicates.")


def _status(item: Item) -> str:
    if not isinstance(item, Member | Match):
        return ""
    if isinstance(item, Member) and item.removable:
        return f"{item.relation}, removable"
    return item.relation if item.checked else f"{item.relation}, unchecked"


def _summary(groups: list[Group]) -> str:
    found = f"{count(len(groups), 'group')}."
    if spare := sum(member.removable for group in groups for member in group.members):
        reclaimable = size(sum(group.reclaimable for group in groups))
        return f"{found} {count(spare, 'removable file')}, {reclaimable}; `boc clean` shows the plan."
    return found

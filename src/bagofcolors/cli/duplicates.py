"""The command that lists copies."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Option

import bagofcolors
from bagofcolors.cli import flags
from bagofcolors.cli.output import count, emit, name_of, progress_bar, say, size
from bagofcolors.results import Item


def duplicates(
    db: flags.Db = None,
    against: Annotated[
        Path | None, Option(metavar="OTHER_DB", help="List what this other index repeats.")
    ] = None,
    html: flags.Html = None,
    as_json: flags.Json = False,
) -> None:
    """List identical files and edited copies, the best copy first. Nothing is deleted.

    Example: boc duplicates --html copies.html

    Example: boc duplicates --db test.boc --against train.boc
    """
    html = html and flags.output_file(html, "--html")
    sets: list[tuple[str, tuple[Item, ...]]]
    with bagofcolors.Index.open(db) as index:
        with progress_bar() as progress:
            if against:
                repeats = index.duplicates_against(against, progress=progress)
                records = [asdict(repeat) for repeat in repeats]
                sets = [(f"Repeated {count(len(r.matches), 'time')}", (r, *r.matches)) for r in repeats]
            else:
                groups = index.duplicates(progress=progress)
                records = [{"paths": group.paths} | asdict(group) for group in groups]
                sets = [
                    (
                        f"{len(g.members)} {'identical files' if g.kind == 'identical' else 'copies'}",
                        g.members,
                    )
                    for g in groups
                ]
        if html:
            from bagofcolors.sheets import write_groups_sheet

            write_groups_sheet(html, index, sets)
    if as_json:
        for record in records:
            emit(record)
        return
    for title, members in sets:
        say(title, bold=True)
        for member in members:
            say(f"  {f'{member.width}×{member.height}':>11}  {size(member.bytes):>10}  {name_of(member)}")
    found = (
        f"{count(len(sets), 'image')} repeated in {against}." if against else f"{count(len(sets), 'group')}."
    )
    say(found if sets else "No duplicates.")

"""Contact sheets: one HTML file that needs no script, no network and none of the photos."""

import base64
import html
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from bagofcolors import BocError, Hit, Index, Item, Match, Member
from bagofcolors.cli.flags import Region
from bagofcolors.cli.hits import Answer, no_match, position, verdict
from bagofcolors.cli.output import size
from bagofcolors.cli.text import printable

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="bagofcolors">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --page: #f7f5f1; --card: #fff; --well: #ebe8e1; --ink: #1d1b18;
  --soft: #6b665d; --good: #13734a; --doubt: #8a5a00 }
@media screen and (prefers-color-scheme: dark) { :root { --page: #141312; --card: #201f1d; --well: #2b2927;
  --ink: #f1eee8; --soft: #a39d92; --good: #5fd6a0; --doubt: #f0bd5e } }
* { box-sizing: border-box; margin: 0 }
body { max-width: 1500px; margin: auto; padding: 40px clamp(16px, 4vw, 48px); background: var(--page);
  color: var(--ink); font: 14px/1.45 Inter, system-ui, sans-serif; overflow-wrap: anywhere }
h1 { font-size: 28px; letter-spacing: -.02em }
h2 { font-size: 17px }
section { margin-top: 28px; padding-top: 22px; border-top: 1px solid var(--well) }
p, small { color: var(--soft) }
.good { color: var(--good); font-weight: 600 }
.doubt { color: var(--doubt); font-weight: 600 }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(200px, 42vw), 1fr)); gap: 14px;
  margin-top: 14px }
figure { overflow: hidden; border-radius: 12px; background: var(--card); box-shadow: 0 1px 3px #0002;
  break-inside: avoid; print-color-adjust: exact }
.query { outline: 2px solid var(--ink) }
.frame { position: relative; display: flex; aspect-ratio: 1; background: var(--well) }
.frame > img, .frame > svg { position: absolute; width: 100%; height: 100%; object-fit: contain }
.frame > p { margin: auto; padding: 16px; text-align: center }
polygon { fill: none; stroke: #2ee59d; stroke-width: 3; stroke-linejoin: round;
  vector-effect: non-scaling-stroke }
polygon:first-child { stroke: #000a; stroke-width: 6 }
figcaption { display: grid; gap: 2px; padding: 10px 12px 12px }
small { font-size: 12px }
</style>
"""


def write_hits_sheet(
    path: Path,
    index: Index,
    answers: Iterable[Answer],
    region: Region | None = None,
    colors: str | None = None,
) -> None:
    """Each query with its hits. `region` and `colors` are those that were asked for."""

    def section(answer: Answer) -> str:
        title = answer.query or "By date"
        if answer.image is not None:
            first = _picture_card(index, answer.image, title, region)
            title = os.path.basename(title) if isinstance(answer.image, str) else "Standard input"
        else:
            first = "" if answer.query is None else _typed_card(index, title, colors)
        cards = _cards(index, answer.hits, _hit_label, answer.first_rank)
        return _section(title, _summary(answer), [first, *cards])

    sections = (section(answer) for answer in answers if not answer.error)
    _write(path, "Search results", sections, "No query could be read.")


def write_groups_sheet(
    path: Path, index: Index, groups: Sequence[tuple[str, Sequence[Item]]], reasons: Sequence[str] = ()
) -> None:
    """Each titled group of copies, with why its first is first. Its members may come from other indexes."""
    sections = (
        _section(title, why and f"<p>The first: {_text(why)}</p>", _cards(index, members, _copy_label))
        for (title, members), why in zip(groups, reasons or [""] * len(groups), strict=True)
    )
    _write(path, "Duplicates", sections, "No duplicates.")


def _write(path: Path, title: str, sections: Iterable[str], if_empty: str) -> None:
    with open(os.path.expanduser(path), "w", encoding="utf-8") as file:
        file.write(f"{_HEAD}<title>{title}</title>\n<h1>{title}</h1>\n")
        if not sum(map(file.write, sections)):  # one at a time, since there may be thousands
            file.write(f"<section><p>{if_empty}</p></section>\n")


def _section(title: str, note: str, cards: Iterable[str]) -> str:
    return f'<section><h2>{_text(title)}</h2>{note}\n<div class="cards">\n{"".join(cards)}</div></section>\n'


def _summary(answer: Answer) -> str:
    doubts = [*answer.caveats, *([no_match(answer)] if answer.unverified else [])]
    lines = "".join(f'<p class="doubt">{_text(doubt)}</p>' for doubt in doubts)
    if verified := sum(isinstance(hit, Hit) and hit.verified for hit in answer.hits):
        return f'{lines}<p class="good">{verified} verified match{"es" if verified > 1 else ""}</p>'
    return lines if lines or answer.hits else "<p>No hits.</p>"


def _hit_label(rank: int, hit: Item) -> str:
    if not isinstance(hit, Hit):
        return (hit.taken or "no date").replace("T", " ")
    label = " · ".join(filter(None, (f"#{rank}", f"score {hit.score:.3f}", position(hit))))
    return f'{label}<br><span class="good">{verdict(hit.match)}</span>' if hit.verified else label


def _copy_label(_rank: int, item: Item) -> str:
    if not isinstance(item, Member | Match):
        return size(item.bytes)
    label = f"{size(item.bytes)} · {item.relation}"
    if not item.checked:
        return f'{label}<br><span class="doubt">not checked</span>'
    if isinstance(item, Member) and item.removable:
        return f'{label}<br><span class="good">removable</span>'
    return f"{label}<br>{_text(item.note)}" if isinstance(item, Member) and item.note else label


def _cards(
    index: Index, items: Sequence[Item], label: Callable[[int, Item], str], first: int = 1
) -> Iterator[str]:
    def picture(item: Item) -> bytes | None:
        if (jpeg := index.thumbnail(item)) or not (item.path and item.online):
            return jpeg
        with suppress(BocError):  # it is another index's
            preview = index.preview(item.path)
            return preview.jpeg if preview.key == item.key else None
        return None

    with ThreadPoolExecutor(os.cpu_count()) as threads:
        jpegs = list(threads.map(picture, items))
    for rank, (item, jpeg) in enumerate(zip(items, jpegs, strict=True), first):
        folder, name = os.path.split(item.path) if item.path else ("", f"id {item.id}")
        corners = item.corners if isinstance(item, Hit) else None
        frame = _picture(jpeg, item.width, item.height, corners) if jpeg else _placeholder(item)
        facts = f"{item.width}×{item.height}" + ("" if item.online else " · offline")
        yield _card(frame, name, [label(rank, item), facts, _text(folder)], title=item.path or name)


def _placeholder(item: Item) -> str:
    if item.path is None:
        return "<p>No preview<br>Indexed by id</p>"
    return f"<p>No preview<br>{'File changed or missing' if item.online else 'Offline'}</p>"


def _picture_card(index: Index, image: str | bytes, name: str, region: Region | None) -> str:
    facts, corners = [], None
    if region:
        x, y, w, h = region
        corners = (x, y), (x + w, y), (x + w, y + h), (x, y + h)
        facts.append(f"region {x:g},{y:g},{w:g},{h:g}")
    try:
        preview = index.preview(image)
        frame = _picture(preview.jpeg, preview.width, preview.height, corners)
        facts.append(f"{preview.width}×{preview.height}")
    except BocError:  # it has gone since the search
        frame = "<p>No preview</p>"
    return _card(frame, "Query", [*facts, _text(os.path.dirname(name))], title=name, kind="query")


def _typed_card(index: Index, typed: str, colors: str | None) -> str:
    tints = index.read_colors(colors) if colors else []
    bands = "".join(f'<div style="width: {tint.share:.2%}; background: {tint.hex}"></div>' for tint in tints)
    return _card(bands or f"<p>{_text(typed)}</p>", "Query", [_text(typed)], title=typed, kind="query")


def _picture(jpeg: bytes, width: int, height: int, corners: Sequence[tuple[float, float]] | None) -> str:
    image = f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
    if not corners:
        return image
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
    outline = 2 * f'<polygon points="{points}"/>'  # dark under light, to show on any photo
    # The inner element clips the outline to the picture.
    return f'{image}<svg viewBox="0 0 {width} {height}"><svg>{outline}</svg></svg>'


def _card(frame: str, name: str, lines: list[str], title: str, kind: str = "image") -> str:
    """`name` and `title` are text; the rest is markup."""
    facts = "".join(f"<small>{line}</small>" for line in lines if line)
    return (
        f'<figure class="{kind}" title="{_text(title)}"><div class="frame">{frame}</div>'
        f"<figcaption><b>{_text(name)}</b>{facts}</figcaption></figure>\n"
    )


def _text(text: str) -> str:
    return html.escape(printable(text))

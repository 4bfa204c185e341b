"""The answers of `boc search`, in each format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass

from bagofcolors import Hit, Item
from bagofcolors.cli.output import emit, name_of, print_paths, print_table, say, warn

HIT_COLUMNS = "score", "verified", "match", "time", "page"
IMAGE_COLUMNS = "width", "height", "bytes", "taken", "online"
WHOLE = 0.8  # of a hit's area; a match that covers less is a part of it


@dataclass(frozen=True)
class Answer:
    """What one query found. Filters alone have no query, and list images that are not hits."""

    query: str | None  # a path, "-" for standard input, or the typed words and colours
    hits: Sequence[Item] = ()
    image: str | bytes | None = None
    error: str | None = None
    caveats: Sequence[str] = ()
    unverified: bool = False  # a match was sought, and none was found
    first_rank: int = 1


def print_answers(answers: Iterable[Answer], form: str, nul: bool, copies: Mapping[str, str] | None) -> None:
    """`copies` says where each file went, if any were to be copied."""
    answers = _with_messages(answers, caveats=form != "text")
    if form == "paths":
        print_paths((hit.path for answer in answers for hit in answer.hits), nul)
    elif form == "csv":
        added = [] if copies is None else ["copied_to"]
        columns = ["path", "id", *HIT_COLUMNS, *IMAGE_COLUMNS, *added]
        rows = (row for answer in answers for row in _rows(answer, columns, copies))
        print_table(["query", "rank", *columns, "error"], rows)
    else:
        for answer in answers:
            emit(_record(answer, copies)) if form == "json" else _print_text(answer)


def verdict(match: str | None) -> str:
    return f"verified {match}" if match else "verified"


def position(hit: Hit) -> str:
    """Where in its video or document a hit is; empty for a picture."""
    if hit.time is None:
        return "" if hit.page is None else f"page {hit.page}"
    minutes, tenths = divmod(round(10 * hit.time), 600)
    hours, minutes = divmod(minutes, 60)
    return f"time {f'{hours}:{minutes:02}' if hours else minutes}:{tenths / 10:04.1f}"


def no_match(answer: Answer) -> str:
    return "There is no verified match" + ("; these only look alike." if answer.hits else ".")


def _with_messages(answers: Iterable[Answer], caveats: bool) -> Iterator[Answer]:
    for answer in answers:
        if answer.error:
            warn(f"Error: {answer.query}: {answer.error}")
        for caveat in answer.caveats if caveats else ():
            warn(f"Warning: {caveat}")
        yield answer


def _fields(hit: Item, copies: Mapping[str, str] | None) -> dict[str, object]:
    return asdict(hit) | ({} if copies is None else {"copied_to": copies.get(hit.path or "")})


def _record(answer: Answer, copies: Mapping[str, str] | None) -> dict[str, object]:
    record = {"query": answer.query, "hits": [_fields(hit, copies) for hit in answer.hits]}
    return record | {key: value for key in ("error", "caveats") if (value := getattr(answer, key))}


def _rows(answer: Answer, columns: list[str], copies: Mapping[str, str] | None) -> Iterator[list[object]]:
    """A query that found nothing has a row too, or a table would not show which those are."""
    for rank, hit in enumerate(answer.hits, answer.first_rank):
        yield [answer.query, rank, *map(_fields(hit, copies).get, columns), None]
    if answer.query is not None and not answer.hits:
        yield [answer.query, None, *(None for _ in columns), answer.error]


def _print_text(answer: Answer) -> None:
    if answer.error:
        return
    if answer.query is None:
        for item in answer.hits:
            say(f"{(item.taken or 'no date').replace('T', ' '):19}  {name_of(item)}{_notes(item)}")
        if not answer.hits:
            say("No image passes these filters.")
        return
    say(answer.query, bold=True)
    for caveat in answer.caveats:
        say(f"  {caveat}", fg="yellow")
    if answer.unverified:
        say(f"  {no_match(answer)}", fg="yellow")
    elif not answer.hits:
        say("  No hits.")
    hits = [hit for hit in answer.hits if isinstance(hit, Hit)]
    marks = [f"{verdict(hit.match)}  " if hit.verified else "" for hit in hits]
    width = max(map(len, marks), default=0)
    for rank, (hit, mark) in enumerate(zip(hits, marks, strict=True), answer.first_rank):
        line = f"  {rank:>3}  {hit.score:6.3f}  {mark:{width}}{name_of(hit)}{_notes(hit)}"
        say(line, fg="green" if hit.verified else None)


def _notes(item: Item) -> str:
    notes = [
        "" if item.online else "offline",
        *((position(item), _box(item)) if isinstance(item, Hit) else ()),
    ]
    return f"  ({'; '.join(filter(None, notes))})" if any(notes) else ""


def _box(hit: Hit) -> str:
    """Around the match, if it is only a part of the hit; in the form that --region takes."""
    if not hit.corners:
        return ""
    xs, ys = zip(*hit.corners, strict=True)
    left, top = max(min(xs), 0), max(min(ys), 0)
    width, height = min(max(xs), hit.width) - left, min(max(ys), hit.height) - top
    is_part = width * height < WHOLE * hit.width * hit.height
    return f"at {left:.0f},{top:.0f},{width:.0f},{height:.0f}" if is_part else ""

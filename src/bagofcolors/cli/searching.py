"""The command that searches."""

import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import bagofcolors
from bagofcolors import BocError, Progress, UsageError, Voting, Weighting
from bagofcolors.cli import flags
from bagofcolors.cli.hits import Answer, print_answers
from bagofcolors.cli.output import count, progress_bar, warn

if TYPE_CHECKING:
    from bagofcolors import Index

HITS = 10
STANDARD_INPUT = "-"
MOST_PIPED_BYTES = 1 << 30


def search(
    images: Annotated[
        list[str] | None,
        Argument(
            metavar="IMAGE", help="Photos or crops to look for, folders of them, or - for standard input."
        ),
    ] = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="Look for what these words describe.")] = None,
    colors: Annotated[
        str | None, Option(metavar="LIST", help="Look for all of these weighted colours.")
    ] = None,
    subject: flags.Subject = False,
    region: Annotated[str | None, Option(metavar="X,Y,W,H", help="Look for this part of the query.")] = None,
    method: flags.MethodFlag = "auto",
    k: Annotated[
        int | None, Option("-k", min=1, metavar="N", help=f"Hits for each query; {HITS} by default.")
    ] = None,
    verified: Annotated[
        bool, Option("--verified", help="Keep only the same picture, object or scene.")
    ] = False,
    db: flags.Db = None,
    under: flags.Under = None,
    taken: flags.Taken = None,
    where: flags.Where = None,
    group_by: Annotated[
        str | None,
        Option(
            metavar="KEY", help="Keep the best hit for each value of this key.", rich_help_panel=flags.FILTERS
        ),
    ] = None,
    offset: Annotated[
        int,
        Option(
            min=0, metavar="N", help="Skip so many hits, for a later page.", rich_help_panel=flags.FILTERS
        ),
    ] = 0,
    form: flags.Format = "text",
    nul: flags.Nul = False,
    as_json: flags.Json = False,
    html: flags.Html = None,
    copy_to: Annotated[
        str | None,
        Option(
            metavar="FOLDER",
            help="Also copy the hits' files here; none is overwritten.",
            rich_help_panel=flags.OUTPUT,
        ),
    ] = None,
    metric: flags.MetricFlag = "l1",
    weighting: flags.WeightingText = None,
    voting: flags.VotingText = None,
    cluster: flags.ClusterAddress = None,
) -> None:
    """Search by pictures, words or colours.

    They may be given together. With filters alone, list all that passes them, by date.

    Example: boc search crop.jpg -k 5 --html hits.html

    Example: boc search --colors "#c0392b:60,navy:40" --subject

    Example: boc search --text "a dress" --colors red --where stock=yes

    Example: boc search exports/ --verified -k 1 --copy-to originals/
    """
    chosen, typed = flags.output_form(form, as_json, nul), text is not None or colors is not None
    if not (images or typed or under or taken or where):
        raise UsageError("Give images to look for, --text or --colors; or a filter, to list what passes it.")
    if not images and (
        region or weighting or voting or verified or metric != "l1" or method in ("color", "local")
    ):
        raise UsageError(
            "--region, --verified, --method, --metric, --weighting and --voting go with an image."
        )
    if not (images or typed) and (group_by is not None or subject or method != "auto"):
        raise UsageError(
            "--group-by, --subject and --method go with something to look for, not filters alone."
        )
    box, html = flags.parse_region(region), html and flags.output_file(html, "--html")
    filters: dict[str, Any] = {"under": under, "taken": taken, "where": where, "offset": offset}
    choices = filters | {
        "k": k or HITS,
        "method": method,
        "metric": metric,
        "region": box,
        "weighting": flags.parse_choices(Weighting, weighting),
        "voting": flags.parse_choices(Voting, voting),
        "text": text,
        "colors": colors,
        "subject": subject,
        "group_by": group_by,
        "verified": verified,
    }
    queries, failures, copies = _pictures(images or ()), list[str](), None
    with bagofcolors.Index.open(db, cluster=cluster) as index:
        answers: Iterable[Answer]
        if queries:
            answers = _by_pictures(index, queries, choices, failures)
        elif typed:
            answers = [_by_typing(index, choices)]
        else:
            answers = [Answer(None, index.items(limit=k, order="taken", **filters), first_rank=offset + 1)]
        if html or copy_to is not None:  # before anything is printed, since a reader may close the pipe
            with progress_bar() as progress:
                if copy_to is not None:
                    bagofcolors.copy_files((), copy_to)  # refuses a bad folder before a long search
                answers = list(_counted(answers, len(queries) or 1, progress))
                copies = _copy(answers, copy_to, failures, progress) if copy_to else None
        if html:
            from bagofcolors.cli.contact_sheet import write_hits_sheet

            write_hits_sheet(html, index, answers, box, colors)
        print_answers(answers, chosen, nul, copies)
        if copies is not None:
            warn(_copying_summary(list(answers), len(copies), copy_to))
    raise Exit(1 if failures else 0)


def _pictures(arguments: Sequence[str]) -> list[tuple[str, str | bytes]]:
    """Each query's name and its picture."""
    if arguments.count(STANDARD_INPUT) > 1:
        raise UsageError("Standard input holds one picture; give - once.")
    queries: list[tuple[str, str | bytes]] = []
    for argument in arguments:
        path = os.path.abspath(os.path.expanduser(argument))
        if argument == STANDARD_INPUT:
            queries.append((argument, _piped_picture()))
        elif not argument:  # an unset variable must not stand for the whole working folder
            raise UsageError("The name of an image is empty; give a file, a folder or -.")
        elif not os.path.isdir(path):
            queries.append((path, path))
        elif files := bagofcolors.picture_files(path):
            queries += zip(files, files, strict=True)
        else:
            raise BocError(f"The folder {path} has no pictures to look for; to look in it, use --under.")
    return queries


def _piped_picture() -> bytes:
    if not sys.stdin or sys.stdin.isatty():
        raise UsageError(
            "- reads a picture from standard input; pipe one in, as in `boc search - < photo.jpg`."
        )
    content = sys.stdin.buffer.read(MOST_PIPED_BYTES + 1)
    if len(content) > MOST_PIPED_BYTES:
        raise BocError(
            f"A picture on standard input has at most {MOST_PIPED_BYTES >> 30} GiB; give its path."
        )
    return content


def _by_pictures(
    index: "Index", queries: list[tuple[str, str | bytes]], choices: dict[str, Any], failures: list[str]
) -> Iterator[Answer]:
    outcomes = index.search_many([image for _, image in queries], **choices)  # refuses bad choices at once
    verifies = choices["method"] == "auto" and index.features == "all" and not choices["offset"]

    def answer(query: tuple[str, str | bytes], hits: list[bagofcolors.Hit] | BocError) -> Answer:
        name, image = query
        if isinstance(hits, UsageError) and len(queries) == 1:
            raise hits
        if isinstance(hits, BocError):
            failures.append(name)
            return Answer(name, error=str(hits))
        unverified = verifies and not any(hit.verified for hit in hits)
        return Answer(name, hits, image, unverified=unverified, first_rank=choices["offset"] + 1)

    return map(answer, queries, outcomes)


def _by_typing(index: "Index", choices: dict[str, Any]) -> Answer:
    text, offset = choices["text"], choices["offset"]
    with warnings.catch_warnings():
        for caveat in [] if text is None else index.caveats(text):  # so that none is said twice
            warnings.filterwarnings("ignore", re.escape(caveat))
        hits = index.search(**choices)
    caveats = [] if text is None else index.caveats(text, [] if offset else hits)
    query = ", ".join(part for part in (text, choices["colors"]) if part is not None)
    return Answer(query, hits, caveats=caveats, first_rank=offset + 1)


def _counted(answers: Iterable[Answer], total: int, progress: Progress) -> Iterator[Answer]:
    for done, answer in enumerate(answers, 1):
        progress("Searching", done, total)
        yield answer


def _copy(answers: Iterable[Answer], folder: str, failures: list[str], progress: Progress) -> dict[str, str]:
    hits = [hit for answer in answers for hit in answer.hits]
    outcomes = bagofcolors.copy_files((hit.path for hit in hits if hit.path), folder, progress=progress)
    errors = [str(outcome) for outcome in outcomes.values() if isinstance(outcome, BocError)]
    if ids := {hit.id for hit in hits if hit.path is None}:
        errors.append(f"Cannot copy {count(len(ids), 'image')} with an id and no file.")
    for error in errors:
        warn(f"Error: {error}")
    failures += errors
    return {path: copy for path, copy in outcomes.items() if isinstance(copy, str)}


def _copying_summary(answers: list[Answer], copied: int, folder: str | None) -> str:
    fruitless = sum(not answer.hits for answer in answers)
    rest = (
        f"; {fruitless:,} of the {len(answers):,} queries found nothing" if fruitless and answers[1:] else ""
    )
    return f"Copied {count(copied, 'file')} to {folder}{rest}."

"""Commands that ask about pictures."""

import os
from typing import Annotated

import typer
from typer import Argument, Exit, Option

import bagofcolors
from bagofcolors.cli import flags
from bagofcolors.cli.output import emit, name_of, say, warn
from bagofcolors.core.errors import ImageError, MissingExtraError, UsageError
from bagofcolors.core.options import Voting, Weighting
from bagofcolors.core.results import Hit
from bagofcolors.store import conditions


def search(
    images: Annotated[
        list[str] | None, Argument(metavar="IMAGE", help="Photos or crops to look for.")
    ] = None,
    db: flags.Db = None,
    k: Annotated[int, Option("-k", min=1, metavar="N", help="Hits for each query.")] = 10,
    method: flags.MethodFlag = "auto",
    metric: flags.MetricFlag = "l1",
    region: Annotated[str | None, Option(metavar="X,Y,W,H", help="Look for this part of the query.")] = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="Look for what these words describe.")] = None,
    colors: Annotated[str | None, Option(metavar="LIST", help="Look for these weighted colours.")] = None,
    subject: flags.Subject = False,
    under: flags.Under = None,
    taken: flags.Taken = None,
    where: flags.Where = None,
    group_by: Annotated[
        str | None, Option(metavar="KEY", help="Keep the best hit for each value of this key.")
    ] = None,
    offset: Annotated[int, Option(min=0, metavar="N", help="Skip so many hits, for a later page.")] = 0,
    weighting: flags.WeightingText = None,
    voting: flags.VotingText = None,
    html: flags.Html = None,
    cluster: flags.ClusterAddress = None,
    as_json: flags.Json = False,
) -> None:
    """Search by a picture, by words, by colours, or by all of them.

    Example: boc search crop.jpg -k 5 --html hits.html

    Example: boc search --colors "#c0392b:60,navy:40" --subject

    Example: boc search --text "a dress" --colors red --where stock=yes
    """
    from bagofcolors.facade.filtering import make_filter

    if not images and text is None and colors is None:
        raise UsageError("Give images to look for, --text or --colors.")
    if not images and (region or weighting or voting or metric != "l1" or method in ("color", "local")):
        raise UsageError("--region, --method, --metric, --weighting and --voting go with an image.")
    box, html = flags.parse_region(region), html and flags.output_file(html, "--html")
    selected = make_filter(under, None, taken, conditions.parse_where(where or ()))
    asked = {
        "method": method,
        "metric": metric,
        "weighting": flags.parse_choices(Weighting, weighting),
        "voting": flags.parse_choices(Voting, voting) or Voting(),
        "text": text,
        "colors": colors,
        "subject": subject,
    }
    paths = [os.path.abspath(os.path.expanduser(image)) for image in images or ()]
    queries = paths or [", ".join(part for part in (text, colors) if part is not None)]
    answered = []
    with bagofcolors.Index.open(db, cluster=cluster) as index:
        outcomes = index._searcher(selected, k, offset, group_by, box, **asked).answer_many(paths or [None])
        verifies = bool(paths) and method == "auto" and index.features == "all"
        for query, hits in zip(queries, outcomes, strict=True):
            if isinstance(hits, UsageError) and len(queries) == 1:
                raise hits
            if isinstance(hits, Exception):
                warn(f"Error: {query}: {hits}")
                if as_json:
                    emit({"query": query, "hits": [], "error": str(hits)})
                continue
            answered.append((query, hits if html else []))
            if as_json:
                emit({"query": query, "hits": hits})
            else:
                _print_hits(query, hits, verifies and not offset, offset)
        if html:
            from bagofcolors.cli.contact_sheet import write_hits_sheet

            by_colors = not paths and text is None
            write_hits_sheet(
                html,
                index,
                answered,
                by_colors=by_colors,
                by_words=not paths and not by_colors,
                region=box,
                verifies=verifies,
            )
    raise Exit(0 if len(answered) == len(queries) else 1)


def palette(
    images: Annotated[list[str], Argument(metavar="IMAGE")],
    subject: flags.Subject = False,
    as_json: flags.Json = False,
) -> None:
    """Show each picture's main colours and their shares.

    Example: boc palette dress.jpg --subject
    """
    failed = False
    for path in (os.path.abspath(os.path.expanduser(image)) for image in images):
        try:
            swatches = bagofcolors.palette(path, subject=subject)
        except (ImageError, MissingExtraError) as error:
            failed = True
            warn(f"Error: {path}: {error}")
            if as_json:
                emit({"path": path, "colors": [], "error": str(error)})
            continue
        if as_json:
            emit({"path": path, "colors": swatches})
            continue
        say(path, bold=True)
        for swatch in swatches:
            red, green, blue = bytes.fromhex(swatch.hex[1:])
            typer.echo(f"  {swatch.hex} {swatch.share:4.0%} {typer.style('    ', bg=(red, green, blue))}")
    raise Exit(int(failed))


def _print_hits(query: str, hits: list[Hit], verifies: bool, offset: int) -> None:
    say(query, bold=True)
    if verifies and not any(hit.verified for hit in hits):
        say("  There is no confirmed match" + ("; these only look alike:" if hits else "."), fg="yellow")
    elif not hits:
        say("  No hits.")
    for rank, hit in enumerate(hits, offset + 1):
        mark = ("confirmed  " if hit.verified else " " * 11) if any(hit.verified for hit in hits) else ""
        say(
            f"  {rank:>3}  {hit.score:6.3f}  {mark}{name_of(hit)}{_where(hit)}",
            fg="green" if hit.verified else None,
        )


def _where(hit: Hit) -> str:
    """The box around the match, if it is only a part of the hit; in the form that --region takes."""
    notes = [] if hit.online else ["offline"]
    if hit.corners:
        xs, ys = zip(*hit.corners, strict=True)
        left, top = max(min(xs), 0), max(min(ys), 0)
        width, height = min(max(xs), hit.width) - left, min(max(ys), hit.height) - top
        if width * height < 0.8 * hit.width * hit.height:
            notes.append(f"at {left:.0f},{top:.0f},{width:.0f},{height:.0f}")
    return f"  ({'; '.join(notes)})" if notes else ""

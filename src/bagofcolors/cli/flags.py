"""Flags that several commands share."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from typer import Option

import bagofcolors
from bagofcolors import BocError, Method, Metric, UsageError, Voting, Weighting

# Sections of --help, below the everyday flags.
FILTERS, OUTPUT, PAPER = "Filters", "Output", "The paper's choices"

Db = Annotated[
    Path | None,
    Option("--db", envvar="BOC_DB", metavar="DIR", help="The index; by default one in your data folder."),
]
Json = Annotated[bool, Option("--json", help="Print JSON Lines and nothing else.", rich_help_panel=OUTPUT)]
Format = Annotated[
    Literal["text", "paths", "csv"],
    Option(
        "--format",
        help="`paths` prints a path a line and nothing else; `csv` is for spreadsheets.",
        rich_help_panel=OUTPUT,
    ),
]
Nul = Annotated[
    bool, Option("-0", help="Print paths, and end each with a NUL, for `xargs -0`.", rich_help_panel=OUTPUT)
]
Html = Annotated[
    Path | None, Option("--html", metavar="FILE", help="Also write a contact sheet.", rich_help_panel=OUTPUT)
]
ModelFile = Annotated[Path | None, Option("--model", metavar="FILE", help="A model made by `boc train`.")]
Subject = Annotated[bool, Option("--subject", help="Discount the backdrop.")]
ClusterAddress = Annotated[
    str | None, Option("--cluster", metavar="ADDRESS", help="Work on this Dask scheduler's workers.")
]
MethodFlag = Annotated[
    Method,
    Option(
        "--method",
        help="`auto` finds the same thing, and `similar` its kind; `color` and `local` are the paper's.",
    ),
]
MetricFlag = Annotated[
    Metric, Option("--metric", help="The distance between colour signatures.", rich_help_panel=PAPER)
]
WeightingText = Annotated[
    str | None,
    Option(
        "--weighting",
        metavar="K=V,...",
        help="Of colour counts; the default is power=0.5, clip=yes, idf=first, norm=l1.",
        rich_help_panel=PAPER,
    ),
]
VotingText = Annotated[
    str | None,
    Option(
        "--voting",
        metavar="K=V,...",
        help="Of keypoints; the default is hamming=24, assignments=3, burstiness=yes, geometry=yes.",
        rich_help_panel=PAPER,
    ),
]
Under = Annotated[
    list[str] | None,
    Option(
        "--under", metavar="FOLDER", help="Only in this folder; may be repeated.", rich_help_panel=FILTERS
    ),
]
Taken = Annotated[
    list[str] | None,
    Option(
        "--taken",
        metavar="RANGE",
        help="Only from 2019, 2019-06 or FROM..TO; may be repeated.",
        rich_help_panel=FILTERS,
    ),
]
Where = Annotated[
    list[str] | None,
    Option(
        "--where",
        metavar="KEY=VALUE",
        help="Only images with this metadata; may be repeated.",
        rich_help_panel=FILTERS,
    ),
]
Region = tuple[float, float, float, float]
Choices = TypeVar("Choices", Weighting, Voting)
_TRUTH = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}


def output_form(form: str, as_json: bool, nul: bool = False) -> str:
    """The one format that --format, --json and -0 ask for: "json", or one that --format takes."""
    if as_json and (form != "text" or nul):
        raise UsageError(f"Give either --json or {'-0' if nul else '--format'}.")
    if nul and form not in ("text", "paths"):
        raise UsageError(f"-0 ends paths, so it does not go with --format {form}.")
    return "json" if as_json else "paths" if nul else form


def parse_choices(kind: type[Choices], text: str | None) -> Choices | None:
    """From "name=value,name=value"; names left out keep their defaults."""
    if text is None:
        return None
    defaults, chosen = vars(kind()), dict[str, Any]()
    for part in text.lower().split(","):
        name, _, value = (word.strip() for word in part.partition("="))
        if name in chosen:
            raise UsageError(f"--{kind.__name__.lower()} sets {name} twice; give it once.")
        try:
            form = type(defaults[name])
            chosen[name] = _TRUTH[value] if form is bool else form(value)
        except (KeyError, ValueError):
            example = ",".join(f"{key}={default}" for key, default in defaults.items()).lower()
            raise UsageError(
                f"--{kind.__name__.lower()} does not take {part!r}; write it like {example}."
            ) from None
    return kind(**chosen)


def output_file(path: Path, flag: str) -> Path:
    """Checked before the work. With a glob and a forgotten name, it could be somebody's photo."""
    path = path.expanduser().absolute()
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise BocError(f"Cannot write {path}; give {flag} a file in a folder that you may write to.")
    if path.is_file() and bagofcolors.picture_files(path):
        raise UsageError(f"{path} is a picture, and will not be overwritten; give {flag} another name.")
    return path


def parse_region(text: str | None) -> Region | None:
    if text is None:
        return None
    try:
        x, y, width, height = map(float, text.replace(",", " ").split())
    except ValueError:
        raise UsageError(f"--region takes four numbers of pixels, X,Y,W,H, not {text!r}.") from None
    return x, y, width, height

"""Commands that learn a model and measure one."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import bagofcolors
from bagofcolors import Settings, Voting, Weighting
from bagofcolors.cli import flags
from bagofcolors.cli.output import emit, progress_bar, say

DEFAULT = Settings()


def train(
    paths: Annotated[list[str], Argument(metavar="PATH", help="Folders or files to learn from.")],
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="Where to write the model.")],
    colors: Annotated[int, Option(metavar="N", help="In the palette.")] = DEFAULT.colors,
    words: Annotated[
        int, Option(metavar="N", help="In the vocabulary; 0 for a colour-only model.")
    ] = DEFAULT.words,
    color_bits: Annotated[
        int, Option(metavar="N", help="Of a local signature's 64.", rich_help_panel=flags.PAPER)
    ] = DEFAULT.color_bits,
    palette: Annotated[
        Literal["lab", "rgb", "grid"],
        Option(help="Learned in Lab or RGB, or a regular grid.", rich_help_panel=flags.PAPER),
    ] = DEFAULT.palette,
    gamut: Annotated[
        float, Option(help="Share of random colours added to the photos'.", rich_help_panel=flags.PAPER)
    ] = DEFAULT.gamut,
    stretch: Annotated[
        bool, Option(help="Stretch brightness before counting colours.", rich_help_panel=flags.PAPER)
    ] = DEFAULT.stretch,
    descriptor: Annotated[
        Literal["sift", "opponent"], Option(help="Grey SIFT, or colour SIFT.", rich_help_panel=flags.PAPER)
    ] = DEFAULT.descriptor,
    keypoints: Annotated[int, Option(metavar="N", help="Kept for each image.")] = DEFAULT.keypoints,
    weighting: flags.WeightingText = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed and photos give the same model.")] = 0,
    as_json: flags.Json = False,
) -> None:
    """Learn a model from your own photos, for `boc index --model`.

    Example: boc train ~/Pictures -o mine.model --words 4096
    """
    settings = Settings(
        colors=colors,
        palette=palette,
        gamut=gamut,
        stretch=stretch,
        weighting=flags.parse_choices(Weighting, weighting) or DEFAULT.weighting,
        words=words,
        color_bits=color_bits if words else 0,
        descriptor=descriptor,
        keypoints=keypoints,
    )
    output = flags.output_file(output, "-o")
    with progress_bar() as progress:
        model = bagofcolors.train(*paths, settings=settings, seed=seed, progress=progress)
    model.save(output)
    if as_json:
        emit({"path": str(output), "model": model.id})
    else:
        say(f"Wrote model {model.id}, with {colors:,} colours and {words:,} words, to {output}.")


def evaluate(
    folder: Annotated[str, Argument(metavar="FOLDER", help="The photo set.")],
    protocol: Annotated[
        Literal["holidays", "ukb", "folders"], Option(help="How the photos' names give the right answers.")
    ],
    method: flags.MethodFlag = "auto",
    metric: flags.MetricFlag = "l1",
    distractors: Annotated[
        str | None, Option(metavar="FOLDER", help="Unrelated photos to index too.")
    ] = None,
    model: flags.ModelFile = None,
    weighting: flags.WeightingText = None,
    voting: flags.VotingText = None,
    as_json: flags.Json = False,
) -> None:
    """Measure accuracy on a photo set with known answers.

    Example: boc eval holidays --protocol holidays --method local
    """
    with progress_bar() as progress:
        result = bagofcolors.evaluate(
            folder,
            protocol,
            method=method,
            metric=metric,
            distractors=distractors,
            model=model,
            weighting=flags.parse_choices(Weighting, weighting),
            voting=flags.parse_choices(Voting, voting),
            progress=progress,
        )
    score = f"{result.score:.3f} of 4" if protocol == "ukb" else f"mAP {result.score:.2f}"
    emit(result) if as_json else say(f"{protocol}, {method}, {result.queries:,} queries: {score}")
